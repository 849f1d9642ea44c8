"""Reads a contraction as a batch of matrix products, and chooses its tiles and blocks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hloom.dialect.target import Target
from hloom.lowering.vectorize.nest import Axis

# Rows need a pointer each, and x86 has few registers for them.
_MAX_ROWS = 8
_FMA_LATENCY = 4
_FEW_ROW_TILES = 3
_LONG_LOOP = 16
# How many rows of an operand in memory the hardware prefetcher follows at once.
_STREAMS = 8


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
        # The right operand comes from L2, and each row is a stream of its own: both cost.
        bound = max(self.rows * self.vectors / 2, loads / 2, _FMA_LATENCY + 0.5, 1.3 * self.vectors)
        return bound + 0.3 + 0.06 * self.rows + 0.05 * self.vectors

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


class Access(Enum):
    """How the microkernel gets at the right operand."""

    IN_PLACE = auto()
    PACKED = auto()
    PREPACKED = auto()


@dataclass(frozen=True)
class Layout:
    """How the right operand lies in memory.

    Attributes:
        strides: For each loop, how far a step along it moves the read that moves furthest.
        step_stride: The same for all depth loops taken as one, if one strided read is all it takes.
        is_plain: Whether that read gives the elements as they are.
        argument: The constant argument that it reads, if the program may hold that in any order.
        offset: Where in that argument it starts.
    """

    strides: Sequence[int]
    column_stride: int
    step_stride: int | None
    is_transposed: bool
    is_plain: bool
    argument: int | None = None
    offset: int = 0


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        left: The number of the operand that gives the rows. It is read in place, one element at
            a time. The other gives the columns, in panels.
        outer: Loops that each start a product of their own.
        depth: The contracted loops. Those before `split` step from block to block, `split` itself
            has `depth_block` steps in a block, and those after it lie within a block.
        row_block, column_block: The size of a block, in register tiles.
    """

    left: int
    right: Layout
    access: Access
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
    def block_shape(self) -> list[int]:
        """How many steps a block has along each of the depth loops within it."""
        return [self.depth_block, *(axis.size for axis in self.depth[self.split + 1 :])]

    @property
    def block_steps(self) -> int:
        return math.prod(self.block_shape)

    @property
    def block_order(self) -> list[int]:
        """The order in which the microkernel nests those loops. The innermost should be long."""
        shape = self.block_shape
        longest = max(range(len(shape)), key=lambda n: (min(shape[n], _LONG_LOOP), n))
        return [*(n for n in range(len(shape)) if n != longest), longest]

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
    right: Layout,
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
    row_tiles, column_tiles = -(-rows.size // tile.rows), -(-columns.size // tile.columns)
    all_steps = math.prod(axis.size for axis in depth)
    right_bytes = all_steps * columns.size * element_bytes
    access = Access.PACKED
    if right.argument is not None:
        access = Access.PREPACKED
    elif right.is_plain and right.column_stride == 1 and columns.size >= tile.lanes:
        is_small = right_bytes <= target.l1_bytes // 2
        access = Access.IN_PLACE if row_tiles <= _FEW_ROW_TILES or is_small else access
    # A tile's rows stay in L1 while the panels stream past them from L2.
    longest, broadest = target.l1_bytes // (16 * element_bytes), 512
    if column_tiles == 1 and rows.size > 8 * tile.columns:
        # The rows are read once, and long runs of them stream best.
        longest = target.l2_bytes // 4 // (tile.columns * element_bytes)
    elif access is Access.IN_PLACE and right_bytes > target.l2_bytes // 2 and column_tiles > 4:
        longest, broadest = _STREAMS, 2048
    split, inner = len(depth) - 1, 1
    while split > 0 and inner * depth[split].size <= longest // 2:
        inner *= depth[split].size
        split -= 1
    size = depth[split].size
    depth_block = -(-size // -(-size * inner // longest))
    # Transposing takes 8 steps at a time.
    unit = 8 // math.gcd(inner, 8) if inner == 1 or right.is_transposed else 1
    depth_block = min(size, -(-depth_block // unit) * unit)
    steps = depth_block * inner
    is_deep = steps < all_steps

    products = math.prod(axis.size for axis in outer)
    budget = target.l2_bytes // 4 // element_bytes
    widest = max(1, min(budget // steps, broadest) // tile.columns)

    def cycles(blocks: tuple[int, int]) -> float:
        high, wide = blocks
        count = products * -(-row_tiles // high) * -(-column_tiles // wide)
        packing = wide * tile.columns * (0.5 if access is Access.PACKED else 0.2) + 4
        each = high * wide * tile.cycles + packing + high * tile.rows * 0.3
        # A thread that falls behind can hand over only whole blocks.
        return (-(-count // threads) + (0.1 if threads > 1 else 0)) * each

    choices: list[tuple[int, int]] = []
    for wide in _even_blocks(column_tiles, widest, threads):
        area = 2 * budget // (wide * tile.columns * tile.rows)
        tallest = max(1, area) if is_deep else row_tiles
        choices += itertools.product(_even_blocks(row_tiles, tallest, threads), [wide])
    blocks = min(choices, key=cycles)
    return Plan(left, right, access, outer, rows, columns, depth, tile, split, depth_block, *blocks)


def _even_blocks(tiles: int, largest: int, threads: int) -> list[int]:
    """Block sizes up to `largest` that cut `tiles` about evenly."""
    least = -(-tiles // largest)
    return sorted({-(-tiles // count) for count in range(least, least + 4 * threads)}, reverse=True)
