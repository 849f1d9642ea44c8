"""As `torch_backend.exporting`, for all the sizes within some bounds."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch.fx import Node

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Operation
from hloom.dialect.extents import UnboundedError
from hloom.torch_backend import exporting
from hloom.torch_backend.bounded.symbols import Sizes, Symbols
from hloom.torch_backend.bounded.tracer import BoundedTracer
from hloom.torch_backend.errors import CheckError
from hloom.torch_backend.exporting import Exported, Exporter, Promises, Sized
from hloom.torch_backend.nodes import Span
from hloom.torch_backend.tensors import Tensor, View
from hloom.transforms.bounded import check, labelling
from hloom.transforms.bounded.builder import Builder
from hloom.transforms.bounded.merges import sink_merges
from hloom.transforms.bounded.space import Dim, Restart, Space, apply, product


def export(
    span: Span,
    symbols: Symbols,
    bounds: Sequence[int],
    ties: Sequence[tuple[int, int]],
    arguments: Sequence[Any],
    promises: Promises,
) -> Exported:
    """
    Raises:
        CompileError: The graph has to be compiled for each shape.
    """
    static = (size for shape in symbols.shapes for size in shape if isinstance(size, int))
    sizes = Sizes(symbols, space := Space(bounds, static), ties)
    for pair in symbols.equalities:
        with suppress(UnboundedError):
            space.require(apply("equal", *map(sizes.of, pair)))
    for _ in range(labelling.MAX_RESTARTS):
        space.start()
        try:
            # Tracing is slow, so what the shapes alone teach is learnt first.
            for shape in symbols.shapes:
                for size in shape:
                    space.label(sizes.of(size))
            return exporting.traced(
                lambda block: _BoundedExporter(block, span, sizes), arguments, promises
            )
        except Restart:
            continue
        except CheckError as error:
            raise UnboundedError(str(error)) from None
    raise UnboundedError("the graph relates too many of its sizes")


class _BoundedExporter(Exporter):
    def __init__(self, block: Block, span: Span, sizes: Sizes) -> None:
        self._sizes, self._space = sizes, sizes.space
        self._outputs: dict[tuple[Dim, ...], Sized] = {}
        self._build = Builder(self._space, block.owner.operation)
        super().__init__(block, span, BoundedTracer(block, self._build, sizes), keep_offsets=False)

    def _take(self, index: int, argument: Any) -> Any:
        example = self._span.inputs[index].meta.get("val")
        if isinstance(example, torch.SymInt):
            return self._sizes(example)
        return super()._take(index, argument)

    def _resized(self, index: int, argument: Tensor) -> Tensor:
        shape = list(map(self._sizes, self._span.inputs[index].meta.get("val", argument).shape))
        if all(isinstance(size, int) for size in shape):
            return argument
        self.exported.shapes.append((index, self._sized(shape)))
        labels, order = list(map(self._space.label, shape)), list(exporting.stored_order(argument))
        return torch.empty_permuted(labels, order, dtype=argument.dtype, device="cpu")

    def _example(self, node: Node) -> Any:
        return node.meta.get("val")

    def _view(self, node: Node, base: Node) -> View:
        if (place := self._places[base]).in_argument:
            strides = list(map(self._sizes, self._example(base).stride()))
            self.exported.strides[place.index] = self._sized(strides)
        return super()._view(node, base)

    def _size(self, size: Any) -> Dim:
        return self._sizes(size)

    def _sized(self, sizes: Sequence[Dim]) -> Any:
        if all(isinstance(size, int) for size in sizes):
            return tuple(sizes)
        return self._outputs.setdefault(tuple(sizes), Sized(len(self._outputs)))

    def _number(self, value: Any) -> Any:
        if isinstance(value, int | float | None):
            return value
        return self._sized([value])._replace(is_number=True)

    def _order(self, example: Tensor) -> list[int] | None:
        """The dimensions from outermost to innermost, if it is dense at every size."""
        if example.is_conj() or example.is_neg():
            return None
        shape, strides = (list(map(self._sizes, x)) for x in (example.shape, example.stride()))
        order = [d for d, size in enumerate(shape) if size == 1]
        inner: Dim = 1
        while len(order) < len(shape):
            left = (d for d in range(len(shape)) if d not in order)
            if (d := next((d for d in left if self._space.is_same(strides[d], inner)), -1)) < 0:
                return None
            order, inner = [d, *order], inner * shape[d]
        return order

    def _row_major(self, shape: Sequence[Dim]) -> list[Dim]:
        return [product(shape[d + 1 :]) for d in range(len(shape))]

    def declare(self, main: Operation) -> None:
        labelling.limit_indices(self._build, main)
        graph.erase_dead(self._block)
        sink_merges(self._block, self._space.extents)
        check.require_sound(graph.walk(main), self._space.extents)
        super().declare(main)
        self._build.finish(main.parent)
        graph.update_function_type(main)

    def finish(self) -> Exported:
        self.exported.sizes = self._space.rule(self._outputs)
        return self.exported
