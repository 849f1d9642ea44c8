"""Outputs that AOTAutograd makes again after a call, as views of an input or of another output.

Unless it can replay the graph's own view ops, it copies the strides and the offset of the output
that it was given. So that output has to lie in the base, and to say what else makes it differ.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import getitem
from typing import Any, NamedTuple

import torch
from torch._functorch._aot_autograd.schemas import OutputType
from torch.fx import GraphModule, Node

from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.tensors import Tensor

Boxed = Callable[[list[Any]], list[Any]]


class Alias(NamedTuple):
    """The position of an output, and that of its base among the arguments or the outputs."""

    output: int
    in_argument: bool
    base: int


def prepare(forward: GraphModule, metadata: Any) -> list[Alias]:
    """Adjust a graph and AOTAutograd's `metadata` of it. Gives the aliases that need `marked`."""
    inputs, outputs = nodes.placeholders(forward), list(nodes.outputs(forward))
    tokens = len(metadata.tokens)
    updates = {x.args[0]: x.args[1] for x in nodes.calls(forward) if x.target is nodes.COPY}
    for at, i in enumerate(metadata.mutated_inp_runtime_indices, tokens):
        if not metadata.input_info[i].mutates_metadata:
            updates[inputs[tokens + i]] = outputs[at]
    encoded = []
    for i, alias in _aliases(metadata):
        view, base = outputs[alias.output], (inputs if alias.in_argument else outputs)[alias.base]
        if alias.in_argument and base in updates:
            outputs[alias.output] = _rebased(view, updates[base], base) or view
        if tensors.encoding(view.meta["val"]) != tensors.encoding(base.meta["val"]):
            # The ops to replay start at the owner of the memory, which may not be this base.
            metadata.output_info[i] = replace(metadata.output_info[i], view_meta_sequence=None)
            encoded.append(alias)
    forward.graph.output_node().args = (tuple(outputs),)
    return encoded


def _aliases(metadata: Any) -> Iterator[tuple[int, Alias]]:
    """Each with its index in `output_info`."""
    tokens = len(metadata.tokens)
    first = tokens + metadata.num_mutated_inp_runtime_indices
    starts = {
        OutputType.alias_of_input: (True, tokens),
        OutputType.alias_of_intermediate_base_is_user_output: (False, first),
        OutputType.alias_of_intermediate: (False, first + metadata.num_outputs),
        OutputType.alias_of_intermediate_save_as_output: (False, first + metadata.num_outputs),
    }
    for i, info in enumerate(metadata.output_info):
        if info.output_type in starts:
            in_argument, start = starts[info.output_type]
            yield i, Alias(first + i, in_argument, start + info.base_idx)


def _rebased(view: Node, update: Node, argument: Node) -> Node | None:
    """The same view of `argument` as of its new value, which has another offset and no gaps."""
    if view is update:
        return argument
    is_view = view.target is getitem or getattr(view.target, "is_view", False)
    if not is_view or (operand := _rebased(view.args[0], update, argument)) is None:
        return None
    with view.graph.inserting_before(view.graph.output_node()):
        moved = view.graph.node_copy(view, lambda x: operand if x is view.args[0] else x)
    return nodes.infer(moved, argument.meta["val"].fake_mode)


class _Encoded(torch.Tensor):  # type: ignore[misc]
    """Has what `gen_alias_from_base` asks of a view, even where autograd would track none."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    _base: Tensor = None

    def _view_func(self, base: Tensor) -> Tensor:
        place = self.shape, self.stride(), self.storage_offset()
        return tensors.strided(base, tensors.encoding(self), *place)


def marked(forward: Boxed, aliases: list[Alias]) -> Boxed:
    """`forward`, with outputs that tell AOTAutograd of their dtype and their conjugation."""

    def call(arguments: list[Any]) -> list[Any]:
        outputs = forward(arguments)
        for at, in_argument, base in aliases:
            outputs[at] = torch.Tensor._make_subclass(_Encoded, outputs[at])
            outputs[at]._base = (arguments if in_argument else outputs)[base]
        return outputs

    return call if aliases else forward
