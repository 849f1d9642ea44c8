"""An ATen graph as a StableHLO module, for arguments of known shapes and strides.

A StableHLO tensor has no strides, and PyTorch relies on them. So a dense tensor crosses with its
dimensions in memory order, and a view among the outputs is rebuilt on its base after the call.
"""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import torch
from torch._prims_common import make_contiguous_strides_for
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import Node

from hloom.dialect import dtypes, graph, hlo, views
from hloom.dialect.bindings import Block, Value, func, ir
from hloom.dialect.context import new_context
from hloom.dialect.graph import Shape
from hloom.dialect.sizes import SizeRule
from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.effects import Check
from hloom.torch_backend.nodes import Span
from hloom.torch_backend.tensors import Tensor, View
from hloom.torch_backend.tracer import Tracer


class Sized(NamedTuple):
    """Stands for one of the outputs of a `SizeRule`, or for the one number in it."""

    output: int
    is_number: bool = False


@dataclass(frozen=True)
class Place:
    """Where an output lies: in an argument of the graph, or in a result of the module."""

    in_argument: bool
    index: int
    view: View | None


@dataclass
class Exported:
    """A module, and how to call it in place of its graph.

    The module's results are those of `results`, those of `in_place`, then that of `checks`.

    Attributes:
        text: The module, or nothing if the graph computes nothing.
        arguments: For each argument of the module, its position among those of the graph.
        is_random: Whether one more argument follows: the state of the random generator.
        results: The shape, the strides and the dtype of a new tensor for each.
        in_place: Arguments of the module whose memory each takes a result.
        written_back: Pairs of an argument of the graph and the result to copy into it.
        checks: If there are any, the last result is the number of the one that failed, or 0.
        outputs: For each output of the graph, its `Place`, or itself if it is not a tensor.
        sizes: If the module has labels, their rule. Its first argument then holds the extents.
        shapes: Pairs of an argument of the graph and the shape that the rule takes it to have.
        strides: Likewise, for those of which an output is a view.
    """

    text: str = ""
    arguments: list[int] = field(default_factory=list)
    is_random: bool = False
    results: list[tuple[Shape, Shape, Any]] = field(default_factory=list)
    in_place: list[int] = field(default_factory=list)
    written_back: list[tuple[int, int]] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    sizes: SizeRule | None = None
    shapes: list[tuple[int, Any]] = field(default_factory=list)
    strides: dict[int, Any] = field(default_factory=dict)

    def at(self, sizes: Sequence[Shape]) -> "Exported":
        """With these outputs of the rule in place of each `Sized`."""

        def true(x: Any) -> Any:
            if isinstance(x, Sized):
                return sizes[x.output][0] if x.is_number else sizes[x.output]
            if isinstance(x, Place) and (view := x.view) is not None:
                return replace(x, view=View(*map(true, (view.shape, view.strides, view.offset))))
            return x

        return replace(
            self,
            results=[(true(shape), true(strides), dtype) for shape, strides, dtype in self.results],
            outputs=list(map(true, self.outputs)),
            shapes=[(i, true(shape)) for i, shape in self.shapes],
            strides={i: true(strides) for i, strides in self.strides.items()},
        )

    def is_for(self, arguments: Sequence[Any]) -> bool:
        return all(arguments[i].shape == shape for i, shape in self.shapes) and all(
            size < 2 or given == stride
            for i, strides in self.strides.items()
            for size, given, stride in zip(
                arguments[i].shape, arguments[i].stride(), strides, strict=True
            )
        )


def export(
    span: Span, arguments: Sequence[Any], *, keep_offsets: bool, overwritable: Collection[int]
) -> Exported:
    """Trace `span` for arguments laid out as these are.

    Args:
        keep_offsets: The module holds only for these storage offsets of the arguments.
        overwritable: The arguments that are known to share no memory with another.
    """
    return traced(lambda x: Exporter(x, Tracer(x), keep_offsets), span, arguments, overwritable)


def traced(
    new_exporter: Callable[[Block], "Exporter"],
    span: Span,
    arguments: Sequence[Any],
    overwritable: Collection[int],
) -> Exported:
    with new_context(), torch.no_grad(), torch.autocast("cpu", enabled=False):
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            main = func.FuncOp("main", ([], []))
        block = main.add_entry_block()
        exporter = new_exporter(block)
        with ir.InsertionPoint(block), FakeTensorMode(allow_non_fake_inputs=True):
            results = exporter.run(span, exporter.take_all(arguments), overwritable)
            func.ReturnOp(results)
        if results:
            graph.erase_dead(block)
            exporter.declare(main.operation)
            text = module.operation.get_asm(enable_debug_info=True, assume_verified=True)
            exporter.exported.text = text
        return exporter.finish()


