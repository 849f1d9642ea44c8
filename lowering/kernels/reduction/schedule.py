"""Chooses the loops and the tile of a reduction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect.indexing.index import Index
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE, element_bytes
from hloom.lowering.vectorize.nest import Axis
from hloom.lowering.vectorize.tiling import Probe

# Below this many steps the loops over reduced axes are unrolled, so that padding tests fold.
_UNROLLED_STEPS = 9
_SHORT_ROW = 16
_LONG_ROW = 256


@dataclass
class Schedule:
    """
    Attributes:
        kept: The loops over the results, outermost first. The reduced loops run inside them.
        is_streamed: Whether the results are long rows that lie inside a reduced axis. Holding
            strips of them in registers would then read memory in strides.
    """

    kept: list[Axis]
    reduced: list[Axis]
    lane_order: list[Axis]
    is_streamed: bool

    @property
    def steps(self) -> int:
        return math.prod(axis.size for axis in self.reduced)


def choose(probe: Probe, kept_dims: Sequence[int], commutes: bool) -> Schedule:
    kept = probe.axes(kept_dims)
    reduced = probe.axes([d for d in range(len(probe.shape)) if d not in kept_dims])
    main, width = _main_read(probe, reduced)

    def stride(axis: Axis) -> int:
        symbol = probe.point[axis.dims[-1]]
        return abs(main.coefficient(symbol)) or int(main.divides(symbol))

    if commutes and reduced:
        reduced.sort(key=lambda axis: stride(axis) == 1)
    if kept and stride(kept[-1]) > MAX_DENSE_STRIDE:
        kept.sort(key=lambda axis: stride(axis) == 1)
    lanes = probe.native_lanes
    registers = 8 if probe.weight <= 12 and commutes else 4 if probe.weight <= 40 else 2
    registers = min(registers, max(1, 64 // lanes))
    fills_vectors = bool(kept) and stride(kept[-1]) <= MAX_DENSE_STRIDE and kept[-1].size >= lanes
    steps = math.prod(axis.size for axis in reduced)
    order = [*kept, *reduced]
    is_streamed = False
    is_long_row = bool(reduced) and stride(reduced[-1]) == 1 and reduced[-1].size >= _LONG_ROW // 4
    if commutes and reduced and not fills_vectors:
        if kept and stride(kept[-1]) == 1 and stride(reduced[-1]) > 1:
            order = [*kept[:-1], *reduced, kept[-1]]
            probe.fill(order[-2:], min(4, registers) * lanes)
        else:
            _tile_rows(probe, kept, reduced[-1], min(4, registers))
    elif commutes and is_long_row and stride(kept[-1]) != 1:
        _tile_rows(probe, kept, reduced[-1], min(4, registers))
    elif kept:
        is_window = any(not index.is_constant for index in probe.trace.conditions)
        probe.fill(
            kept, min(registers, 2 if (is_window and not is_long_row) or steps <= 4 else 8) * lanes
        )
        is_far = bool(reduced) and stride(reduced[0]) * width >= 1024
        is_streamed = (
            commutes
            and is_far
            and len(reduced) == 1
            and stride(kept[-1]) == 1
            and steps >= 32
            and kept[-1].size > kept[-1].tile
            and steps * kept[-1].size * width > probe.target.l2_bytes // 2
        )
        if is_streamed:
            # Memory delivers most when the rows take turns a line at a time.
            kept[-1].tile = min(kept[-1].tile, 2 * lanes)
    for axis in kept[:-1] if len(kept) > 1 and kept[-1].tile > 1 else kept[:1]:
        # A few results that read the same elements, as in a product with two rows, load them once.
        if axis.tile == 1 and stride(axis) == 0 and axis.size <= 4 and steps > _UNROLLED_STEPS:
            inner = max(order, key=lambda other: other.tile)
            if inner.tile % (2 * lanes) == 0 and inner.tile < inner.size:
                inner.tile = max(lanes, inner.tile // 2 if axis.size == 2 else 2 * lanes)
            axis.tile = axis.size
            order.sort(key=lambda other: other is not axis)
            break
    probe.cut(kept)
    if steps <= _UNROLLED_STEPS and probe.weight <= 24:
        for axis in reduced:
            axis.cuts = set(range(axis.tiles))
    return Schedule(kept, reduced, order, is_streamed)


def _main_read(probe: Probe, reduced: Sequence[Axis]) -> tuple[Index, int]:
    """The offset and the element size of the read that moves through the most memory."""
    symbols = [probe.point[d] for axis in reduced for d in axis.dims]

    def reach(offset: Index) -> tuple[bool, int]:
        moves = [
            (size, point)
            for size, point in zip(probe.shape, probe.point, strict=True)
            if offset.moves(point)
        ]
        return any(point in symbols for _, point in moves), math.prod(size for size, _ in moves)

    buffer, offset = max(probe.trace.loads, key=lambda load: reach(load[1]))
    return offset, element_bytes(buffer.element)


def _tile_rows(probe: Probe, kept: Sequence[Axis], row: Axis, registers: int) -> None:
    """Lanes run along the reduced axis; for short or many rows, across a few rows as well."""
    lanes = probe.native_lanes
    # Several rows from memory keep more loads in flight than one.
    is_large = math.prod(probe.shape) > probe.target.l2_bytes and probe.weight <= 40
    rows = min(kept[-1].size, registers) if kept and (row.size < _LONG_ROW or is_large) else 1
    if is_large and row.size >= _LONG_ROW and math.prod(a.size for a in kept) < 16 * rows:
        rows = 1
    if row.size <= _SHORT_ROW:
        row.tile = row.size
    else:
        row.tile = min(row.size, lanes * max(1, registers // rows))
    if kept:
        kept[-1].tile = rows
