"""Builds one block of a product: its loops, the calls of the microkernel, and the epilogue."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from hloom.dialect import native
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index, linearize
from hloom.dialect.native import Var
from hloom.lowering import formulas, microkernels
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.contraction import operands, packing, prefetch
from hloom.lowering.kernels.contraction.place import Grid, Place
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.microkernels import Operand, RegisterTile
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Source


class ProductBlock:
    """The block of results numbered `number` in the grid. `left` has the left operand."""

    def __init__(
        self,
        frame: Frame,
        grid: Grid,
        left: Mapping[Value, Source],
        corner: Sequence[Index],
        number: Index,
    ) -> None:
        self._frame, self._grid, self._left = frame, grid, left
        self._plan = plan = grid.plan
        self._corner, self._number = corner, number
        self._depth_blocks = math.prod(plan.depth_grid)
        element = formulas.scalar_type(plan.kernel.accumulator)
        self._sums = frame.scratch("sums", Layout.of(element, plan.sums_shape))

    def build(self) -> None:
        nest.each(Index(), self._depth_blocks, self._grid.count_along, self._depth_block)

    def _depth_block(self, along: Index) -> None:
        plan, count, anchor = self._plan, self._depth_blocks, self._frame.fusion.anchor
        place = Place.of(self._grid, self._corner, self._number, along)
        if plan.packing is not None:
            packing.pack(self._frame, place, plan.packing)

        def rows(tile: Index) -> None:
            held = (tile - place.first_tile) * plan.tile.rows if count > 1 else Index()
            # A ragged tile repeats the last row.
            numbers = [
                (tile * plan.tile.rows + r).at_most(plan.rows.length - 1)
                for r in range(plan.tile.rows)
            ]
            points = [place.start(plan.rows, number) for number in numbers]
            left = [operands.address(self._left, anchor, plan.left, point) for point in points]

            def multiply(panel: Index) -> None:
                sums = self._sums.offset([held, (panel - place.first_panel) * plan.tile.columns])
                prefetch.around_tile(self._frame, place, tile, panel)
                if plan.packing is None and not plan.right_steps:
                    self._multiply_computed(place, along, panel, left, self._sums.address(sums))
                else:
                    self._multiply(place, along, tile, panel, left, self._sums.address(sums))

            nest.each(place.first_panel, plan.blocks.columns, self._grid.panels, multiply)
            if count == 1:
                self._epilogue(place, tile, held)
            else:
                is_last = along.build().eq(nest.bound(self._grid.count_along - 1))
                native.if_(is_last, lambda: self._epilogue(place, tile, held))

        nest.each(place.first_tile, plan.blocks.rows, self._grid.tiles, rows)

    def _multiply(
        self, place: Place, along: Index, tile: Index, panel: Index, rows: Sequence[Var], sums: Var
    ) -> None:
        """One tile, over the depth of a block."""
        plan, split = self._plan, self._plan.blocks.split
        right, right_steps = self._panel(place, panel)
        left_steps, counts = plan.left_steps[split:], place.counts()
        outer, inner = plan.blocks.order[:-2], plan.blocks.order[-2:][::-1]

        def call(position: Sequence[Index], number: Index) -> None:
            def operand(pointers: Sequence[Var], steps: Sequence[int]) -> Operand:
                offset = linearize(position, [steps[n] for n in outer]).build()
                moved = [native.offset(x, offset) for x in pointers] if outer else pointers
                return Operand(moved, *(steps[n] for n in inner))

            part = (tile - place.first_tile) * plan.calls + number
            left, panel_ = operand(rows, left_steps), operand([right], right_steps)
            steps, *runs = (counts[n].build() for n in inner)
            own = panel - place.first_panel
            ahead = prefetch.next_block(
                self._frame, self._grid, self._corner, self._number, along, own, part
            )

            def of_size(rows: int, columns: int) -> None:
                microkernels.multiply(
                    plan.kernel,
                    RegisterTile(rows, columns),
                    self._frame.target,
                    replace(left, pointers=left.pointers[:rows]),
                    panel_,
                    sums,
                    self._sums.strides[0] * plan.kernel.accumulator.bytes,
                    steps,
                    *runs,
                    accumulate=(along + number).build(),
                    prefetch=ahead,
                    inline=plan.inlines_microkernel,
                )

            def of_width(columns: int) -> None:
                whole, short = (
                    partial(of_size, n, columns) for n in (plan.tile.rows, plan.last_rows)
                )
                if plan.last_rows:
                    rest = plan.rows.length - tile * plan.tile.rows
                    native.if_(rest.build() <= plan.last_rows, short, whole)
                else:
                    whole()

            if plan.last_columns == plan.tile.columns or plan.column_tiles == 1:
                of_width(plan.last_columns)
            else:
                is_last = panel.build().eq(plan.column_tiles - 1)
                native.if_(
                    is_last,
                    lambda: of_width(plan.last_columns),
                    lambda: of_width(plan.tile.columns),
                )

        def loops(position: Sequence[Index], number: Index) -> None:
            if len(position) == len(outer):
                call(position, number)
                return
            n = outer[len(position)]
            size = plan.block_shape[n]
            nest.loop(
                0, counts[n].build(), (0, size), lambda i: loops([*position, i], number * size + i)
            )

        loops([], Index())

    def _multiply_computed(
        self, place: Place, along: Index, panel: Index, rows: Sequence[Var], sums: Var
    ) -> None:
        """The same, with the right operand computed in registers at each step."""
        plan, frame, counts = self._plan, self._frame, place.counts()
        split, width = plan.blocks.split, plan.tile.columns
        lanes = frame.target.lanes(plan.kernel.accumulator.bytes)

        def multiply(panel: Index, count: int) -> None:
            tile = replace(plan.tile, columns=count + -count % lanes)
            body = microkernels.OuterProduct(plan.kernel, tile, frame.target)
            columns = panel * width + Index(lanes=range(count))

            def loops(position: Sequence[Index], *totals: Var) -> Sequence[Var]:
                if (n := len(position)) < len(counts):
                    limits = (0, plan.block_shape[n])
                    return nest.loop(
                        0,
                        counts[n].build(),
                        limits,
                        lambda i, *x: loops([*position, i], *x),
                        totals,
                    )
                at = [place.first_step + position[0], *position[1:], columns]
                x = packing.right_lanes(
                    frame, place, [*plan.depth[split:], plan.columns], at, count
                )
                right = shuffles.split(shuffles.padded(x, count, tile.columns), lanes)
                offset = linearize(position, plan.left_steps[split:]).build()
                return body.step(body.load_rows(rows, offset), right, totals)

            row_bytes = self._sums.strides[0] * plan.kernel.accumulator.bytes
            body.store(loops([], *body.zeros()), sums, row_bytes, along.build().ne(0))

        whole, rest = divmod(plan.columns.size, width)
        if whole and rest:
            native.if_(
                panel.build() < whole,
                lambda: multiply(panel.at_most(whole - 1), width),
                lambda: multiply(Index(whole), rest),
            )
        else:
            multiply(panel, rest or width)

    def _panel(self, place: Place, panel: Index) -> tuple[Var, Sequence[int]]:
        """Where a panel starts, and how many bytes it moves along each depth loop of the block."""
        plan, frame = self._plan, self._frame
        if plan.packing is None:
            point = place.start(plan.columns, panel * plan.tile.columns)
            start = operands.address(frame.sources, frame.fusion.anchor, 1 - plan.left, point)
            return start, plan.right_steps[plan.blocks.split :]
        buffer = packing.panels(frame, plan)
        step = plan.tile.columns * plan.kernel.right.bytes * plan.kernel.depth_unit
        start = buffer.address((panel - place.first_panel) * buffer.strides[0])
        return start, [stride * step for stride in plan.step_strides]

    def _epilogue(self, place: Place, tile: Index, held: Index) -> None:
        plan = self._plan
        first_row, first_column = tile * plan.tile.rows, place.first_panel * plan.tile.columns
        columns = place.columns(plan.epilogue_lanes)

        def row(number: Index) -> None:
            corner = plan.rows.moved(place.corner, number)

            def visit(at: nest.Tile) -> None:
                (column,) = at.positions([columns])
                x = self._sums.read([number - first_row + held, column - first_column])
                epilogue.store_results(self._frame, at.index(corner), [x])

            nest.sweep([columns], visit)

        nest.each(first_row, plan.tile.rows, plan.rows.length, row)
