"""As `torch_backend.exporting`, for all the sizes within some bounds."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch.fx import Node

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Operation
from hloom.dialect.extents import UnboundedError
from hloom.torch_backend import exporting, nodes, tensors
from hloom.torch_backend.bounded.symbols import Sizes, Symbols, examples
from hloom.torch_backend.bounded.tracer import BoundedTracer
from hloom.torch_backend.errors import CheckError
from hloom.torch_backend.exporting import Exported, Exporter, Place, Sized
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
    overwritable: Collection[int],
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
                lambda block: _BoundedExporter(block, span, sizes), span, arguments, overwritable
            )
        except Restart:
            continue
        except CheckError as error:
            raise UnboundedError(str(error)) from None
    raise UnboundedError("the graph relates too many of its sizes")


def _base(node: Node, inputs: Collection[Node]) -> Node:
    """What `node` is a view of. Inputs that shared memory when they were traced may not now."""
    base, memory = node, tensors.storage(node.meta["val"])
    while node not in inputs:
        sharers = (x for x in node.all_input_nodes if memory in map(tensors.storage, examples(x)))
        if (node := next(sharers, None)) is None:
            break
        if isinstance(node.meta["val"], torch.Tensor):
            base = node
    return base


class _BoundedExporter(Exporter):
    def __init__(self, block: Block, span: Span, sizes: Sizes) -> None:
        self._span, self._sizes, self._space = span, sizes, sizes.space
        self._outputs: dict[tuple[Dim, ...], Sized] = {}
        self._build = Builder(self._space, block.owner.operation)
        super().__init__(block, BoundedTracer(block, self._build, sizes), keep_offsets=False)

    def take_all(self, arguments: Sequence[Any]) -> list[Any]:
        taken = []
        for i, (node, x) in enumerate(zip(self._span.inputs, arguments, strict=True)):
            example = node.meta.get("val")
            if isinstance(example, torch.SymInt):
                x = self._sizes(example)
            elif isinstance(example, torch.Tensor) and isinstance(x, torch.Tensor):
                x = self._labelled(i, x, example)
            taken.append(x)
        return taken

    def _labelled(self, index: int, x: Tensor, example: Tensor) -> Tensor:
        shape = list(map(self._sizes, example.shape))
        if not all(isinstance(size, int) for size in shape):
            self.exported.shapes.append((index, self._sized(shape)))
            labels, order = list(map(self._space.label, shape)), list(exporting.stored_order(x))
            x = torch.empty_permuted(labels, order, dtype=x.dtype, device="cpu")
        return self.take(index, x)

    def _sized(self, sizes: Sequence[Dim]) -> Any:
        if all(isinstance(size, int) for size in sizes):
            return tuple(sizes)
        return self._outputs.setdefault(tuple(sizes), Sized(len(self._outputs)))

    def _place_all(self, span: Span, known: dict[Node, Any]) -> list[Any]:
        places: dict[Node, Place] = {x: Place(True, i, None) for i, x in enumerate(span.inputs)}

        def place(output: Any) -> Any:
            value = nodes.resolve(output, known)
            if not isinstance(value, torch.Tensor):
                return self._number(value)
            (example,) = examples(output)
            base = output if output in places else _base(output, span.inputs)
            whole = base.meta["val"]
            is_view = whole.dtype == example.dtype and not (example.is_conj() or example.is_neg())
            if not is_view or (base not in places and self._order(whole) is None):
                base = output
            if base not in places:
                places[base] = Place(False, self._give_like(known[base], base.meta["val"]), None)
            if base is output:
                return places[base]
            if places[base].in_argument:
                own = list(map(self._sizes, whole.stride()))
                self.exported.strides[places[base].index] = self._sized(own)
            offset = self._sizes(example.storage_offset()) - self._sizes(whole.storage_offset())
            shape, strides = (list(map(self._sizes, x)) for x in (example.shape, example.stride()))
            view = View(self._sized(shape), self._sized(strides), self._number(offset))
            return Place(places[base].in_argument, places[base].index, view)

        return list(map(place, span.outputs))

    def _number(self, value: Any) -> Any:
        if isinstance(value, int | float | None):
            return value
        return self._sized([value])._replace(is_number=True)

    def _order(self, example: Tensor) -> list[int] | None:
        """The dimensions from outermost to innermost, if it is dense at every size."""
        shape, strides = (list(map(self._sizes, x)) for x in (example.shape, example.stride()))
        order = [d for d, size in enumerate(shape) if size == 1]
        inner: Dim = 1
        while len(order) < len(shape):
            left = (d for d in range(len(shape)) if d not in order)
            if (d := next((d for d in left if self._space.is_same(strides[d], inner)), -1)) < 0:
                return None
            order, inner = [d, *order], inner * shape[d]
        return order

    def _give(self, tensor: Tensor) -> int:
        shape = list(map(self._space.size, tensor.shape))
        return self._give_in_order(tensor, shape, range(len(shape)), None)

    def _give_like(self, tensor: Tensor, example: Tensor) -> int:
        shape, order = list(map(self._sizes, example.shape)), self._order(example)
        if order is None:
            return self._give_in_order(tensor, shape, range(len(shape)), None)
        return self._give_in_order(tensor, shape, order, list(map(self._sizes, example.stride())))

    def _give_in_order(
        self, tensor: Tensor, shape: Sequence[Dim], order: Sequence[int], strides: Any
    ) -> int:
        strides = strides or [product(shape[d + 1 :]) for d in range(len(shape))]
        return self._add_result(tensor, self._sized(shape), self._sized(strides), order)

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
