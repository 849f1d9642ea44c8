"""The FFT kind. A kernel's own code only fills `work` and empties it, with the ops fused there.

A last tile that would be short overlaps the one before instead, so those ops are compiled once.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect import graph, native
from hloom.dialect.constants import Array
from hloom.dialect.indexing.index import Index, delinearize
from hloom.dialect.native import Var
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.fft.algorithm import Algorithm
from hloom.lowering.kernels.fft.routines import Routines
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.schedule.fft import Fft
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.transforms.fourier import Transform


@emit.register
def _fft(schedule: Fft, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        frame.each(schedule.groups, lambda number: _Group(schedule, frame, number).build())


class _Group:
    """The vectors of signals that are in `work` together."""

    def __init__(self, schedule: Fft, frame: Frame, number: Index) -> None:
        self._schedule, self._frame, self._op = schedule, frame, frame.fusion.anchor
        self._transform, self._across = Transform.of(self._op), schedule.across
        self._lanes, tiles = self._across.tile, self._across.tiles
        dtype = graph.dtype(self._op.results[0])
        self._routines = Routines(dtype, self._lanes)
        self._algorithm = Algorithm(self._transform, schedule.passes, self._routines)
        self._work = self._scratch("work", schedule.group * schedule.rows)
        sizes = [*(axis.size for axis in schedule.outside), -(-tiles // schedule.group)]
        *outer, self._number = delinearize(number, sizes)
        self._corner = [Index()] * graph.rank(self._op.results[0])
        for axis, position in zip(schedule.outside, outer, strict=True):
            self._corner = axis.moved(self._corner, position)

    def build(self) -> None:
        schedule = self._schedule
        if schedule.loads_rows:
            self._each_vector(self._load_rows)
        else:
            self._each_point(self._transform.inputs, self._load_point)
        self._each_vector(lambda _, work: self._algorithm.run(work))
        if schedule.stores_rows:
            self._each_vector(self._store_rows)
        else:
            self._each_point(self._transform.outputs, self._store_point)

    def _scratch(self, name: str, rows: int) -> Var:
        layout = Layout.of(self._routines.dtype.mlir, [rows, self._lanes])
        return self._frame.scratch(name, layout).pointer

    def _start(self, tile: Index, count: int) -> Index:
        return (tile * self._lanes).at_most(max(0, count - self._lanes))

    def _spread(self, start: Index, count: int) -> Index:
        return start + Index(lanes=range(min(self._lanes, count)))

    def _each_vector(self, visit: Callable[[Index, Var], None]) -> None:
        """Visit the first signal of each vector, and its rows."""
        group, tiles = self._schedule.group, self._across.tiles

        def vector(tile: Index, member: Index) -> None:
            work = self._routines.row(self._work, (member * self._schedule.rows).build())
            visit(self._start(tile, self._across.size), work)

        if group == 1:
            vector(self._number, Index())
            return
        first = self._number * group
        end = (first + group).at_most(tiles)
        nest.loop(first.build(), end.build(), (0, tiles), lambda tile: vector(tile, tile - first))

    def _each_point(self, count: int, visit: Callable[[Index, Index, Var], None]) -> None:
        def point(position: Index) -> None:
            size = self._across.size
            self._each_vector(lambda first, work: visit(self._spread(first, size), position, work))

        nest.repeat(count, point)

    def _index(self, signal: Index, position: Index) -> list[Index]:
        index = self._across.moved(self._corner, signal)
        index[self._transform.dimension] = position
        return index

    def _load(self, signal: Index, position: Index, slot: Index, work: Var) -> None:
        """Spare lanes repeat the last, since stale bytes could be subnormals, which are slow."""
        evaluator, index = Evaluator(self._frame.sources), self._index(signal, position)
        place = self._routines.row(work, (slot * self._algorithm.step).build())
        for part, x in enumerate([evaluator.read(x, index) for x in self._op.operands]):
            if x.lanes:
                x = x.shuffle([min(lane, x.lanes - 1) for lane in range(self._lanes)])
            native.store(native.splat(x, self._lanes), self._routines.row(place, part))

    def _store(self, signal: Index, position: Index, parts: Sequence[Var]) -> None:
        lanes, scale = range(signal.width or position.width or 1), self._algorithm.scale
        values = [shuffles.take(x if scale == 1 else x * scale, lanes) for x in parts]
        epilogue.store_at(self._frame, self._index(signal, position), values)

    def _load_point(self, signals: Index, position: Index, work: Var) -> None:
        self._load(signals, position, position, work)

    def _store_point(self, signals: Index, position: Index, work: Var) -> None:
        rows, parts = self._routines.rows(self._algorithm.rows), len(self._op.results)
        self._store(signals, position, self._routines.read(work, rows, position.build(), parts))

    def _load_rows(self, first: Index, work: Var) -> None:
        """Each square is transposed where it was loaded."""
        count, parts, lanes = self._transform.inputs, len(self._op.operands), self._lanes
        slots = np.arange(-(-count // lanes) * lanes).reshape(-1, lanes)
        read, written = (
            self._squares(x * self._algorithm.step, parts) for x in (slots, self._positions(count))
        )

        def chunk(start: Var, end: Var) -> None:
            def load(lane: Index, tile: Index) -> None:
                signal = first + lane.at_most(self._across.size - 1)
                position = self._spread(self._start(tile, count), count)
                self._load(signal, position, tile * lanes + lane, work)

            self._each_row(lanes, (start, end), count, load)
            tables = (self._from_tile(table, start, parts) for table in (read, written))
            self._routines.transpose(work, next(tables), work, next(tables), (end - start) * parts)

        self._each_chunk(count, chunk)

    def _store_rows(self, first: Index, work: Var) -> None:
        count, parts, lanes = self._transform.outputs, len(self._op.results), self._lanes
        routines, size = self._routines, self._schedule.chunk * parts * lanes
        staging, written = self._scratch("staging", size), routines.rows(np.arange(size))
        rows = self._algorithm.rows[self._positions(count).clip(max=count - 1)]
        read = self._squares(rows, parts)

        def chunk(start: Var, end: Var) -> None:
            def store(lane: Index, tile: Index) -> None:
                place = routines.row(
                    staging, (tile.build() - start) * (parts * lanes) + lane.build()
                )
                places = (routines.row(place, part * lanes) for part in range(parts))
                values = [native.load(at, routines.vector) for at in places]
                self._store(first + lane, self._spread(self._start(tile, count), count), values)

            table = self._from_tile(read, start, parts)
            routines.transpose(work, table, staging, written, (end - start) * parts)
            self._each_row(min(lanes, self._across.size), (start, end), count, store)

        self._each_chunk(count, chunk)

    def _positions(self, count: int) -> Array:
        """Those that each tile along a signal covers."""
        starts = np.arange(0, count, self._lanes).clip(max=max(0, count - self._lanes))
        positions: Array = np.add.outer(starts, np.arange(self._lanes))
        return positions

    def _squares(self, rows: Array, parts: int) -> Var:
        """A table of a square for each part of each tile, given the `rows` of the first part."""
        return self._routines.rows(np.stack([rows + part for part in range(parts)], 1))

    def _from_tile(self, table: Var, tile: Var, parts: int) -> Var:
        return native.offset(table, tile * (parts * self._lanes), native.int_type(32))

    def _each_chunk(self, count: int, visit: Callable[[Var, Var], None]) -> None:
        tiles, chunk = -(-count // self._lanes), self._schedule.chunk

        def run(number: Index) -> None:
            visit((number * chunk).build(), (number * chunk + chunk).at_most(tiles).build())

        nest.repeat(-(-tiles // chunk), run)

    def _each_row(
        self, lanes: int, tiles: tuple[Var, Var], count: int, visit: Callable[[Index, Index], None]
    ) -> None:
        def row(lane: Index) -> None:
            nest.loop(*tiles, (0, -(-count // self._lanes)), lambda tile: visit(lane, tile))

        nest.repeat(lanes, row)
