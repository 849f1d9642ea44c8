"""Builds one block of a matrix product: packing, the microkernel and the epilogue."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.lowering.kernels import anchored
from hloom.lowering.kernels.contraction.plan import Plan
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.kernels.reduction.reducer import multiply_add
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.index import Index, delinearize, linearize, row_major
from hloom.lowering.vectorize.nest import Axis, Tile

# A depth axis this short is unrolled, which turns its part of each address into a constant.
_UNROLLED_STEPS = 9


class Product:
    """The block of results numbered `number` in the plan's grid."""

    def __init__(self, frame: Frame, plan: Plan, corner: Sequence[Index], number: Index) -> None:
        self._frame = frame
        self._plan = plan
        self._generic = frame.fusion.anchor
        self._element = self._generic.results[0].type.element_type
        *outer, column_block, row_block = delinearize(number, plan.grid)
        self._corner = list(corner)
        for axis, position in zip(plan.outer, outer, strict=True):
            self._corner = _moved(self._corner, axis, position)
        self._first_panel = column_block * plan.column_block
        self._first_tile = row_block * plan.row_block
        tile, self._depth_blocks = plan.tile, math.prod(plan.depth_grid)
        self._packed = frame.allocate(
            self._element, [plan.column_block, plan.block_steps, tile.columns]
        )
        # Sums wait here for the next depth block; with just one, only for the epilogue.
        held = plan.row_block if self._depth_blocks > 1 else 1
        self._sums = frame.allocate(
            self._element, [held * tile.rows, plan.column_block * tile.columns]
        )

    def build(self) -> None:
        nest.repeat(self._depth_blocks, self._depth_block)

    def _depth_block(self, number: Index) -> None:
        plan = self._plan
        *steps, block = delinearize(number, plan.depth_grid)
        corner = self._corner
        for axis, step in zip(plan.depth, steps, strict=False):
            corner = _moved(corner, axis, step)
        first_step = block * plan.depth_block
        self._pack(corner, first_step)

        def rows(tile: Index) -> None:
            held = (tile - self._first_tile) * plan.tile.rows if self._depth_blocks > 1 else Index()
            panels = self._range(self._first_panel, plan.column_block, plan.column_tiles)
            nest.loop(
                *panels,
                (0, plan.column_tiles),
                lambda panel: self._microkernel(corner, first_step, tile, panel, held, number),
            )
            if self._depth_blocks == 1:
                self._epilogue(tile, held)
            else:
                is_last = number.build().eq(self._depth_blocks - 1)
                native.if_(is_last, lambda: self._epilogue(tile, held))

        tiles = self._range(self._first_tile, plan.row_block, plan.row_tiles)
        nest.loop(*tiles, (0, plan.row_tiles), rows)

    @staticmethod
    def _range(first: Index, count: int, end: int) -> tuple[nest.Bound, nest.Bound]:
        if first.is_constant:
            return first.constant, min(first.constant + count, end)
        start = first.build()
        return start, start + count if first.bounds[1] + count <= end else (start + count).min(end)

    def _part(self, axis: Axis, tile: int, first: Index, count: int) -> Axis:
        """`count` elements of `axis` from `first`, both multiples of `tile`."""
        part = replace(axis, tile=tile, cuts=set())
        if first.is_constant and count >= axis.size:
            return part
        start = (first // tile).build()
        return replace(part, share=(start, start + count // tile), span=count // tile)

    def _columns(self, tile: int) -> Axis:
        plan, width = self._plan, self._plan.tile.columns
        return self._part(plan.columns, tile, self._first_panel * width, plan.column_block * width)

    def _depth(self, first_step: Index, tile: int = 1) -> list[Axis]:
        """The depth loops within a block. The innermost has tiles of `tile`."""
        plan = self._plan
        split, *inner = plan.depth[plan.split :]
        axes = [self._part(split, 1 if inner else tile, first_step, plan.depth_block)]
        return axes + [replace(a, tile=min(tile, a.size) if a is inner[-1] else 1) for a in inner]

    def _step(self, positions: Sequence[Index], first_step: Index) -> Index:
        """The number, within its block, of the step at `positions` along the depth loops."""
        sizes = [1, *(axis.size for axis in self._plan.depth[self._plan.split + 1 :])]
        return linearize([positions[0] - first_step, *positions[1:]], row_major(sizes))

    def _pack(self, corner: Sequence[Index], first_step: Index) -> None:
        plan, frame, right = self._plan, self._frame, 1 - self._plan.left
        lanes, width = plan.tile.lanes, plan.tile.columns
        if plan.columns.size % width:
            # The lanes past the last column are never stored, but subnormals in them would be slow.
            last = Index(plan.column_tiles - 1) - self._first_panel
            native.if_(last.build() < plan.column_block, lambda: self._clear(last))

        def probed(evaluator: Evaluator, point: list[Index]) -> list[tuple[Buffer, Index]]:
            evaluator.read_operand(self._generic, right, point)
            return []

        extents = anchored.loop_extents(self._generic)
        probe = tiling.Probe.run(extents, frame.sources, frame.target, probed)
        side = min(8, lanes)
        if probe.transposed_axis([plan.depth[-1], replace(plan.columns, shape=[1 << 20])]):
            columns, depth = self._columns(side), self._depth(first_step, side)
            axes = [columns, *depth]
        else:
            columns, depth = self._columns(width), self._depth(first_step)
            axes = [*depth, columns]

        def visit(tile: Tile) -> None:
            *steps, column = tile.positions([*depth, columns])
            loops = tile.index(corner, [*depth, columns])
            x = Evaluator(frame.sources).read_operand(self._generic, right, loops)
            panel = column // width - self._first_panel
            self._packed.write([panel, self._step(steps, first_step), column % width], x)

        nest.sweep(axes, visit)

    def _clear(self, panel: Index) -> None:
        lanes, zero = Index(lanes=range(self._plan.tile.columns)), native.const(0, self._element)
        nest.repeat(self._plan.block_steps, lambda k: self._packed.write([panel, k, lanes], zero))

    def _microkernel(
        self,
        corner: Sequence[Index],
        first_step: Index,
        row_tile: Index,
        panel: Index,
        held: Index,
        depth_block: Index,
    ) -> None:
        plan, frame, tile = self._plan, self._frame, self._plan.tile
        panel -= self._first_panel
        rows = [
            _moved(corner, plan.rows, self._row(row_tile * tile.rows + r)) for r in range(tile.rows)
        ]
        vectors = [Index(v * tile.lanes, lanes=range(tile.lanes)) for v in range(tile.vectors)]
        depth = self._depth(first_step)
        if len(depth) > 1 and depth[-1].size <= _UNROLLED_STEPS:
            depth[-1].cuts = set(range(depth[-1].size))

        def step(at: Tile, *sums: Var) -> list[Var]:
            evaluator, k = Evaluator(frame.sources), self._step(at.positions(depth), first_step)
            right = [self._packed.read([panel, k, lanes]) for lanes in vectors]
            results: list[Var] = []
            for row in rows:
                x = evaluator.read_operand(self._generic, plan.left, at.index(row))
                x = native.splat(x, right[0].lanes)
                for y in right:
                    results.append(multiply_add(x, y, sums[len(results)], frame.target.has_fma))
            return results

        zero = native.splat(native.const(0, self._element), vectors[0].width)
        sums = nest.sweep(depth, step, [zero] * (tile.rows * tile.vectors))
        places = [[held + r, panel * tile.columns + v] for r in range(tile.rows) for v in vectors]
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

    def _row(self, row: Index) -> Index:
        """A ragged tile repeats the last row."""
        last = self._plan.rows.size - 1
        if row.bounds[1] <= last:
            return row
        return Index.of(row.build().min(last), min(row.bounds[0], last), last)

    def _epilogue(self, row_tile: Index, held: Index) -> None:
        plan = self._plan
        first_row, first_column = row_tile * plan.tile.rows, self._first_panel * plan.tile.columns
        width = plan.tile.columns if plan.tile.vectors <= 3 else plan.tile.columns // 2
        axes = [self._part(plan.rows, 1, first_row, plan.tile.rows), self._columns(width)]

        def visit(tile: Tile) -> None:
            row, column = tile.positions(axes)
            total = self._sums.read([row - first_row + held, column - first_column])
            anchored.store_results(self._frame, tile.index(self._corner), [total])

        nest.sweep(axes, visit)


def _moved(loops: Sequence[Index], axis: Axis, position: Index) -> list[Index]:
    moved = list(loops)
    for d, i in zip(axis.dims, delinearize(position, axis.shape), strict=True):
        moved[d] += i
    return moved
