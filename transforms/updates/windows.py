"""The part of a tensor that an update writes, and updates of every spelling in one form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from hloom.dialect import folding, graph, hlo, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import F32, F64, I64
from hloom.dialect.extents import Extents
from hloom.dialect.graph import Shape
from hloom.dialect.views import GatherDims, ScatterDims
from hloom.transforms import reducers
from hloom.transforms.normalize.expression import Expr


@dataclass(frozen=True)
class Box:
    """The window of a dynamic slice. A start that is known is a number, so equal boxes compare."""

    starts: tuple[Value | int, ...]
    shape: Shape

    has_repeats = False

    def read(self, x: Value) -> Value:
        return hlo.dynamic_slice(x, self._start_values(), self.shape)

    def write(self, x: Value, elements: Value) -> Value:
        return hlo.dynamic_update_slice(x, elements, self._start_values())

    def _start_values(self) -> list[Value]:
        dtype = next((graph.dtype(x) for x in self.starts if isinstance(x, Value)), I64)
        return [
            hlo.full((), x, dtype) if isinstance(x, int) else hlo.reshape(x, ())
            for x in self.starts
        ]


@dataclass(frozen=True)
class Scattered:
    """The windows of a scatter. One that is out of bounds reads as anything, and is not written."""

    indices: Value
    dims: ScatterDims
    shape: Shape

    @property
    def has_repeats(self) -> bool:
        """Whether two windows may overlap. `unique_indices` is not relied on."""
        apart = (*self.dims.scatter_indices_batching_dims, self.dims.index_vector_dim)
        return any(n > 1 for d, n in enumerate(graph.shape(self.indices)) if d not in apart)

    def read(self, x: Value) -> Value:
        dims, sizes = self.dims, self.dims.window_shape(graph.rank(x), self.shape)
        gathered = GatherDims(
            dims.update_window_dims,
            dims.inserted_window_dims,
            dims.input_batching_dims,
            dims.scatter_indices_batching_dims,
            dims.scatter_dims_to_operand_dims,
            dims.index_vector_dim,
        )
        return hlo.gather(x, self.indices, gathered, sizes)

    def write(self, x: Value, elements: Value, monoid: str | None = None) -> Value:
        def combine(old: Value, new: Value) -> Value:
            return new if monoid is None else hlo.create(monoid, [old, new]).result

        return hlo.scatter([x], self.indices, [elements], self.dims, combine)[0]


Window: TypeAlias = Box | Scattered


def read(x: Value, window: Window) -> Value:
    """The elements of `x` in `window`. A scalar stands for a tensor that it fills."""
    if (element := folding.splat_element(x)) is not None:
        return hlo.full(window.shape, element, graph.dtype(x))
    return window.read(x) if graph.rank(x) else hlo.broadcast_in_dim(x, window.shape)


def elementwise(name: str, operands: Sequence[Value]) -> Value:
    """The op `name` on windows. A product that was stored before a sum must not form an FMA."""
    if name in ("add", "subtract") and graph.dtype(operands[0]) in (F32, F64):
        operands = [Expr(x).rounded().value for x in operands]
    return hlo.create(name, operands, [operands[-1].type]).result


class Update(NamedTuple):
    """A tensor that equals `target` outside `window`.

    Attributes:
        monoid: The op that combines old elements with `elements`; None if these replace them.
        mask: If given, it and `elements` are as large as the target, and it picks among them.
    """

    target: Value
    window: Window
    elements: Value
    monoid: str | None = None
    mask: Value | None = None

    @property
    def is_elementwise(self) -> bool:
        """Whether each element that is written last depends on the old one at its place alone."""
        return self.monoid is None or not self.window.has_repeats

    @property
    def reads_target(self) -> bool:
        return self.monoid is not None or self.mask is not None

    def combined(self, old: Value) -> Value:
        """The new window from the `old` one, if the update is elementwise and reads its target."""
        if self.mask is not None:
            return hlo.select(read(self.mask, self.window), read(self.elements, self.window), old)
        assert self.monoid is not None
        return elementwise(self.monoid, [old, self.elements])

    def apply(self, x: Value) -> Value:
        """The same update, of `x`."""
        if isinstance(self.window, Scattered):
            return self.window.write(x, self.elements, self.monoid)
        new = self.combined(read(x, self.window)) if self.reads_target else self.elements
        return self.window.write(x, new)


def update_of(value: Value) -> Update | None:
    op = graph.producer(value)
    if op is None or op.name not in _SPELLINGS:
        return None
    update = _SPELLINGS[op.name](op, value.result_number)
    return None if update is None or 0 in update.window.shape else update


def _dynamic_update_slice(op: Operation, _: int) -> Update:
    target, elements, *indices = op.operands
    starts: list[Value | int] = []
    for index, whole, part in zip(indices, graph.shape(target), graph.shape(elements), strict=True):
        known = 0 if part == whole else folding.splat_element(index)
        starts.append(index if known is None else min(max(int(known), 0), whole - part))
    return Update(target, Box(tuple(starts), graph.shape(elements)), elements)


def _pad(op: Operation, _: int) -> Update | None:
    elements, padding = op.operands
    low, high = graph.integers(op, "edge_padding_low"), graph.integers(op, "edge_padding_high")
    if min((*low, *high), default=-1) < 0 or any(graph.integers(op, "interior_padding")):
        return None
    return Update(padding, Box(low, graph.shape(elements)), elements)


def _scatter(op: Operation, number: int) -> Update | None:
    count, block = len(op.results), graph.body(op)
    target, indices, elements = (op.operands[i] for i in (number, count, count + 1 + number))
    if target.type != op.results[number].type or not graph.size(target):
        return None
    window = Scattered(indices, ScatterDims.of(op), graph.shape(elements))
    if graph.yielded(block)[number] == block.arguments[count + number]:
        return Update(target, window, elements)
    monoids = reducers.monoids(block)
    return None if monoids is None else Update(target, window, elements, monoids[number])


def _one_hot_select(op: Operation, _: int) -> Update | None:
    """`where(arange(n) == i, elements, target)`, along any dimension."""
    mask, elements, target = op.operands
    placed: Shape = tuple(range(graph.rank(mask)))
    test, placed = _before_broadcasts(mask, placed)
    compare = graph.producer(test, "stablehlo.compare")
    if compare is None or (direction := views.comparison_direction(compare)) not in ("EQ", "NE"):
        return None
    if direction == "NE":
        elements, target = target, elements
    lhs, rhs = (_before_broadcasts(x, placed) for x in compare.operands)
    for (counts, dimensions), (index, _dimensions) in ((lhs, rhs), (rhs, lhs)):
        iota, dtype = graph.producer(counts, "stablehlo.iota"), graph.dtype(index)
        if iota is None or graph.size(index) != 1 or not dtype.is_integer:
            continue
        along, shape = graph.integer(iota, "iota_dimension"), list(graph.shape(target))
        d = dimensions[along]
        # The start would be clamped to the label, and could lie past the true size.
        if Extents.of(op).varies(shape[d]):
            continue
        # Counts that wrap around, or that a broadcast repeats, would match more than once.
        if graph.shape(counts)[along] == shape[d] <= 1 << (dtype.bits - 1):
            shape[d] = 1
            starts = tuple(index if other == d else 0 for other in range(len(shape)))
            return Update(target, Box(starts, tuple(shape)), elements, mask=mask)
    return None


def _before_broadcasts(value: Value, placed: Shape) -> tuple[Value, Shape]:
    """The source of `value`, and where its dimensions end up if those of `value` are `placed`."""
    while op := graph.producer(value, "stablehlo.broadcast_in_dim"):
        value = op.operands[0]
        placed = tuple(placed[d] for d in graph.integers(op, "broadcast_dimensions"))
    return value, placed


_SPELLINGS = {
    "stablehlo.dynamic_update_slice": _dynamic_update_slice,
    "stablehlo.pad": _pad,
    "stablehlo.scatter": _scatter,
    "stablehlo.select": _one_hot_select,
}
