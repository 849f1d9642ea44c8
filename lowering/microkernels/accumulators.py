"""The sums of a register tile, and one step of a microkernel on them."""

from collections.abc import Iterable, Sequence

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering import formulas
from hloom.lowering.microkernels.table import Microkernel
from hloom.lowering.microkernels.tiles import RegisterTile

_TOP_BITS = 0x80808080


class Accumulators:
    """`rows` of `vectors` each, row by row. A biased microkernel's extra row comes last."""

    def __init__(self, kernel: Microkernel, rows: int, vectors: int, lanes: int) -> None:
        self._kernel, self._lanes = kernel, lanes
        self._rows, self._vectors = rows, vectors
        self._element = formulas.scalar_type(kernel.accumulator)

    def zeros(self) -> list[Var]:
        zero = native.const(0, native.vector_of(self._element, self._lanes))
        return [zero] * ((self._rows + self._kernel.is_biased) * self._vectors)

    def step(self, left: Iterable[Var], right: Sequence[Var], totals: Sequence[Var]) -> list[Var]:
        """Add each product. `left` is taken a row at a time, so that it needs just one register."""
        kernel = self._kernel
        results: list[Var] = []

        def add(x: Var) -> None:
            for y in right:
                results.append(kernel.multiply_add(x, y, totals[len(results)]))

        for x in left:
            add(x ^ _TOP_BITS if kernel.is_biased else x)
        if kernel.is_biased:
            add(right[0].like(_TOP_BITS))
        return results

    def without_bias(self, totals: Sequence[Var]) -> list[Var]:
        if not self._kernel.is_biased:
            return list(totals)
        count = self._vectors
        return [x - totals[n % count - count] for n, x in enumerate(totals[:-count])]


class OuterProduct(Accumulators):
    """Lanes run along the columns, and each row gives one element for all of them."""

    def __init__(self, kernel: Microkernel, tile: RegisterTile, target: Target) -> None:
        lanes = min(tile.columns, target.lanes(kernel.accumulator.bytes))
        self._starts = [min(at, tile.columns - lanes) for at in range(0, tile.columns, lanes)]
        super().__init__(kernel, tile.rows, len(self._starts), lanes)

    def load_panel(self, panel: Var) -> list[Var]:
        kernel = self._kernel
        lane = kernel.lane_type(kernel.right)
        vector = native.vector_of(lane, self._lanes)
        right = [native.load(native.offset(panel, at, lane), vector) for at in self._starts]
        if kernel.widens:
            return [formulas.convert(y, kernel.right, kernel.accumulator) for y in right]
        return right

    def load_rows(self, rows: Sequence[Var], offset: Var) -> Iterable[Var]:
        lane = self._kernel.lane_type(self._kernel.left)
        for row in rows:
            yield native.splat(native.load(native.offset(row, offset), lane), self._lanes)

    def store(self, totals: Sequence[Var], sums: Var, row_bytes: Var | int, add: Var) -> None:
        """Write the tile at `sums`, or `add` it to what is there."""
        rows = [native.offset(sums, row_bytes * r) for r in range(self._rows)]
        places = [native.offset(row, at, self._element) for row in rows for at in self._starts]
        own = self.without_bias(totals)

        def added() -> list[Var]:
            return [x + native.load(at, x.type) for x, at in zip(own, places, strict=True)]

        results = native.if_(add, added, lambda: own, [x.type for x in own])
        for x, at in zip(results, places, strict=True):
            native.store(x, at)
