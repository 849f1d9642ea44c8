"""Proves that a block of keys adds nothing to a block of rows.

That is so if its values are finite, its scores are at most `MASKED`, and each row has a score of
at least `LIVE` elsewhere, so that every exponential is exactly zero. The last is known only after
all blocks.
"""

import math

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.attention.blocks import Keys, Reader, Rows, Task, span, vector_lanes
from hloom.lowering.schedule.attention import Skipping
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.evaluator import Evaluator

# Masks are -10,000 or less, and exp is zero below -746 even in f64.
MASKED = -5000
LIVE = -4000
# More than the roundings of any product can add.
_SLACK = 1.01


class Masking:
    """Build it once the queries are packed."""

    def __init__(self, task: Task, rows: Rows) -> None:
        self._task, self._rows = task, rows
        self._reach: Var | None = None
        if task.schedule.skipping is Skipping.BOUNDED:
            queries = task.flat("queries")
            largest = self._magnitude(lambda _, at: queries.load(at), 1, queries.size)
            self._reach = largest * (task.op.depth * _SLACK)

    def can_skip(self, keys: Keys) -> Var:
        op, count = self._task.op, self._task.schedule.keys
        return native.if_(
            self._is_masked(keys),
            lambda: [self._magnitude(keys.reader("values"), count, op.width) < math.inf],
            lambda: [native.const(0, native.int_type(1))],
            [native.int_type(1)],
        )[0]

    def _extremes(self, keys: Keys) -> list[Var]:
        """The products to try. An infinite bound becomes NaN, which any product then may be."""
        op = self._task.op
        if self._reach is None:
            return [self._task.splat(math.nan, None)]
        limit = self._reach * self._magnitude(
            keys.reader("keys"), self._task.schedule.keys, op.depth
        )
        limit += limit - limit
        return [limit, -limit]

    def _is_masked(self, keys: Keys) -> Var:
        """Stops at a row with a live score. Under a causal mask the last is the likeliest."""
        task, schedule, extremes = self._task, self._task.schedule, self._extremes(keys)

        def test(left: Var, _: Var) -> list[Var]:
            row = self._rows.index(Index.of(left - 1, 0, schedule.rows - 1))

            def visit(at: Index, is_live: Var) -> list[Var]:
                for product in extremes:
                    sources = {**task.frame.sources, task.op.products: lambda _, x=product: x}
                    score = Evaluator(sources).read(task.op.scores, [*row, keys.start + at])
                    is_live |= (~(score <= MASKED)).any()
                return [is_live]

            (is_live,) = self._along(schedule.keys, visit, native.const(0, native.int_type(1)))
            return [left - 1, ~is_live]

        start = [self._rows.end.build(), native.const(1, native.int_type(1))]
        return native.while_(lambda left, is_masked: (left > 0) & is_masked, test, start)[1]

    def _magnitude(self, read: Reader, count: int, features: int) -> Var:
        """The greatest absolute value. Compared as integers, NaN is greater than any other."""
        element, lanes = self._task.op.element, min(features, self._task.schedule.scan_lanes)

        def row(n: Index, top: Var) -> list[Var]:
            return self._along(features, lambda at, x: [x.max(abs(read(n, at)).to_bits())], top)

        (top,) = nest.repeat(count, row, [self._task.splat(0, lanes).to_bits()])
        if vector_lanes(lanes):
            top = native.build("llvm.intr.vector.reduce.smax", top.element, [top.value])
        return top.bitcast(element)

    def _along(self, size: int, visit: native.Body, carry: Var) -> list[Var]:
        """Visit vectors of one length. The last may overlap the one before."""
        lanes = min(size, self._task.schedule.scan_lanes)

        def step(n: Index, x: Var) -> nest.Carries | None:
            return visit(span((n * lanes).at_most(size - lanes), lanes), x)

        return nest.repeat(-(-size // lanes), step, [carry])
