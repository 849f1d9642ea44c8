"""Builds one block of dot products. Weights are dequantised in registers, as they are read."""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, linearize, row_major
from hloom.dialect.native import Var
from hloom.lowering import formulas, microkernels
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.contraction import operands
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.schedule.contraction.records import Dots
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Evaluator


class DotsBlock:
    """The results at `place`: a position along each outer loop, then a block of columns."""

    def __init__(
        self, frame: Frame, plan: Dots, corner: Sequence[Index], place: Sequence[Index]
    ) -> None:
        self._frame, self._plan, self._kernel = frame, plan, microkernels.named(plan.microkernel)
        *outer, block = place
        for axis, position in zip(plan.outer, outer, strict=True):
            corner = axis.moved(corner, position)
        self._corner, self._first = corner, block * plan.block
        self._lanes = frame.target.lanes(self._kernel.accumulator.bytes)
        self._accumulators = microkernels.Accumulators(
            self._kernel, plan.rows.tile, plan.columns.tile, self._lanes
        )
        self._pass = microkernels.Accumulators(
            self._kernel, plan.rows.tile, plan.together, self._lanes
        )
        element, margin = formulas.scalar_type(self._kernel.accumulator), plan.group
        layout = Layout.of(element, plan.sums_shape, [Index(), self._first - margin])
        self._sums = frame.scratch("sums", layout)

    def build(self) -> None:
        plan, rows, columns = self._plan, self._plan.rows, self._plan.columns

        def tiles(number: Index) -> None:
            nest.each(Index(), rows.tiles, rows.count, lambda n: self._multiply(n, number))

        nest.each(self._first // columns.tile, plan.block // columns.tile, plan.column_tiles, tiles)
        nest.each(Index(), rows.size, rows.length, self._epilogue)

    def _column(self, tile: Index) -> Index:
        """A tile's first. A last group that is ragged moves back, and computes some again."""
        plan = self._plan
        start = (tile // plan.spread * plan.group).at_most(plan.columns.size - plan.group)
        return start + tile % plan.spread

    def _multiply(self, number: Index, across: Index) -> None:
        plan, width, column = self._plan, self._plan.columns.tile, self._column(across)
        height, last = plan.rows.tile, plan.rows.length - 1
        if last.is_constant:
            top = (number * height).at_most(last + 1 - height)
            numbers = [top + n for n in range(height)]
        else:
            # There may be no room to move back, so a ragged tile repeats the last row.
            numbers = [(number * height + n).at_most(last) for n in range(height)]
        rows = [plan.rows.moved(self._corner, row) for row in numbers]
        columns = [plan.columns.moved(self._corner, column + n * plan.spread) for n in range(width)]
        elements = self._lanes * self._kernel.depth_unit

        ahead = self._ahead(across, number)

        def step(tile: nest.Tile, *totals: Var) -> Sequence[Var]:
            evaluator, sums = Evaluator(self._frame.sources), list(totals)
            parts = [
                replace(
                    tile,
                    starts=(*tile.starts[:-1], tile.starts[-1] + first),
                    extents=(*tile.extents[:-1], min(elements, tile.extents[-1] - first)),
                )
                for first in range(0, tile.extents[-1], elements)
            ]
            for n in range(0, width, plan.together):
                picked = [i for i in range(len(sums)) if n <= i % width < n + plan.together]
                own = [sums[i] for i in picked]
                for part in parts:
                    chosen = columns[n : n + plan.together]
                    right = [self._read(evaluator, 1 - plan.left, part, at) for at in chosen]
                    left = (self._read(evaluator, plan.left, part, at) for at in rows)
                    own = self._pass.step(left, right, own)
                for i, total in zip(picked, own, strict=True):
                    sums[i] = total
            if ahead is not None:
                self._prefetch(tile, ahead)
            return sums

        totals = self._accumulators.without_bias(
            nest.sweep(plan.depth, step, self._accumulators.zeros())
        )
        for n, row in enumerate(numbers):
            index = [row, column + Index(lanes=range(0, plan.group, plan.spread))]
            self._sums.write(index, shuffles.lane_sums(totals[n * width : (n + 1) * width]))

    def _read(self, evaluator: Evaluator, n: int, tile: nest.Tile, origin: Sequence[Index]) -> Var:
        """A whole vector of operand `n`, with zeros past the end of the depth."""
        kernel, anchor = self._kernel, self._frame.fusion.anchor
        dtype = kernel.left if n == self._plan.left else kernel.right
        x = operands.read(evaluator, anchor, n, tile.index(origin), dtype)
        x = shuffles.padded(x, tile.lanes, self._lanes * kernel.depth_unit)
        return operands.in_units(x, kernel.lane_type(dtype), self._lanes)

    def _ahead(self, across: Index, number: Index) -> Var | None:
        """Each tile of rows fetches its share of the columns to come, which starts here."""
        plan, frame = self._plan, self._frame
        if (ahead := plan.prefetch) is None:
            return None
        first = self._column((across + ahead.distance).at_most(plan.column_tiles - 1))
        first += (number * ahead.columns).at_most(plan.columns.tile - 1) * plan.spread
        point = plan.columns.moved(self._corner, first)
        return operands.main_address(frame.sources, frame.fusion.anchor, 1 - plan.left, point)

    def _prefetch(self, tile: nest.Tile, start: Var) -> None:
        plan, line = self._plan, self._frame.target.machine.line_bytes
        assert plan.prefetch is not None
        position = linearize(tile.starts, row_major([axis.size for axis in plan.depth]))
        start = native.offset(start, (position * plan.prefetch.bits // 8).build())
        stride = plan.spread * plan.prefetch.stride
        for n in range(plan.prefetch.columns):
            for at in range(0, tile.lanes * plan.prefetch.bits // 8, line):
                native.prefetch(native.offset(start, n * stride + at))

    def _epilogue(self, row: Index) -> None:
        plan = self._plan
        corner = plan.rows.moved(self._corner, row)
        columns = plan.columns.part(plan.epilogue_lanes, self._first, plan.block)

        def visit(at: nest.Tile) -> None:
            x = self._sums.read([row, *at.positions([columns])])
            epilogue.store_results(self._frame, at.index(corner), [x])

        nest.sweep([columns], visit)
