"""Builds the loops of one reduction."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.kernels.reduction.reducer import Reducer, Values
from hloom.lowering.schedule.fold import Fold
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.nest import Axis, Tile


@dataclass(frozen=True)
class Problem:
    """Fold what `read` gives at the points from `corner` on, and hand each total to `write`."""

    corner: Sequence[Index]
    reducer: Reducer
    read: Callable[[Sequence[Index]], Values]
    write: Callable[[Sequence[Index], Values], None]


class Folder:
    def __init__(self, problem: Problem, fold: Fold, frame: Frame) -> None:
        self._problem, self._fold, self._frame = problem, fold, frame
        self._reducer = problem.reducer
        axes = {axis.dims[0]: axis for axis in (*fold.kept, *fold.reduced)}
        self._lane_order = [axes[d] for d in fold.lanes]

    def build(self) -> None:
        if self._fold.strip:
            self._build_streamed()
        else:
            nest.sweep(self._fold.kept, lambda tile: self._write(tile, self._state(tile)))

    def _write(self, tile: Tile, state: Values) -> None:
        self._problem.write(self._index(tile), self._reducer.total(state))

    def _index(self, tile: Tile) -> list[Index]:
        order = [a for a in self._lane_order if any(a.dims == b.dims for b in tile.axes)]
        return tile.index(self._problem.corner, order)

    def _state(self, tile: Tile) -> list[Var]:
        """The fold of the reduced axes, with one lane for each point of `tile`."""
        extents = self._lane_extents(tile)
        lanes = math.prod(extents) if math.prod(extents) > 1 else None
        start = [native.splat(x, lanes) for x in self._reducer.start()]
        state = self._steps(self._fold.reduced, tile, start, start)
        for position, axis in enumerate(self._lane_order):
            if any(axis is other for other in self._fold.reduced):
                state = self._merge_lanes(state, extents, position)
                extents[position] = 1
        return state

    def _lane_extents(self, tile: Tile) -> list[int]:
        known = {axis.dims[0]: extent for axis, extent in zip(tile.axes, tile.extents, strict=True)}
        return [known.get(axis.dims[0], axis.tile) for axis in self._lane_order]

    def _steps(self, axes: Sequence[Axis], tile: Tile, state: Values, start: Values) -> list[Var]:
        if not axes:
            return self._reducer.step(state, self._elements(tile, state[0].lanes))
        axis, inner = axes[0], math.prod(other.tiles for other in axes[1:])
        for run in axis.loops():

            def body(i: Index, *carried: Var, run: nest.Run = run) -> list[Var]:
                here = tile.extended(axis, i * run.step, run.extent)
                if self._reducer.rounds and inner > self._fold.inner_chain:
                    return self._reducer.merge(carried, self._steps(axes[1:], here, start, start))
                return self._steps(axes[1:], here, carried, start)

            most = axis.span or axis.tiles if run.step == axis.tile else axis.tile
            longest = min(run.limits[1] - run.limits[0], most)
            state = self._chain(run.bounds, run.limits, body, state, start, longest)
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
        chain = self._fold.chain
        if longest <= 2 * chain or not self._reducer.rounds:
            return nest.loop(*bounds, limits, body, state)
        size = chain ** int(math.log(longest // 2, chain))

        def block(low: Var, *carried: Var) -> list[Var]:
            inner = self._chain(
                (low, (low + size).min(bounds[1])), limits, body, start, start, size
            )
            return self._reducer.merge(carried, inner)

        return native.for_(*bounds, size, block, state)

    def _elements(self, tile: Tile, lanes: int | None) -> list[Var]:
        """The elements of a tile, with neutral ones where it is ragged."""
        elements = self._problem.read(self._index(tile))
        if tile.lanes == (lanes or 1):
            return [native.splat(x, lanes) for x in elements]
        have = self._lane_extents(tile)
        reduced = {axis.dims[0] for axis in self._fold.reduced}
        want = [
            axis.tile if axis.dims[0] in reduced else extent
            for axis, extent in zip(self._lane_order, have, strict=True)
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
        *outer, columns = self._fold.kept
        (rows,) = self._fold.reduced
        start = self._reducer.start()
        lanes = math.prod(axis.tile for axis in self._fold.kept)
        tiles = self._fold.strip
        strips = self._frame.scratch_tensors("strip", [x.type for x in start], [tiles * lanes])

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
            distance = (stop - begin + self._fold.streams - 1) // self._fold.streams
            native.for_(begin, begin + distance, 1, group)
            each(lambda tile, at: self._write(tile, load(at)))

        def strips_of(place: Tile) -> None:
            first, end = columns.bounds(0, columns.tiles)
            native.for_(first, end, tiles, lambda at: strip(place, at, (at + tiles).min(end)))

        nest.sweep(outer, strips_of)
