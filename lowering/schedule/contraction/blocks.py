"""Cuts a product into blocks that fit the caches, and that threads can share."""

import itertools
import math
from collections.abc import Sequence

from hloom.lowering import microkernels
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import options
from hloom.lowering.schedule.contraction.operands import Contraction
from hloom.lowering.schedule.contraction.options import Option, Panels
from hloom.lowering.schedule.contraction.records import Blocks
from hloom.lowering.vectorize.nest import Axis

# The rows of a tile stay in L1 while the panels stream past them. This leaves room for both.
_ROWS_IN_L1 = 16
# A block of panels takes this share of L2, as the next one, the rows and the sums need theirs.
_L2_PARTS = 4
# The sums of one tile of rows stay in L1 until the epilogue.
_MAX_COLUMNS = 512
_MAX_STREAMED_COLUMNS = 2048
# With this many times more rows than columns, the time goes into reading the rows.
_TALL = 8
# The hardware follows the rows of the right operand once they are this many panels long.
_MIN_STREAMED_PANELS = 5
# The most rows of weights that are packed into one row of words.
_PER_WORD = 16
# A loop of this many steps hides the cost of entering it.
_LONG_LOOP = 16
# Cycles for each step of a block, whatever its size.
_BLOCK_CYCLES = 4
# A thread that falls behind can hand over only whole blocks: this is the wait, in blocks.
_IMBALANCE = 0.1
_BLOCK_COUNTS_PER_THREAD = 4


def choose(problem: Contraction, option: Option, depth: Sequence[Axis], square: int) -> Blocks:
    """Only the cuts along the depth decide how sums round, and they do not depend on threads."""
    longest, broadest = _limits(problem, option)
    split, inner = len(depth) - 1, 1
    while split > 0 and inner * depth[split].size <= longest // 2 and not depth[split].varies:
        inner *= depth[split].size
        split -= 1
    size = depth[split].size
    steps = -(-size // min(size, -(-size * inner // longest)))
    # Transposing takes a square at a time.
    unit = tiling.SQUARE // math.gcd(inner, tiling.SQUARE) if inner == 1 or square > 1 else 1
    steps = min(size, -(-steps // unit) * unit)
    shape = [steps, *(axis.size for axis in depth[split + 1 :])]
    order = sorted(range(len(shape)), key=lambda n: min(shape[n], _LONG_LOOP))
    is_deep = split > 0 or steps < size
    rows, columns = _tiles(problem, option, steps * inner, is_deep, broadest)
    return Blocks(split=split, steps=steps, order=order, rows=rows, columns=columns)


def is_streamed(problem: Contraction, option: Option) -> bool:
    """Whether a few whole rows of the right operand are read at a time, as they lie in memory."""
    axis, right, target = option.columns[-1], option.right, problem.site.target
    row = right.slope(axis.dims[-1]) * axis.size
    if option.panels is Panels.PACKED or min(map(right.slope, problem.depth)) * _PER_WORD < row:
        return False
    if option.is_in_place and min(map(right.stride, problem.depth)) < axis.size:
        return False
    is_large = problem.size(problem.depth) * axis.size * right.main_bytes > target.l2_bytes // 2
    is_wide = axis.size > (_MIN_STREAMED_PANELS - 1) * option.tile.columns
    return problem.site.choose(Choice.STREAM_PANELS, is_large and is_wide)


def _limits(problem: Contraction, option: Option) -> tuple[int, int]:
    """The most steps and the most columns of a block."""
    target, tile, size = problem.site.target, option.tile, option.kernel.accumulator.bytes
    rows = problem.size(problem.free[option.left])
    if option.columns[-1].size <= tile.columns and rows > _TALL * tile.columns:
        # The rows are read once, and long runs of them stream best.
        return target.l2_bytes // _L2_PARTS // (tile.columns * size), _MAX_COLUMNS
    if is_streamed(problem, option):
        # A tile loads and stores its sums for each block, which only memory's own pace can hide.
        is_memory_bound = option.right.main_bytes >= size and rows <= tile.rows
        return target.machine.streams * (1 if is_memory_bound else 2), _MAX_STREAMED_COLUMNS
    return target.l1_bytes // (_ROWS_IN_L1 * size), _MAX_COLUMNS


def _tiles(
    problem: Contraction, option: Option, steps: int, is_deep: bool, broadest: int
) -> tuple[int, int]:
    """How many tiles high and wide a block is."""
    site, tile, axis = problem.site, option.tile, option.columns[-1]
    row_tiles = -(-problem.size(problem.free[option.left]) // tile.rows)
    column_tiles = -(-problem.size(axis.dims) // tile.columns)
    outer = (d for d in (*problem.batch, *problem.free[1 - option.left]) if d not in axis.dims)
    products = problem.size(list(outer))
    budget = site.target.l2_bytes // _L2_PARTS // option.kernel.accumulator.bytes
    widest = max(1, min(budget // steps, broadest) // tile.columns)
    multiplying = microkernels.step_cycles(option.kernel, tile, site.target)
    panel = options.PANEL_CYCLES + 3 * options.PACKING_CYCLES * (option.panels is Panels.PACKED)

    def cycles(blocks: tuple[int, int]) -> float:
        high, wide = blocks
        count = products * -(-row_tiles // high) * -(-column_tiles // wide)
        reading = wide * tile.columns * panel + high * tile.rows * options.STREAMED_ROW_CYCLES
        rounds = -(-count // site.threads) + _IMBALANCE * (site.threads > 1)
        return rounds * (high * wide * multiplying + reading + _BLOCK_CYCLES)

    def tallest(wide: int) -> int:
        """Between blocks along the depth, the sums take up to twice the room of the panels."""
        return max(1, 2 * budget // (wide * tile.columns * tile.rows))

    choices: list[tuple[int, int]] = []
    for wide in _even_blocks(column_tiles, widest, site.threads):
        most = tallest(wide) if is_deep else row_tiles
        choices += itertools.product(_even_blocks(row_tiles, most, site.threads), [wide])
    high, wide = min(choices, key=cycles)
    if high == row_tiles and problem.varies(problem.free[option.left]):
        # There may be many more rows than were reckoned with.
        high = min(tallest(wide), options.ROWS_PER_PACKING // tile.rows)
    return high, wide


def _even_blocks(tiles: int, largest: int, threads: int) -> list[int]:
    """Block sizes up to `largest` that cut `tiles` about evenly."""
    least = -(-tiles // largest)
    counts = range(least, least + _BLOCK_COUNTS_PER_THREAD * threads)
    return sorted({-(-tiles // count) for count in counts}, reverse=True)
