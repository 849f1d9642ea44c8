"""Reads a contraction as a batch of matrix products, and chooses its tiles and blocks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect.target import Target
from hloom.lowering.vectorize.nest import Axis

# Rows need a pointer each, and x86 has few registers for them.
_MAX_ROWS = 8
_FMA_LATENCY = 4


@dataclass(frozen=True)
class RegisterTile:
    """The block of results that the microkernel holds in registers."""

    rows: int
    vectors: int
    lanes: int

    @property
    def columns(self) -> int:
        return self.vectors * self.lanes

    @property
    def cycles(self) -> float:
        """For one step along the depth, on a core that does two FMAs and two loads a cycle."""
        loads = self.rows + self.vectors
        # The right operand comes from L2, so wide tiles pay a little for each vector of it.
        bound = max(self.rows * self.vectors / 2, loads / 2, _FMA_LATENCY + 0.5, 1.3 * self.vectors)
        return bound + 0.03 * loads + 0.05 * self.vectors

    def cover(self, rows: int, columns: int) -> float:
        return -(-rows // self.rows) * -(-columns // self.columns) * self.cycles


def register_tile(rows: int, columns: int, element_bytes: int, target: Target) -> RegisterTile:
    lanes = target.lanes(element_bytes)
    spare = 1 if target.has_fma else 2
    tiles = [
        RegisterTile(r, v, lanes)
        for r in range(2, _MAX_ROWS + 1)
        for v in range(1, 5)
        if r * v + v + spare <= target.registers
    ]
    return min(tiles, key=lambda tile: tile.cover(rows, columns))


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        left: The number of the operand that gives the rows. It is read in place, one element at
            a time. The other gives the columns and is packed, one block at a time.
        outer: Loops that each start a product of their own.
        depth: The contracted loops. Those before `split` step from block to block, `split` itself
            has `depth_block` steps in a block, and those after it lie within a block.
        row_block, column_block: The size of a block, in register tiles.
    """

    left: int
    outer: Sequence[Axis]
    rows: Axis
    columns: Axis
    depth: Sequence[Axis]
    tile: RegisterTile
    split: int
    depth_block: int
    row_block: int
    column_block: int

    @property
    def block_steps(self) -> int:
        return self.depth_block * math.prod(axis.size for axis in self.depth[self.split + 1 :])

    @property
    def depth_grid(self) -> list[int]:
        along = -(-self.depth[self.split].size // self.depth_block)
        return [*(axis.size for axis in self.depth[: self.split]), along]

    @property
    def row_tiles(self) -> int:
        return -(-self.rows.size // self.tile.rows)

    @property
    def column_tiles(self) -> int:
        return -(-self.columns.size // self.tile.columns)

    @property
    def grid(self) -> list[int]:
        """The independent blocks of results: by outer loop, then by column, then by row."""
        blocks = -(-self.column_tiles // self.column_block), -(-self.row_tiles // self.row_block)
        return [*(axis.size for axis in self.outer), *blocks]


def block(
    left: int,
    outer: Sequence[Axis],
    rows: Axis,
    columns: Axis,
    depth: Sequence[Axis],
    element_bytes: int,
    target: Target,
    threads: int,
) -> Plan:
    """Only the depth blocks decide how sums round, and they do not depend on `threads`."""
    tile = register_tile(rows.size, columns.size, element_bytes, target)
    # A tile's rows stay in L1 while the packed block streams past them from L2.
    longest = target.l1_bytes // (20 * element_bytes)
    split, inner = len(depth) - 1, 1
    while split > 0 and inner * depth[split].size <= longest // 2:
        inner *= depth[split].size
        split -= 1
    size = depth[split].size
    depth_block = -(-size // -(-size * inner // longest))
    depth_block = min(size, -(-depth_block // 8) * 8 if inner == 1 else depth_block)
    steps = depth_block * inner
    is_deep = steps < math.prod(axis.size for axis in depth)

    row_tiles, column_tiles = -(-rows.size // tile.rows), -(-columns.size // tile.columns)
    products = math.prod(axis.size for axis in outer)
    budget = target.l2_bytes // 3 // element_bytes
    widest = max(1, min(budget // steps, 512) // tile.columns)

    def cycles(blocks: tuple[int, int]) -> float:
        high, wide = blocks
        count = products * -(-row_tiles // high) * -(-column_tiles // wide)
        packing = wide * tile.columns * 0.5 + 4
        each = high * wide * tile.cycles + packing + high * tile.rows * 0.3
        # A thread that falls behind can hand over only whole blocks.
        return (-(-count // threads) + (0.1 if threads > 1 else 0)) * each

    choices: list[tuple[int, int]] = []
    for wide in _even_blocks(column_tiles, widest, threads):
        area = 3 * budget // 2 // (wide * tile.columns * tile.rows)
        tallest = max(1, area) if is_deep else row_tiles
        choices += itertools.product(_even_blocks(row_tiles, tallest, threads), [wide])
    return Plan(
        left, outer, rows, columns, depth, tile, split, depth_block, *min(choices, key=cycles)
    )


def _even_blocks(tiles: int, largest: int, threads: int) -> list[int]:
    """Block sizes up to `largest` that cut `tiles` about evenly."""
    least = -(-tiles // largest)
    return sorted({-(-tiles // count) for count in range(least, least + 4 * threads)}, reverse=True)
