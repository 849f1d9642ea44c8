"""The loops of one reduction, and which of them run through the lanes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors import generic
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Probe
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE, element_bytes
from hloom.lowering.vectorize.nest import Axis

# The most instructions of a step that leave registers for eight accumulators, and for four.
_LIGHT_WEIGHT = 12
_MEDIUM_WEIGHT = 40
# Accumulators along a row end in a tree of shuffles, so fewer pay there.
_MAX_ROW_REGISTERS = 4
# A short row is one tile. From a medium one on lanes run along it, even if the results could fill
# them. A long one keeps the registers busy alone.
_SHORT_ROW = 16
_MEDIUM_ROW = 64
_LONG_ROW = 256
# Taking rows together must leave the threads this many tiles.
_MIN_ROW_TILES = 16
# So few steps, or so few results, fit the registers side by side.
_FEW = 4
# Up to this many steps of this weight are unrolled, so that the tests of padding fold.
_UNROLLED_STEPS = 9
_UNROLLED_WEIGHT = 24
_MAX_UNROLLED_STEPS = 32
_MIN_STREAMED_STEPS = 32


@dataclass(frozen=True, kw_only=True)
class Fold:
    """
    Attributes:
        kept: The loops over the results, outermost first. The reduced loops run inside them.
        lanes: The first dimension of each axis, in the order in which lanes run over them.
        chain: A sum starts afresh after this many steps, so that its error grows with their
            logarithm. It also does for each trip of a loop that has more than `inner_chain` inside.
        strip: If not 0, the results are long rows that lie inside the one reduced axis. That is
            then streamed, `streams` rows side by side, into this many tiles of totals in L1.
    """

    kept: Sequence[Axis] = ()
    reduced: Sequence[Axis] = ()
    lanes: Sequence[int] = ()
    chain: int = 128
    inner_chain: int = 16
    strip: int = 0
    streams: int = 0


def choose(site: Site, probe: Probe, kept_dims: Sequence[int], commutes: bool) -> Fold:
    chooser = _Chooser(site, probe, kept_dims, commutes)
    fold = chooser.sharing_loads(chooser.tiled())
    fold = replace(fold, kept=tiling.split(site, probe, fold.kept))
    return chooser.unrolled(chooser.with_strip(fold) if fold.streams else fold)


def _fold(kept: Sequence[Axis], reduced: Sequence[Axis], order: Sequence[Axis] = ()) -> Fold:
    return Fold(
        kept=tiling.updated(kept, *order),
        reduced=tiling.updated(reduced, *order),
        lanes=[axis.dims[0] for axis in order or (*kept, *reduced)],
    )


class _Chooser:
    def __init__(self, site: Site, probe: Probe, kept_dims: Sequence[int], commutes: bool) -> None:
        self._site, self._probe, self._commutes = site, probe, commutes
        reduced_dims = [d for d in range(len(probe.shape)) if d not in kept_dims]
        self._main, self._element_bytes = _main_read(probe, reduced_dims)
        self._kept = tiling.loops(site, probe, kept_dims)
        self._reduced = tiling.loops(site, probe, reduced_dims)
        if commutes:
            self._reduced.sort(key=lambda axis: self._stride(axis) == 1)
        if self._kept and self._stride(self._kept[-1]) > MAX_DENSE_STRIDE:
            self._kept.sort(key=lambda axis: self._stride(axis) == 1)
        self._steps = math.prod(axis.size for axis in self._reduced)
        self._lanes, weight = probe.native_lanes, probe.weight
        registers = (
            8 if weight <= _LIGHT_WEIGHT and commutes else 4 if weight <= _MEDIUM_WEIGHT else 2
        )
        held = probe.target.registers // 2 // len(site.fusion.anchor.results)
        self._registers = max(1, min(registers, held, tiling.MAX_LANES // self._lanes))

    def _stride(self, axis: Axis) -> int:
        """How far the main read moves for a step along `axis`."""
        symbol = self._probe.point[axis.dims[-1]]
        return abs(self._main.coefficient(symbol)) or int(self._main.divides(symbol))

    def _panel(self, axis: Axis) -> int:
        """After how many steps along `axis` the main read jumps, or 1 if it never does."""
        symbol = self._probe.point[axis.dims[-1]]
        cuts = (x.divisor for x in self._main.quotients(symbol) if x.numerator == symbol)
        return next(cuts, 1)

    def tiled(self) -> Fold:
        kept, reduced = self._kept, self._reduced
        if not (self._commutes and reduced):
            return self._across_results()
        if not kept:
            return self._along_rows()
        column, step = self._stride(kept[-1]), self._stride(reduced[-1])
        if column <= MAX_DENSE_STRIDE and kept[-1].size >= self._lanes:
            is_row = column != 1 and self._has_rows
            return self._along_rows() if is_row else self._across_results()
        return self._interleaved() if column == 1 and step > 1 else self._along_rows()

    @property
    def _has_rows(self) -> bool:
        return any(self._stride(x) == 1 and x.size >= _MEDIUM_ROW for x in self._reduced[-1:])

    def _along_rows(self) -> Fold:
        """Lanes run along the reduced axis; for short or many rows, across a few rows as well."""
        probe, kept, (*outer, row) = self._probe, self._kept, self._reduced
        registers = min(_MAX_ROW_REGISTERS, self._registers)
        rows = min(kept[-1].size, registers) if kept else 1
        # Several rows from memory keep more loads in flight than one.
        is_large = math.prod(probe.shape) > probe.target.l2_bytes and probe.weight <= _MEDIUM_WEIGHT
        are_many = math.prod(axis.size for axis in kept) >= _MIN_ROW_TILES * rows
        pays = row.size < _LONG_ROW or row.varies or (is_large and are_many)
        rows = rows if self._site.choose(Choice.REDUCE_SEVERAL_ROWS, pays) else 1
        tile = row.size if row.size <= _SHORT_ROW else self._lanes * max(1, registers // rows)
        kept = [*kept[:-1], *(replace(axis, tile=rows) for axis in kept[-1:])]
        return _fold(kept, [*outer, replace(row, tile=min(row.size, tile))])

    def _interleaved(self) -> Fold:
        """The results are too few to fill a register, so a tile has several steps of them."""
        *outer, columns = self._kept
        lanes = min(_MAX_ROW_REGISTERS, self._registers) * self._lanes
        inner = tiling.filled(self._probe, [self._reduced[-1], columns], lanes)
        return _fold(self._kept, self._reduced, [*outer, *self._reduced[:-1], *inner])

    def _across_results(self) -> Fold:
        """Each lane has a result of its own."""
        is_window = any(not index.is_constant for index in self._probe.trace.conditions)
        is_brief = (is_window and not self._has_rows) or self._steps <= _FEW
        registers = min(self._registers, 2) if is_brief else self._registers
        lanes = registers * self._lanes
        # Weights that were packed are read a whole number of panels at a time.
        if self._kept and (panel := self._panel(self._kept[-1])) <= lanes:
            lanes -= lanes % panel
        kept = tiling.filled(self._probe, self._kept, lanes)
        if not self._is_streamed(kept):
            return _fold(kept, self._reduced)
        # Memory delivers most when the rows take turns a line at a time.
        kept[-1] = replace(kept[-1], tile=min(kept[-1].tile, 2 * self._lanes))
        return replace(_fold(kept, self._reduced), streams=self._probe.target.machine.streams)

    def _is_streamed(self, kept: Sequence[Axis]) -> bool:
        """Whether holding totals in registers would read too much memory in strides."""
        if not (self._commutes and kept and len(self._reduced) == 1) or kept[-1].varies:
            return False
        target, columns = self._probe.target, kept[-1]
        pays = (
            self._stride(self._reduced[0]) * self._element_bytes >= target.machine.far_bytes
            and self._stride(columns) == 1
            and self._steps >= _MIN_STREAMED_STEPS
            and columns.size > columns.tile
            and self._steps * columns.size * self._element_bytes > target.l2_bytes // 2
        )
        return self._site.choose(Choice.STREAM_COLUMNS, pays)

    def with_strip(self, fold: Fold) -> Fold:
        state = sum(map(element_bytes, generic.state_types(self._site.fusion.anchor)))
        tile_bytes = state * math.prod(axis.tile for axis in fold.kept)
        most, tiles = max(1, self._probe.target.l1_bytes // 2 // tile_bytes), fold.kept[-1].tiles
        return replace(fold, strip=-(-tiles // -(-tiles // most)))

    def sharing_loads(self, fold: Fold) -> Fold:
        """A few results that read the same elements, as two rows of a product do, share loads."""
        kept, lanes = fold.kept, self._lanes
        candidates = kept[:-1] if len(kept) > 1 and kept[-1].tile > 1 else kept[:1]
        few = (x for x in candidates if x.tile == 1 and x.size <= _FEW and not self._stride(x))
        axis = next(few, None)
        if axis is None or not self._site.choose(Choice.SHARE_LOADS, self._steps > _UNROLLED_STEPS):
            return fold
        changed = [replace(axis, tile=axis.size)]
        inner = max([*kept, *fold.reduced], key=lambda other: other.tile)
        if inner.tile % (2 * lanes) == 0 and inner.tile < inner.size:
            changed.append(replace(inner, tile=inner.tile // 2 if axis.size == 2 else 2 * lanes))
        return replace(
            fold,
            kept=tiling.updated(kept, *changed),
            reduced=tiling.updated(fold.reduced, *changed),
            lanes=sorted(fold.lanes, key=lambda d: d != axis.dims[0]),
        )

    def unrolled(self, fold: Fold) -> Fold:
        pays = self._steps <= _UNROLLED_STEPS and self._probe.weight <= _UNROLLED_WEIGHT
        if self._steps > _MAX_UNROLLED_STEPS or not self._site.choose(Choice.UNROLL_WINDOWS, pays):
            return fold
        return replace(fold, reduced=[replace(x, cuts=range(1, x.tiles)) for x in fold.reduced])


def _main_read(probe: Probe, reduced: Sequence[int]) -> tuple[Index, int]:
    """The offset and the element size of the read that moves through the most memory."""

    def reach(offset: Index) -> tuple[bool, int]:
        moved = [d for d, point in enumerate(probe.point) if offset.moves(point)]
        return any(d in reduced for d in moved), math.prod(probe.shape[d] for d in moved)

    layout, offset = max(probe.trace.loads, key=lambda load: reach(load[1]))
    return offset, element_bytes(layout.element)
