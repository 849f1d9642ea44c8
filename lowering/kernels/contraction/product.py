"""Builds one block of a matrix product: the loops, the microkernel and the epilogue."""

import math
from collections.abc import Callable, Sequence

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels import anchored
from hloom.lowering.kernels.contraction.panels import PANELS, Lines, Place
from hloom.lowering.kernels.contraction.plan import Plan
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.kernels.multiply_add import multiply_add
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis, Tile

# The fewest steps between prefetches.
_MIN_RUN = 64


class Product:
    """The block of results numbered `number` in the plan's grid."""

    def __init__(self, frame: Frame, plan: Plan, corner: Sequence[Index], number: Index) -> None:
        self._frame = frame
        self._plan = plan
        self._corner = corner
        self._number = number
        self._generic = frame.fusion.anchor
        self._element = self._generic.results[0].type.element_type
        self._panels = PANELS[plan.access](frame, plan)
        tile, self._depth_blocks = plan.tile, math.prod(plan.depth_grid)
        # Sums wait here for the next depth block; with just one, only for the epilogue.
        held = plan.row_block if self._depth_blocks > 1 else 1
        self._sums = frame.allocate(
            self._element, [held * tile.rows, plan.column_block * tile.columns]
        )

    def build(self) -> None:
        nest.repeat(self._depth_blocks, self._depth_block)

    def _depth_block(self, number: Index) -> None:
        plan, count = self._plan, self._depth_blocks
        place = Place.of(plan, self._corner, self._number, number)
        blocks = math.prod(plan.grid) * count
        following = (self._number * count + number + 1).at_most(blocks - 1)
        ahead = Place.of(plan, self._corner, following // count, following % count)
        self._panels.prepare(place)

        def rows(tile: Index) -> None:
            part = tile - place.first_tile
            held = part * plan.tile.rows if count > 1 else Index()

            def multiply(panel: Index) -> None:
                lines = self._panels.lines(ahead, panel - place.first_panel) if blocks > 1 else None
                self._microkernel(place, tile, panel, held, number, lines)

            panels = _range(place.first_panel, plan.column_block, plan.column_tiles)
            nest.loop(*panels, (0, plan.column_tiles), multiply)
            if count == 1:
                self._epilogue(place, tile, held)
            else:
                native.if_(number.build().eq(count - 1), lambda: self._epilogue(place, tile, held))

        tiles = _range(place.first_tile, plan.row_block, plan.row_tiles)
        nest.loop(*tiles, (0, plan.row_tiles), rows)

    def _microkernel(
        self,
        place: Place,
        row_tile: Index,
        panel: Index,
        held: Index,
        depth_block: Index,
        lines: Lines | None,
    ) -> None:
        plan, frame, tile = self._plan, self._frame, self._plan.tile
        # A ragged tile repeats the last row.
        numbers = [(row_tile * tile.rows + r).at_most(plan.rows.size - 1) for r in range(tile.rows)]
        rows = [plan.rows.moved(place.corner, number) for number in numbers]
        vectors = [Index(v * tile.lanes, lanes=range(tile.lanes)) for v in range(tile.vectors)]
        depth = place.depth(plan)
        nested = [depth[n] for n in plan.block_order]

        def step(at: Tile, *sums: Var) -> list[Var]:
            evaluator, right = Evaluator(frame.sources), self._panels.read(place, panel, depth, at)
            results: list[Var] = []
            for row in rows:
                x = evaluator.read_operand(self._generic, plan.left, at.index(row))
                x = native.splat(x, right[0].lanes)
                for y in right:
                    total = sums[len(results)]
                    results.append(multiply_add(self._generic, x, y, total, frame.target))
            return results

        zero = native.splat(native.const(0, self._element), vectors[0].width)
        sums = [zero] * (tile.rows * tile.vectors)
        if lines is None:
            sums = nest.sweep(nested, step, sums)
        else:
            sums = self._sweep_and_prefetch(nested, step, sums, lines, row_tile - place.first_tile)
        column = (panel - place.first_panel) * tile.columns
        places = [[held + r, column + v] for r in range(tile.rows) for v in vectors]
        if self._depth_blocks > 1:
            fresh = sums
            sums = native.if_(
                depth_block.build().eq(0),
                lambda: fresh,
                lambda: [x + self._sums.read(at) for x, at in zip(fresh, places, strict=True)],
                [x.type for x in fresh],
            )
        for at, x in zip(places, sums, strict=True):
            self._sums.write(at, x)

    def _sweep_and_prefetch(
        self,
        axes: Sequence[Axis],
        step: Callable[..., list[Var]],
        sums: Sequence[Var],
        lines: Lines,
        part: Index,
    ) -> list[Var]:
        """Fetch a row tile's share of the next block, bit by bit: the CPU drops most of a burst."""
        plan, (*outer, inner) = self._plan, axes
        share, extent = -(-lines.count // plan.row_block), plan.block_shape[plan.block_order[-1]]
        length = max(_MIN_RUN, plan.block_steps // share)
        # Runs of one length need no bound that is computed at run time.
        whole = math.gcd(extent, inner.size)
        length = next((n for n in range(length, 2 * length) if whole % n == 0), length)
        each = -(-share // (plan.block_steps // extent * -(-extent // length)))
        first, end = inner.bounds(0, inner.size)

        def runs(at: Tile, *carried: Var) -> list[Var]:
            def run(start: Var, number: Var, *sums: Var) -> list[Var]:
                native.for_(0, each, 1, lambda n: lines.prefetch(number + n))
                count = length if whole % length == 0 else (end - start).min(length)

                def visit(i: Var, *sums: Var) -> list[Var]:
                    return step(
                        at.extended(inner, Index.of(start + i, 0, inner.size - 1), 1), *sums
                    )

                return [number + each, *native.for_(0, count, 1, visit, sums)]

            return native.for_(first, end, length, run, carried)

        return nest.sweep(outer, runs, [part.build() * share, *sums])[1:]

    def _epilogue(self, place: Place, row_tile: Index, held: Index) -> None:
        plan = self._plan
        first_row, first_column = row_tile * plan.tile.rows, place.first_panel * plan.tile.columns
        width = plan.tile.columns if plan.tile.vectors <= 3 else plan.tile.columns // 2
        axes = [plan.rows.part(1, first_row, plan.tile.rows), place.columns(plan, width)]

        def visit(tile: Tile) -> None:
            row, column = tile.positions(axes)
            at = [row - first_row + held, self._panels.slot(column) - first_column]
            anchored.store_results(self._frame, tile.index(place.corner), [self._sums.read(at)])

        nest.sweep(axes, visit)


def _range(first: Index, count: int, end: int) -> tuple[nest.Bound, nest.Bound]:
    if first.is_constant:
        return first.constant, min(first.constant + count, end)
    start = first.build()
    return start, start + count if first.bounds[1] + count <= end else (start + count).min(end)
