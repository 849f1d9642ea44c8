"""Builds the loops of one reduction."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.kernels.reduction import schedule
from hloom.lowering.kernels.reduction.reducer import Reducer, Values
from hloom.lowering.vectorize import nest, shuffles, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Trace
from hloom.lowering.vectorize.nest import Axis, Tile

# A sum starts afresh after this many steps, so that its error grows with their logarithm.
_CHAIN = 128
# A streamed reduction reads this many rows side by side, into a strip that stays in L1.
_STREAMS = 8
_STRIP_BYTES = 16 << 10


@dataclass(frozen=True)
class Problem:
    """Fold what `read` gives over all loops but `kept`, and hand each total to `write`."""

    corner: Sequence[Index]
    extents: Sequence[int]
    kept: Sequence[int]
    reducer: Reducer
    read: Callable[[Evaluator, Sequence[Index]], Values]
    write: Callable[[Sequence[Index], Values, Trace | None], Sequence[tuple[Buffer, Index]]]


class Fold:
    def __init__(self, problem: Problem, frame: Frame) -> None:
        self.problem = problem
        self._frame = frame
        self._reducer = problem.reducer
        probe = tiling.Probe.run(problem.extents, frame.sources, frame.target, self._probed)
        self.schedule = schedule.choose(probe, problem.kept, self._reducer.commutes)

    def _probed(self, evaluator: Evaluator, point: list[Index]) -> Sequence[tuple[Buffer, Index]]:
        loops = [start + i for start, i in zip(self.problem.corner, point, strict=True)]
        state = self._reducer.step(self._reducer.start(), self.problem.read(evaluator, loops))
        # The epilogue decides which loops can merge, but is too rare to weigh on the tile.
        ops = list(evaluator.trace.ops)
        stores = self.problem.write(loops, self._reducer.total(state), evaluator.trace)
        evaluator.trace.ops[:] = ops
        return stores

    def build(self) -> None:
        if self.schedule.is_streamed:
            self._build_streamed()
        else:
            nest.sweep(self.schedule.kept, lambda tile: self._write(tile, self._state(tile)))

    def _write(self, tile: Tile, state: Values) -> None:
        self.problem.write(self._index(tile), self._reducer.total(state), None)

    def _index(self, tile: Tile) -> list[Index]:
        order = [a for a in self.schedule.lane_order if any(a.dims == b.dims for b in tile.axes)]
        return tile.index(self.problem.corner, order)

    def _state(self, tile: Tile, reduced: Sequence[Axis] | None = None) -> list[Var]:
        """The fold of the reduced axes, with one lane for each point of `tile`."""
        reduced = self.schedule.reduced if reduced is None else reduced
        extents = self._lane_extents(tile)
        lanes = math.prod(extents) if math.prod(extents) > 1 else None
        start = [native.splat(x, lanes) for x in self._reducer.start()]
        state = self._steps(reduced, tile, start, start)
        for position, axis in enumerate(self.schedule.lane_order):
            if any(axis is other for other in self.schedule.reduced):
                state = self._merge_lanes(state, extents, position)
                extents[position] = 1
        return state

    def _lane_extents(self, tile: Tile) -> list[int]:
        known = {axis.dims[0]: extent for axis, extent in zip(tile.axes, tile.extents, strict=True)}
        return [known.get(axis.dims[0], axis.tile) for axis in self.schedule.lane_order]

    def _steps(self, axes: Sequence[Axis], tile: Tile, state: Values, start: Values) -> list[Var]:
        if not axes:
            return self._reducer.step(state, self._elements(tile, state[0].lanes))
        axis, inner = axes[0], math.prod(other.tiles for other in axes[1:])
        for first, end, extent in axis.pieces():

            def body(i: Index, *carried: Var, extent: int = extent) -> list[Var]:
                here = tile.extended(axis, i, extent)
                if self._reducer.rounds and inner > _CHAIN // 8:
                    return self._reducer.merge(carried, self._steps(axes[1:], here, start, start))
                return self._steps(axes[1:], here, carried, start)

            longest = min(end - first, axis.span or end)
            state = self._chain(axis.bounds(first, end), (first, end), body, state, start, longest)
        return list(state)

    def _chain(
        self,
        bounds: tuple[nest.Bound, nest.Bound],
        limits: tuple[int, int],
        body: Callable[..., list[Var]],
        state: Values,
        start: Values,
        longest: int,
    ) -> list[Var]:
        """A loop of steps, in nested blocks if rounding errors would pile up."""
        if longest <= 2 * _CHAIN or not self._reducer.rounds:
            return nest.loop(*bounds, limits, body, state)
        size = _CHAIN ** int(math.log(longest // 2, _CHAIN))

        def block(low: Var, *carried: Var) -> list[Var]:
            inner = self._chain(
                (low, (low + size).min(bounds[1])), limits, body, start, start, size
            )
            return self._reducer.merge(carried, inner)

        return native.for_(*bounds, size, block, state)

    def _elements(self, tile: Tile, lanes: int | None) -> list[Var]:
        """The elements of a tile, with neutral ones where it is ragged."""
        elements = self.problem.read(Evaluator(self._frame.sources), self._index(tile))
        if tile.lanes == (lanes or 1):
            return [native.splat(x, lanes) for x in elements]
        have = self._lane_extents(tile)
        reduced = {axis.dims[0] for axis in self.schedule.reduced}
        want = [
            axis.tile if axis.dims[0] in reduced else extent
            for axis, extent in zip(self.schedule.lane_order, have, strict=True)
        ]
        source = {point: lane for lane, point in enumerate(nest.points(have))}
        picks = [source.get(point, tile.lanes) for point in nest.points(want)]
        return [
            shuffles.concatenate([native.splat(x, tile.lanes), neutral]).shuffle(picks)
            for x, neutral in zip(elements, self._reducer.neutral(), strict=True)
        ]

    def _merge_lanes(self, state: Values, extents: Sequence[int], position: int) -> list[Var]:
        """Fold the lanes along one axis of the tile, half onto half."""
        size, inner = extents[position], math.prod(extents[position + 1 :])
        outer = math.prod(extents[:position])

        def part(values: Values, size: int, first: int, end: int) -> list[Var]:
            lanes = [
                (o * size + r) * inner + i
                for o in range(outer)
                for r in range(first, end)
                for i in range(inner)
            ]
            return [shuffles.take(x, lanes) for x in values]

        odd = []
        while size > 1:
            half = size // 2
            odd += [part(state, size, size - 1, size)] if size % 2 else []
            halves = part(state, size, 0, half), part(state, size, half, 2 * half)
            state, size = self._reducer.merge(*halves), half
        for values in reversed(odd):
            state = self._reducer.merge(state, values)
        return list(state)

    def _build_streamed(self) -> None:
        """A few rows at a time are folded into a strip of results that is held in memory."""
        *outer, columns = self.schedule.kept
        (rows,) = self.schedule.reduced
        start = self._reducer.start()
        lanes = math.prod(axis.tile for axis in self.schedule.kept)
        tiles = max(1, _STRIP_BYTES // (lanes * sum(x.bits // 8 + (x.bits == 1) for x in start)))
        tiles = -(-columns.tiles // -(-columns.tiles // tiles))
        strips = [self._frame.allocate(x.type, [tiles * lanes]) for x in start]

        def strip(place: Tile, first: Var, end: Var) -> None:
            along = replace(columns, share=(first, end))
            origin = Index.of(first, 0, columns.tiles - 1)

            def each(visit: Callable[[Tile, list[Index]], None]) -> None:
                def at(tile: Tile) -> None:
                    slot = (tile.starts[-1] // columns.tile - origin) * lanes
                    visit(tile, [slot + Index(lanes=range(tile.lanes))])

                nest.sweep([along], at, outer=place)

            def store(at: Sequence[Index], state: Values) -> None:
                for buffer, x in zip(strips, state, strict=True):
                    buffer.write(at, x)

            def load(at: Sequence[Index]) -> list[Var]:
                return [buffer.read(at) for buffer in strips]

            def group(low: Var) -> None:
                """Its rows are far apart, so that the next group continues each of the streams."""

                def add(tile: Tile, at: Sequence[Index]) -> None:
                    def step(row: Var, *state: Var) -> list[Var]:
                        here = tile.extended(rows, Index.of(row, 0, rows.size - 1), 1)
                        return self._steps([], here, state, start)

                    fresh = [native.splat(x, tile.lanes if tile.lanes > 1 else None) for x in start]
                    total = native.for_(low, stop, distance, step, fresh)
                    store(at, self._reducer.merge(load(at), total))

                each(add)

            each(lambda _, at: store(at, start))
            begin, stop = rows.bounds(0, rows.size)
            distance = (stop - begin + _STREAMS - 1) // _STREAMS
            native.for_(begin, begin + distance, 1, group)
            each(lambda tile, at: self._write(tile, load(at)))

        def strips_of(place: Tile) -> None:
            first, end = columns.bounds(0, columns.tiles)
            native.for_(first, end, tiles, lambda at: strip(place, at, (at + tiles).min(end)))

        nest.sweep(outer, strips_of)
