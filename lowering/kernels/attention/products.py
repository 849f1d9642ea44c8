"""The two products of a block: with microkernels, or streamed for a few rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering import microkernels
from hloom.lowering.kernels.attention.blocks import Keys, Rows, Task, span
from hloom.lowering.kernels.loop import materialize
from hloom.lowering.microkernels import Accumulators, Operand
from hloom.lowering.schedule.attention import StreamedAttention, TiledAttention
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.lengths import ceiling
from hloom.lowering.vectorize.nest import Axis, Tile, bound


class Products(ABC):
    def __init__(self, task: Task, query_strides: tuple[int, int]) -> None:
        self._task, self._op, self._query_strides = task, task.op, query_strides
        self._kernel = microkernels.named(f"f{8 * task.op.element_bytes}")
        self._queries, self._scores, self._sums = map(task.flat, ("queries", "scores", "sums"))

    def pack_queries(self, rows: Rows) -> None:
        frame, schedule, corner = self._task.frame, self._task.schedule, [*rows.corner, Index()]
        layout = self._op.row_block(schedule.box, self._query_strides, self._queries.size, corner)
        packed = frame.scratch("queries", layout)
        if not rows.end.is_constant:
            native.if_(rows.end.build() < schedule.rows, lambda: self._task.clear("queries"))
        axes = nest.sized(schedule.query_loops, [*rows.lengths, Index(1)])
        materialize([self._op.queries], [packed], frame.sources, axes, corner)

    @abstractmethod
    def score(self, keys: Keys) -> None:
        """Store the product of each key and each query in the scores."""

    @abstractmethod
    def mix(self, keys: Keys) -> None:
        """Weigh the values by the scores. If there are several blocks, add to the sums."""


class Tiled(Products):
    def __init__(self, task: Task, schedule: TiledAttention) -> None:
        super().__init__(task, (1, schedule.pitch))
        self._schedule = schedule
        # Idle lanes must not hold subnormals, which are slow, nor seem to widen a range.
        if schedule.rows < schedule.pitch:
            task.clear("queries")
        if task.op.width < schedule.value_pitch:
            task.clear("values")

    def score(self, keys: Keys) -> None:
        op, schedule, tile = self._op, self._schedule, self._schedule.score_tile
        pitch, size = schedule.pitch, op.element_bytes

        def multiply(column: Index, first: Index) -> None:
            numbers = [(first + n).at_most(keys.end - 1) for n in range(tile.rows)]
            left = Operand([keys.packed["keys"].address(n * op.depth) for n in numbers], size)
            right = Operand([self._queries.address(column)], pitch * size)
            sums, target = self._scores.address(first * pitch + column), self._task.frame.target
            microkernels.multiply(
                self._kernel, tile, target, left, right, sums, pitch * size, op.depth
            )

        _each_tile(keys.end, keys.rows.end, tile, multiply)

    def mix(self, keys: Keys) -> None:
        op, schedule, tile = self._op, self._schedule, self._schedule.value_tile
        pitch, size = schedule.value_pitch, op.element_bytes

        def multiply(column: Index, first: Index) -> None:
            numbers = [(first + n).at_most(schedule.rows - 1) for n in range(tile.rows)]
            weights = [self._scores.address(keys.first * schedule.pitch + n) for n in numbers]
            values = keys.packed["values"].address(keys.first * pitch + column)
            microkernels.multiply(
                self._kernel,
                tile,
                self._task.frame.target,
                Operand(weights, schedule.pitch * size),
                Operand([values], pitch * size),
                self._sums.address(first * pitch + column),
                pitch * size,
                bound(keys.end - keys.first),
                accumulate=self._task.key_blocks > 1,
            )

        _each_tile(keys.rows.end, Index(pitch), tile, multiply)


def _each_tile(
    rows: Index,
    columns: Index,
    tile: microkernels.RegisterTile,
    visit: Callable[[Index, Index], None],
) -> None:
    def panel(p: Index) -> None:
        nest.repeat(ceiling(rows, tile.rows), lambda r: visit(p * tile.columns, r * tile.rows))

    nest.repeat(ceiling(columns, tile.columns), panel)


class Streamed(Products):
    def __init__(self, task: Task, schedule: StreamedAttention) -> None:
        super().__init__(task, (task.op.depth, 1))
        self._schedule = schedule

    def score(self, keys: Keys) -> None:
        op, schedule, read = self._op, self._schedule, keys.reader("keys")
        lanes, rows, together = schedule.depth_lanes, schedule.rows, schedule.together
        zero, tile = self._task.splat(0, lanes), Accumulators(self._kernel, together, rows, lanes)

        def group(number: Index) -> None:
            numbers = [(number * together + n).at_most(keys.end - 1) for n in range(together)]

            def step(at: Tile, *sums: Var) -> list[Var]:
                (d,) = at.index([Index()])
                queries = [_padded(self._queries.load(d + r * op.depth), zero) for r in range(rows)]
                return tile.step((_padded(read(n, d), zero) for n in numbers), queries, sums)

            sums = nest.sweep([Axis([0], [op.depth], lanes)], step, [zero] * (together * rows))
            slots = [
                sums[n * rows + r] if r < rows else zero
                for n in range(together)
                for r in range(schedule.pitch)
            ]
            self._scores.store(span(number * len(slots), len(slots)), shuffles.lane_sums(slots))

        nest.repeat(ceiling(keys.end, together), group)

    def mix(self, keys: Keys) -> None:
        op, schedule, read = self._op, self._schedule, keys.reader("values")

        def strip(at: Tile) -> None:
            (features,) = at.index([Index()])
            tile = Accumulators(self._kernel, schedule.rows, 1, at.lanes)

            def step(key: Index, *sums: Var) -> list[Var]:
                value = read(key, features)
                weights = (self._scores.load(key * schedule.pitch + r) for r in range(len(sums)))
                return tile.step((native.splat(x, value.lanes) for x in weights), [value], sums)

            zeros = [self._task.splat(0, at.lanes)] * schedule.rows
            sums = nest.loop(bound(keys.first), bound(keys.end), (0, schedule.keys), step, zeros)
            for row, total in enumerate(sums):
                place = features + row * op.width
                is_added = self._task.key_blocks > 1
                self._sums.store(place, total + self._sums.load(place) if is_added else total)

        nest.sweep([Axis([0], [op.width], schedule.value_lanes)], strip)


def _padded(x: Var, like: Var) -> Var:
    return x if x.lanes == like.lanes else shuffles.padded(x, x.lanes or 1, like.lanes or 1)
