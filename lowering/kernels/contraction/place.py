"""Where a block of a product lies among the loops of the contraction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect.indexing.index import Index
from hloom.lowering.schedule.contraction.records import Product
from hloom.lowering.vectorize.lengths import ceiling, product, unravel
from hloom.lowering.vectorize.nest import Axis


class Grid:
    """The blocks of a plan whose axes have their true sizes.

    Attributes:
        blocks: The independent blocks of results: by outer loop, then by column, then by row.
        along: The blocks along the depth.
        panels, tiles: How many register tiles there are across the results, and down them.
    """

    def __init__(self, plan: Product) -> None:
        self.plan, size = plan, plan.blocks
        self.panels = ceiling(plan.columns.length, plan.tile.columns)
        self.tiles = ceiling(plan.rows.length, plan.tile.rows)
        across, down = ceiling(self.panels, size.columns), ceiling(self.tiles, size.rows)
        self.blocks = [*(axis.length for axis in plan.outer), across, down]
        *before, split = (axis.length for axis in plan.depth[: size.split + 1])
        self.along = [*before, ceiling(split, size.steps)]
        self.count, self.count_along = product(self.blocks), product(self.along)


@dataclass(frozen=True)
class Place:
    """
    Attributes:
        corner: The point of the loops that stand still throughout the block.
        first_step: The position along the depth loop that is split into blocks.
    """

    plan: Product
    corner: Sequence[Index]
    first_step: Index
    first_panel: Index
    first_tile: Index

    @classmethod
    def of(cls, grid: Grid, corner: Sequence[Index], number: Index, along: Index) -> "Place":
        """Of the block `number` of the grid, and the block `along` the depth."""
        plan = grid.plan
        *outer, column_block, row_block = unravel(number, grid.blocks)
        *steps, block = unravel(along, grid.along)
        for axis, position in zip([*plan.outer, *plan.depth], [*outer, *steps], strict=False):
            corner = axis.moved(corner, position)
        size = plan.blocks
        return cls(
            plan, corner, block * size.steps, column_block * size.columns, row_block * size.rows
        )

    def columns(self, tile: int) -> Axis:
        width = self.plan.tile.columns
        return self.plan.columns.part(
            tile, self.first_panel * width, self.plan.blocks.columns * width
        )

    def depth(self, tile: int = 1) -> list[Axis]:
        """The depth loops within the block. The innermost has tiles of `tile`."""
        split, *inner = self.plan.depth[self.plan.blocks.split :]
        axes = [split.part(1 if inner else tile, self.first_step, self.plan.blocks.steps)]
        return axes + [replace(a, tile=min(tile, a.size) if a is inner[-1] else 1) for a in inner]

    def counts(self) -> list[Index]:
        """How many steps each depth loop takes in this block."""
        plan, counts = self.plan, [*map(Index, self.plan.block_shape)]
        split = plan.depth[plan.blocks.split]
        if split.varies or split.size % plan.blocks.steps:
            counts[0] = (split.length - self.first_step).at_most(plan.blocks.steps)
        return counts

    def start(self, axis: Axis, position: Index) -> list[Index]:
        """The point at the block's first step, and at `position` along the rows or the columns."""
        point = self.plan.depth[self.plan.blocks.split].moved(self.corner, self.first_step)
        return self.in_elements(axis.moved(point, position))

    def in_elements(self, point: Sequence[Index], within: Index | int = 0) -> list[Index]:
        """A point whose depth counts in units, moved `within` its unit."""
        unit, grouped = self.plan.kernel.depth_unit, self.plan.grouped
        return [i * unit + within if d == grouped else i for d, i in enumerate(point)]