class Exporter:
    """The arguments that `block` already has stay its first."""

    def __init__(self, block: Block, tracer: Tracer, keep_offsets: bool) -> None:
        self.exported = Exported()
        self._block, self._tracer, self._keep_offsets = block, tracer, keep_offsets
        self._first = len(block.arguments)
        self._parameters: dict[int, Value] = {}
        self._in_place: list[int] = []
        self._results: list[Value] = []
        self._places: dict[int, tuple[bool, int]] = {}

    def take_all(self, arguments: Sequence[Any]) -> list[Any]:
        return list(itertools.starmap(self.take, enumerate(arguments)))

    def take(self, index: int, argument: Any) -> Any:
        """What stands for an argument. One that hloom cannot read stays, for its user to refuse."""
        if not isinstance(argument, torch.Tensor):
            return argument
        fake = argument
        if tensors.is_supported(argument):
            fake = _fake(argument, self._keep_offsets)
            self._tracer.bind(fake, self._read(index, argument))
        self._places[id(fake)] = True, index
        return fake

    def _read(self, index: int, tensor: Tensor) -> Value:
        dtype = tensors.element_type(tensor.dtype)
        if not tensor.numel():
            return hlo.full(tensor.shape, 0, dtype)
        order = stored_order(tensor)
        type_ = dtype.tensor([tensor.shape[d] for d in order])
        self._parameters[index] = self._block.add_argument(type_, ir.Location.current)
        return hlo.transpose(self._parameters[index], views.inverse(order))

    def run(self, span: Span, fakes: Sequence[Any], overwritable: Collection[int]) -> list[Value]:
        """Trace the calls, and give what the module must return."""
        tracer, exported = self._tracer, self.exported
        copied_to = nodes.mutated(span.calls)
        mutated = [i for i in self._parameters if span.inputs[i] in copied_to]
        self._in_place = [i for i in mutated if i in overwritable]
        tracer.effects.mutated = {self._parameters[i] for i in mutated}
        known = dict(zip(span.inputs, fakes, strict=True))
        tracer.run(span.calls, known)
        exported.outputs = self._place_all(span, known)
        exported.written_back = [
            (i, self._give(fakes[i])) for i in mutated if i not in overwritable
        ]
        updates = [self._stored(fakes[i]) for i in self._in_place]
        exported.checks = tracer.effects.checks
        failure = [tracer.effects.current_failure()] if exported.checks else []
        return [*self._results, *updates, *failure]

    def _stored(self, tensor: Tensor) -> Value:
        return hlo.transpose(self._tracer.value(tensor), stored_order(tensor))

    def _give(self, tensor: Tensor) -> int:
        """Add a result. It has the strides of `tensor` if that is dense."""
        shape = tuple(tensor.shape)
        strides = (
            tensor.stride() if tensors.is_direct(tensor) else make_contiguous_strides_for(shape)
        )
        return self._add_result(tensor, shape, strides, stored_order(tensor))

    def _add_result(self, tensor: Tensor, shape: Any, strides: Any, order: Sequence[int]) -> int:
        self.exported.results.append((shape, strides, tensor.dtype))
        self._results.append(hlo.transpose(self._tracer.value(tensor), order))
        return len(self._results) - 1

    def _place_all(self, span: Span, known: dict[Node, Any]) -> list[Any]:
        return list(map(self._place, nodes.resolve(span.outputs, known)))

    def _place(self, output: Any) -> Any:
        if not isinstance(output, torch.Tensor):
            return output
        base = output if id(output) in self._places else self._tracer.base(output)
        is_reachable = id(base) in self._places or tensors.is_direct(base)
        if base.dtype != output.dtype or output.is_conj() or output.is_neg() or not is_reachable:
            base = output
        if id(base) not in self._places:
            self._places[id(base)] = False, self._give(base)
        if output is base:
            return Place(*self._places[id(base)], None)
        offset = output.storage_offset() - base.storage_offset()
        return Place(*self._places[id(base)], View(tuple(output.shape), output.stride(), offset))

    def declare(self, main: Any) -> None:
        """Give `main` its type, without the arguments that it does not read."""
        exported = self.exported
        for index, parameter in list(self._parameters.items()):
            if graph.is_unused(parameter) and index not in self._in_place:
                self._block.erase_argument(self._first + len(exported.arguments))
            else:
                exported.arguments.append(index)
        exported.is_random = self._tracer.effects.key is not None
        exported.in_place = list(map(exported.arguments.index, self._in_place))
        graph.update_function_type(main)
        marks: list[dict[str, Any]] = [{} for _ in self._block.arguments]
        for result, argument in enumerate(exported.in_place, len(exported.results)):
            marks[self._first + argument]["tf.aliasing_output"] = ir.IntegerAttr.get(
                dtypes.I32.mlir, result
            )
        main.attributes["arg_attrs"] = ir.ArrayAttr.get(list(map(ir.DictAttr.get, marks)))

    def finish(self) -> Exported:
        return self.exported


def stored_order(tensor: Tensor) -> Sequence[int]:
    """The order of dimensions in which a tensor crosses: its own, or else that of a copy."""
    order = tensors.memory_order(tensor) if tensors.is_direct(tensor) else None
    return order or range(tensor.dim())


def _fake(tensor: Tensor, keep_offset: bool) -> Tensor:
    shape, strides, dtype = tensor.shape, tensor.stride(), tensor.dtype
    if not keep_offset:
        return torch.empty_strided(shape, strides, dtype=dtype, device="cpu")
    size = tensor.untyped_storage().nbytes() // dtype.itemsize
    whole = torch.empty(size, dtype=dtype, device="cpu")
    return whole.as_strided(shape, strides, tensor.storage_offset())
