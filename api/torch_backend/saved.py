"""The tensors that a forward graph saves for its backward graph.

PyTorch's partitioner may save an argument or an output in place of what was computed from it, and
does not ask whether it will still have that value.
"""

from collections.abc import Collection
from typing import Any

import torch
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule, Node
from torch.fx.node import has_side_effect
from torch.types import py_sym_types
from torch.utils._pytree import tree_leaves
from torch.utils.checkpoint import CheckpointPolicy

from hloom.torch_backend import nodes, tensors

_CLONE = torch.ops.aten.clone.default


def partition(joint: GraphModule, *args: Any, **kwargs: Any) -> tuple[GraphModule, GraphModule]:
    """PyTorch's, but it saves no argument or output that eager would not.

    The caller may change those before the backward pass, and no version counter shows a write
    through `.data`, by batch norm or under hooks for saved tensors.
    """
    outputs = tree_leaves(nodes.outputs(joint))[: kwargs["num_fwd_outputs"]]
    needed = {x for x in outputs if isinstance(x, Node)}
    readers = _early_readers(joint, needed)
    for node in reversed(nodes.calls(joint)):
        if node in readers:
            node.meta["recompute"] = CheckpointPolicy.MUST_SAVE
            # What no output needs is put off until the backward pass, whatever its policy.
            if node not in needed:
                with joint.graph.inserting_after(node):
                    anchor = joint.graph.call_function(_anchor, (node,))
                anchor.meta["partitioner_tag"] = "must_be_in_forward"
        if node in needed:
            needed.update(node.all_input_nodes)
    forward, backward = min_cut_rematerialization_partition(joint, *args, **kwargs)
    for anchor in forward.graph.find_nodes(op="call_function", target=_anchor):
        forward.graph.erase_node(anchor)
    forward.recompile()
    return forward, backward


@has_side_effect  # type: ignore[untyped-decorator]
def _anchor(value: object) -> None:
    """Keeps `value` in the forward graph."""


def _early_readers(joint: GraphModule, outputs: Collection[Node]) -> set[Node]:
    """The forward calls, outside checkpoints, that read what may change before the backward pass.

    A clone is one even if eager saves the original too: it is how a model readies for an update.
    """
    exposed = set(map(_storage, [*nodes.placeholders(joint), *outputs])) - {None}
    forward, unsaved = [], set(exposed)
    for node in nodes.calls(joint):
        if node.target is nodes.COPY or isinstance(node.meta.get("val"), py_sym_types):
            continue
        if node.meta.get("partitioner_tag") != "is_forward":
            unsaved -= set(map(_storage, node.all_input_nodes))
        elif "recompute" not in node.meta:
            forward.append(node)

    def is_reader(node: Node) -> bool:
        read = set(map(_storage, node.all_input_nodes)) - {_storage(node)}
        return not read.isdisjoint(exposed if node.target is _CLONE else unsaved)

    return set(filter(is_reader, forward))


def copy_overwritten(forward: GraphModule, metadata: Any, written_later: Collection[str]) -> None:
    """Save a copy of whatever lies in an argument that the call changes.

    Args:
        metadata: AOTAutograd's, of `forward`.
        written_later: The names of the saved arguments that the backward graph itself updates.
    """
    tokens, outputs = len(metadata.tokens), list(nodes.outputs(forward))
    inputs = zip(nodes.placeholders(forward)[tokens:], metadata.input_info, strict=False)
    overwritten = {_storage(node) for node, info in inputs if info.mutates_data} - {None}
    first = tokens + metadata.num_mutated_inp_runtime_indices
    first += metadata.num_outputs + metadata.num_intermediate_bases
    for at, node in enumerate(outputs[first:], first):
        if _storage(node) in overwritten and node.name not in written_later:
            following = node.next
            while following.op == "placeholder":
                following = following.next
            with forward.graph.inserting_before(following):
                copy = forward.graph.call_function(_CLONE, (node,))
            outputs[at] = nodes.infer(copy, node.meta["val"].fake_mode)
    forward.graph.output_node().args = (tuple(outputs),)


def _storage(node: Node) -> int | None:
    example = node.meta.get("val")
    is_strided = isinstance(example, torch.Tensor) and example.layout == torch.strided
    return tensors.storage(example) if is_strided else None
