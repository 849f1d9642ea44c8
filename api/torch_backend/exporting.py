"""An ATen graph as a StableHLO module, for arguments of known shapes and strides.

A StableHLO tensor has no strides, and PyTorch relies on them. So a dense tensor crosses with its
dimensions in memory order, and a view among the outputs is rebuilt on its base after the call.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import torch
from torch._prims_common import make_contiguous_strides_for
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import Node
from torch.utils._pytree import tree_leaves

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
                numbers = map(true, (view.shape, view.strides, view.offset))
                return replace(x, view=View(view.encoding, *numbers))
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


class Promises(NamedTuple):
    """What is known of some arguments, by their positions.

    Attributes:
        overwritable: They share no memory with another.
        zeros: All their elements are zero.
    """

    overwritable: Sequence[int]
    zeros: Sequence[int]


def export(
    span: Span, arguments: Sequence[Any], promises: Promises, *, keep_offsets: bool
) -> Exported:
    """Trace `span` for arguments laid out as these are.

    Args:
        keep_offsets: The module holds only for these storage offsets of the arguments.
    """
    return traced(lambda x: Exporter(x, span, Tracer(x), keep_offsets), arguments, promises)


def traced(
    new_exporter: Callable[[Block], "Exporter"],
    arguments: Sequence[Any],
    promises: Promises,
) -> Exported:
    with new_context(), _quietly(), torch.no_grad(), torch.autocast("cpu", enabled=False):
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            main = func.FuncOp("main", ([], []))
        block = main.add_entry_block()
        exporter = new_exporter(block)
        with ir.InsertionPoint(block), FakeTensorMode(allow_non_fake_inputs=True):
            results = exporter.run(arguments, promises)
            func.ReturnOp(results)
        if results:
            graph.erase_dead(block)
            exporter.declare(main.operation)
            text = module.operation.get_asm(enable_debug_info=True, assume_verified=True)
            exporter.exported.text = text
        return exporter.finish()


@contextmanager
def _quietly() -> Iterator[None]:
    """Fake tensors log each error that they raise. The tracer reports those that matter."""
    log, thread = logging.getLogger(FakeTensorMode.__module__), threading.get_ident()

    def is_kept(record: logging.LogRecord) -> bool:
        return record.exc_info is None or record.thread != thread

    log.addFilter(is_kept)
    try:
        yield
    finally:
        log.removeFilter(is_kept)


class Exporter:
    """The arguments that `block` already has stay its first."""

    def __init__(self, block: Block, span: Span, tracer: Tracer, keep_offsets: bool) -> None:
        self.exported, self._span = Exported(), span
        self._block, self._tracer, self._keep_offsets = block, tracer, keep_offsets
        self._first = len(block.arguments)
        self._parameters: dict[int, Value] = {}
        self._in_place: list[int] = []
        self._results: list[Value] = []
        self._known: dict[Node, Any] = {}
        self._places: dict[Node, Place] = {}

    def _take(self, index: int, argument: Any) -> Any:
        """What stands for an argument. One that hloom cannot read stays, for its user to refuse."""
        node, fake = self._span.inputs[index], argument
        if isinstance(argument, torch.Tensor) and tensors.is_supported(argument):
            like, example = self._resized(index, argument), node.meta.get("val", argument)
            fake = tensors.with_signs(_fake(like, self._keep_offsets), tensors.encoding(example))
            self._tracer.bind(fake, self._read(index, like))
            # A gradient may come conjugated. The graph's views of it are then none of its memory.
            if tensors.encoding(fake) != tensors.encoding(argument):
                return fake
        self._places[node] = Place(True, index, None)
        return fake

    def _resized(self, index: int, argument: Tensor) -> Tensor:
        """A tensor with the sizes that the module has for an argument."""
        return argument

    def _read(self, index: int, tensor: Tensor) -> Value:
        dtype = tensors.element_type(tensor.dtype)
        if not tensor.numel():
            return hlo.full(tensor.shape, 0, dtype)
        order = stored_order(tensor)
        type_ = dtype.tensor([tensor.shape[d] for d in order])
        self._parameters[index] = self._block.add_argument(type_, ir.Location.current)
        return hlo.transpose(self._parameters[index], views.inverse(order))

    def run(self, arguments: Sequence[Any], promises: Promises) -> list[Value]:
        """Trace the calls, and give what the module must return."""
        span, tracer, exported = self._span, self._tracer, self.exported
        fakes = [self._take(i, x) for i, x in enumerate(arguments)]
        for fake in map(fakes.__getitem__, promises.zeros):
            tracer.bind(fake, hlo.full_like(tracer.value(fake), 0))
        copied_to = nodes.mutated(span.calls)
        mutated = [i for i in self._parameters if span.inputs[i] in copied_to]
        self._in_place = [i for i in mutated if i in promises.overwritable]
        tracer.effects.mutated = {self._parameters[i] for i in mutated}
        self._known.update(zip(span.inputs, fakes, strict=True))
        tracer.run(span.calls, self._known)
        exported.outputs = list(map(self._place, span.outputs))
        exported.written_back = [
            (i, self._give(span.inputs[i])) for i in mutated if i not in promises.overwritable
        ]
        updates = [self._stored(fakes[i]) for i in self._in_place]
        exported.checks = tracer.effects.checks
        failure = [tracer.effects.current_failure()] if exported.checks else []
        return [*self._results, *updates, *failure]

    def _stored(self, tensor: Tensor) -> Value:
        return hlo.transpose(self._tracer.value(tensor), stored_order(tensor))

    def _place(self, output: Any) -> Any:
        value = nodes.resolve(output, self._known)
        if not isinstance(value, torch.Tensor):
            return self._number(value)
        base = output if output in self._places else self._base(output)
        if base not in self._places:
            if self._order(self._example(base)) is None:
                base = output
            self._places[base] = Place(False, self._give(base), None)
        place = self._places[base]
        return place if base is output else replace(place, view=self._view(output, base))

    def _base(self, node: Node) -> Node:
        """What `node` is a view of. Inputs that shared memory when they were traced may not now."""
        base, memory = node, tensors.storage(self._example(node))

        def shares(operand: Node) -> bool:
            leaves = tree_leaves(self._example(operand))
            return any(isinstance(x, torch.Tensor) and tensors.storage(x) == memory for x in leaves)

        while node not in self._span.inputs:
            if (node := next(filter(shares, node.all_input_nodes), None)) is None:
                break
            if isinstance(self._example(node), torch.Tensor):
                base = node
        return base

    def _view(self, node: Node, base: Node) -> View:
        part, whole = self._example(node), self._example(base)
        start, origin = (self._size(x.storage_offset()) * x.itemsize for x in (part, whole))
        shape, strides = (
            self._sized(list(map(self._size, x))) for x in (part.shape, part.stride())
        )
        return View(tensors.encoding(part), shape, strides, self._number(start - origin))

    def _give(self, node: Node) -> int:
        """Add a result. It has eager's strides if those are dense."""
        example = self._example(node)
        shape, strides = (list(map(self._size, x)) for x in (example.shape, example.stride()))
        if (order := self._order(example)) is None:
            order, strides = range(len(shape)), self._row_major(shape)
        self.exported.results.append((self._sized(shape), self._sized(strides), example.dtype))
        value = self._tracer.value(nodes.resolve(node, self._known))
        self._results.append(hlo.transpose(value, order))
        return len(self._results) - 1

    def _example(self, node: Node) -> Any:
        """What `node` gives, with the shapes and the strides that eager would."""
        return nodes.resolve(node, self._known)

    def _order(self, example: Tensor) -> Sequence[int] | None:
        """The dimensions from outermost to innermost, if it lies as a result can."""
        return tensors.memory_order(example) if tensors.is_direct(example) else None

    def _row_major(self, shape: Sequence[Any]) -> list[Any]:
        return list(make_contiguous_strides_for(tuple(shape)))

    def _size(self, size: Any) -> Any:
        """A size of an example, to compute with."""
        return size

    def _sized(self, sizes: Sequence[Any]) -> Any:
        """Some sizes, as `Exported` holds them."""
        return tuple(sizes)

    def _number(self, value: Any) -> Any:
        """A value that is no tensor, as `Exported` holds it."""
        return value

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
