"""The attention kind. Each block of rows makes the quickest pass over the keys that is exact."""

import math
from enum import IntEnum

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.attention import masking
from hloom.lowering.kernels.attention.blocks import Keys, Rows, Task
from hloom.lowering.kernels.attention.masking import Masking
from hloom.lowering.kernels.attention.products import Products, Streamed, Tiled
from hloom.lowering.kernels.attention.softmax import Softmax, State
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.kernels.loop import store
from hloom.lowering.schedule.attention import Skipping, StreamedAttention, TiledAttention
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.lengths import ceiling, product
from hloom.lowering.vectorize.nest import Axis, Tile, bound


class Pass(IntEnum):
    # Leaves out masked blocks. That is wrong for a row that turns out to be masked throughout.
    SKIPPING = 0
    # Sums the values with weights that later blocks scale down. Whether an infinite value meets
    # a weight of zero, and whether a sum overflows, may then differ from the plain formula.
    ONLINE = 1
    # Knows each row's maximum and sum, and so has the weights of the plain formula.
    PLAIN = 2
    DONE = 3


@emit.register
def _tiled(schedule: TiledAttention, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        task = Task(frame, schedule)
        _items(task, Tiled(task, schedule))


@emit.register
def _streamed(schedule: StreamedAttention, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        task = Task(frame, schedule)
        _items(task, Streamed(task, schedule))


def _items(task: Task, products: Products) -> None:
    count, softmax = product([*task.batch, *task.row_blocks]), Softmax(task)
    first, end = task.frame.share(count)

    def visit(item: Index) -> None:
        rows = Rows(task, item)
        _Item(task, products, softmax, rows, rows.is_new_batch | item.build().eq(first)).build()

    nest.loop(first, end, (0, count.bounds[1]), visit)


class _Item:
    def __init__(
        self, task: Task, products: Products, softmax: Softmax, rows: Rows, is_new: Var
    ) -> None:
        self._task, self._products, self._softmax, self._rows = task, products, softmax, rows
        self._is_new = is_new
        products.pack_queries(rows)
        softmax.start()
        self._masking = None if task.schedule.skipping is Skipping.NEVER else Masking(task, rows)

    def build(self) -> None:
        first = native.const(Pass.ONLINE if self._masking is None else Pass.SKIPPING, native.i64())
        native.while_(lambda kind: kind < Pass.DONE, self._pass, [first])

    def _pass(self, kind: Var) -> list[Var]:
        """Store the rows, and return the pass that has to follow."""
        self._softmax.restart()
        no = native.const(0, native.int_type(1))
        blocks = ceiling(self._task.length, self._task.schedule.keys)
        (has_skipped,) = nest.repeat(blocks, lambda n, so: [so | self._block(kind, n)], [no])
        self._softmax.finish()

        def row(n: Index, is_low: Var, is_doubtful: Var) -> list[Var]:
            peak = self._softmax.read(State.PEAK, n)
            return [is_low | (peak < masking.LIVE), is_doubtful | self._store(kind, n)]

        first, end = bound(self._rows.first), bound(self._rows.end)
        limits = 0, self._task.schedule.rows
        is_low, is_doubtful = nest.loop(first, end, limits, row, [no, no])
        following = native.select(
            is_doubtful & (kind < Pass.PLAIN), kind.like(Pass.PLAIN), Pass.DONE
        )
        return [native.select(has_skipped & is_low, Pass.ONLINE, following)]

    def _block(self, kind: Var, number: Index) -> Var:
        """Returns whether the block was skipped."""
        keys, test = Keys(self._task, self._rows, number), self._masking
        if keys.packed and self._task.schedule.held == self._task.key_blocks:
            native.if_(self._is_new, keys.pack)
        else:
            keys.pack()
        no = native.const(0, native.int_type(1))
        if test is None:
            self._attend(kind, keys)
            return no
        may_skip = kind.eq(Pass.SKIPPING) & keys.end.build().eq(self._task.schedule.keys)
        (is_skipped,) = native.if_(may_skip, lambda: [test.can_skip(keys)], lambda: [no], [no.type])
        native.if_(~is_skipped, lambda: self._attend(kind, keys))
        return is_skipped

    def _attend(self, kind: Var, keys: Keys) -> None:
        op, schedule = self._task.op, self._task.schedule
        self._products.score(keys)
        keys.apply(op.products, op.scores, schedule.score_loops)
        self._softmax.update(keys)

        def weigh() -> None:
            keys.apply(op.probabilities, op.weights, schedule.weight_loops)

        def as_written() -> None:
            if not op.attributes.divides_result:
                self._softmax.normalize(keys)
            if not op.attributes.filters_weights:
                weigh()

        native.if_(kind.eq(Pass.PLAIN), as_written)
        if op.attributes.filters_weights:
            weigh()
        self._products.mix(keys)

    def _store(self, kind: Var, row: Index) -> Var:
        """Returns whether the row's result is not finite, and the plain formula might differ."""
        task, op, schedule = self._task, self._task.op, self._task.schedule
        index, sums = self._rows.index(row), task.flat("sums")
        scale = 1 / self._softmax.read(State.DIVISOR, row)
        if not op.attributes.divides_result:
            scale = native.select(kind.eq(Pass.PLAIN), 1, scale)

        def visit(tile: Tile, is_doubtful: Var) -> list[Var]:
            (at,) = tile.index([Index()])
            x = sums.load(row * schedule.value_pitch + at) * native.splat(scale, at.width)
            self._store_result(0, [*(index[d] for d in op.attributes.permutation), at], x)
            return [is_doubtful | (x - x).is_nan().any()]

        no = native.const(0, native.int_type(1))
        (is_doubtful,) = nest.sweep([Axis([0], [op.width], schedule.store_lanes)], visit, [no])
        peak, total = (self._softmax.read(state, row) for state in (State.PEAK, State.TOTAL))
        if op.has_statistics:
            self._store_result(1, index, native.select(total.eq(0), -math.inf, peak))
            of_empty = 0 if op.attributes.zeroes_empty_rows else math.nan
            self._store_result(2, index, native.select(total.eq(0), of_empty, total))
        # A sum of zero or NaN decides the result alone, unless a filter removes the weights.
        return is_doubtful if op.attributes.filters_weights else is_doubtful & (total > 0)

    def _store_result(self, number: int, index: list[Index], x: Var) -> None:
        frame = self._task.frame
        if not self._task.op.has_statistics:
            epilogue.store_at(frame, index, [x])
            return
        sources = {**frame.sources, frame.fusion.anchor.results[number]: lambda _: x}
        store([frame.fusion.roots[number]], [frame.outputs[number]], sources, index)
