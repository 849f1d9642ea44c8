"""The online softmax: a running maximum and sum for each row, which each block of keys updates."""

import math
from collections.abc import Callable
from enum import IntEnum

import numpy as np

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.attention.blocks import Keys, Task, span
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.lengths import ceiling
from hloom.lowering.vectorize.nest import Axis, Tile, bound


class State(IntEnum):
    """What is kept for each row."""

    PEAK = 0
    TOTAL = 1
    # By how much the last block shrank all that was summed before it.
    FACTOR = 2
    DIVISOR = 3


class Softmax:
    """A vector has the scores of some rows for one key, or of all rows for several keys."""

    def __init__(self, task: Task) -> None:
        self._task, self._schedule = task, task.schedule
        self._scores, self._sums, self._state = map(task.flat, ("scores", "sums", "softmax"))
        self._lanes = task.schedule.lanes
        self._stride = max(self._lanes, task.schedule.pitch)

    def read(self, state: State, rows: Index) -> Var:
        return self._state.load(rows + state * self._stride)

    def _write(self, state: State, rows: Index, x: Var) -> None:
        self._state.store(rows + state * self._stride, x)

    def _each_vector(self, visit: Callable[[Index], None], rows: Index | None = None) -> None:
        """Those that have any of the first `rows`, or else all."""
        count = ceiling(Index(self._stride) if rows is None else rows, self._lanes)
        nest.repeat(count, lambda n: visit(span(n * self._lanes, self._lanes)))

    def _steps(self, keys: Keys) -> Index:
        return ceiling(keys.end, self._stride // self._schedule.pitch)

    def start(self) -> None:
        """The least finite number, unlike -inf, can be subtracted from any score."""
        least = float(np.finfo(f"f{self._task.op.element_bytes}").min)
        self._each_vector(lambda at: self._write(State.PEAK, at, self._task.splat(least, None)))

    def restart(self) -> None:
        """Forget the sums. The maxima hold good."""
        self._each_vector(lambda at: self._write(State.TOTAL, at, self._task.splat(0, None)))
        if self._task.key_blocks > 1:
            self._task.clear("sums")

    def update(self, keys: Keys) -> None:
        """Turn a block's scores into exponentials, and bring the sums so far to their scale."""
        pitch, steps = self._schedule.pitch, self._steps(keys)
        for first, end in ((Index(), keys.first), (keys.end, steps * (self._stride // pitch))):
            if first != end:
                limits = 0, self._scores.size // pitch
                nest.loop(bound(first), bound(end), limits, self._leave_out)
        self._each_vector(lambda at: self._exponentiate(at, steps), keys.rows.end)
        if self._task.key_blocks > 1:
            nest.repeat(keys.rows.end, self._rescale)

    def _leave_out(self, key: Index) -> None:
        pitch = self._schedule.pitch
        self._scores.store(span(key * pitch, pitch), self._task.splat(-math.inf, None))

    def _exponentiate(self, at: Index, steps: Index) -> None:
        def place(step: Index) -> Index:
            return at + step * self._stride

        def greater(a: Var, b: Var) -> Var:
            # A NaN spoils the sum anyway, so only a maximum that is a result has to keep it.
            return a.apply("arith.maximumf", b) if self._task.op.has_statistics else a.max(b)

        before = self.read(State.PEAK, at)
        (peak,) = nest.repeat(
            steps, lambda n, top: [greater(self._scores.load(place(n)), top)], [before]
        )
        peak = self._across_keys(peak, greater)

        def step(n: Index, total: Var, last: Var) -> list[Var]:
            x = (self._scores.load(place(n)) - peak).apply("math.exp")
            self._scores.store(place(n), x)
            return [total + last, x]

        # The old maximum goes last, as one more score, so that exp is compiled once.
        self._scores.store(place(steps), before)
        total, factor = nest.repeat(steps + 1, step, [peak.like(0)] * 2)
        total = self.read(State.TOTAL, at) * factor + self._across_keys(total, Var.__add__)
        for state, x in ((State.PEAK, peak), (State.TOTAL, total), (State.FACTOR, factor)):
            self._write(state, at, x)

    def _across_keys(self, x: Var, combine: Callable[[Var, Var], Var]) -> Var:
        """Give each lane the combination of all lanes of its row."""
        distance = self._lanes // 2
        while distance >= self._schedule.pitch:
            x = combine(x, x.shuffle([lane ^ distance for lane in range(self._lanes)]))
            distance //= 2
        return x

    def _rescale(self, row: Index) -> None:
        factor, pitch = self.read(State.FACTOR, row), self._schedule.value_pitch

        def visit(tile: Tile) -> None:
            (at,) = tile.index([row * pitch])
            self._sums.store(at, self._sums.load(at) * native.splat(factor, at.width))

        nest.sweep([Axis([0], [pitch], min(pitch, self._schedule.scan_lanes))], visit)

    def finish(self) -> None:
        """Find each row's divisor, after the last block."""

        def visit(at: Index) -> None:
            total = self.read(State.TOTAL, at)
            if self._task.op.attributes.zeroes_empty_rows:
                total = native.select(total.eq(0), 1, total)
            self._write(State.DIVISOR, at, total)

        self._each_vector(visit)

    def normalize(self, keys: Keys) -> None:
        """Divide a block's exponentials by the divisors that an earlier pass found."""

        def visit(at: Index) -> None:
            divisor = self.read(State.DIVISOR, at)

            def step(n: Index) -> None:
                place = at + n * self._stride
                self._scores.store(place, self._scores.load(place) / divisor)

            nest.repeat(self._steps(keys), step)

        self._each_vector(visit)
