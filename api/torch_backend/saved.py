"""The tensors that a forward graph saves for its backward graph.

PyTorch's partitioner may save an argument in place of what was computed from it, and does not ask
whether the argument will still have that value.
"""

from collections.abc import Collection
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils.checkpoint import CheckpointPolicy

from hloom.torch_backend import nodes, tensors

_CLONE = torch.ops.aten.clone.default


def keep_clones(joint: GraphModule) -> None:
    """Have no clone of an argument made again: it is how a model readies for a later update."""
    arguments = set(map(_storage, nodes.placeholders(joint)))
    for node in nodes.calls(joint):
        if node.target is _CLONE and _storage(node.args[0]) in arguments:
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_SAVE)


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
