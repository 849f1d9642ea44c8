"""The schedules of contractions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect.indexing.index import row_major
from hloom.lowering import microkernels
from hloom.lowering.microkernels import Microkernel, RegisterTile
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.vectorize.nest import Axis


@dataclass(frozen=True, kw_only=True)
class Copy:
    """A first phase, which stores the box of an operand that is read, with the depth innermost."""

    operand: int
    shape: Sequence[int]
    strides: Sequence[int]
    axes: Sequence[Axis] = ()


@dataclass(frozen=True, kw_only=True)
class CopiedReduction(Schedule, strategy="copied_reduction"):
    """A thin product, whose small operand is first laid out as the large one is."""

    copy: Copy
    reduction: Schedule


@dataclass(frozen=True, kw_only=True)
class RowsAhead:
    """Each tile of rows fetches `columns` of the weights, of the tile `distance` further on.

    A column starts `stride` bytes after the one before, and has `bits` for each element.
    """

    stride: int
    bits: int
    distance: int
    columns: int


@dataclass(frozen=True, kw_only=True)
class Dots(Schedule, strategy="dots"):
    """A batch of products with few rows. Lanes run along the depth, and nothing is packed.

    Attributes:
        rows, columns: Their tiles make the register tile, which has a vector for each result.
        depth: A tile of the last is one step, of whole vectors.
        block: How many columns wait for the epilogue together.
        epilogue_lanes: How many of them it takes at a time.
        spread: How far apart the columns of a tile are. So many tiles in turn make up a group of
            neighbouring columns, which they read as a few long streams.
        most_rows: How many rows it may be launched with.
        together: How many columns of a tile go through a step side by side.
    """

    microkernel: str
    left: int
    outer: Sequence[Axis] = ()
    rows: Axis
    columns: Axis
    depth: Sequence[Axis]
    block: int
    epilogue_lanes: int
    spread: int = 1
    most_rows: int
    together: int
    prefetch: RowsAhead | None = None

    @property
    def group(self) -> int:
        return self.spread * self.columns.tile

    @property
    def column_tiles(self) -> int:
        return -(-self.columns.size // self.group) * self.spread

    @property
    def sums_shape(self) -> list[int]:
        """A last group that moves back may start before its block."""
        return [self.most_rows, self.group + self.block]


@dataclass(frozen=True, kw_only=True)
class Blocks:
    """
    Attributes:
        split: The depth loops before this one step from block to block. It has `steps` steps in a
            block, and those after it lie within a block.
        order: How the microkernel nests the depth loops within a block, counting from `split`.
        rows, columns: The size of a block, in register tiles.
    """

    split: int
    steps: int
    order: Sequence[int]
    rows: int
    columns: int


@dataclass(frozen=True, kw_only=True)
class Packing:
    """Each block of the right operand is copied into panels, whatever computes it.

    Attributes:
        square: The side of what is transposed in registers, or 1.
        is_flat: Whether a square may span the depth loops, as short ones would not fill it.
    """

    square: int = 1
    is_flat: bool = False


@dataclass(frozen=True, kw_only=True)
class Ahead:
    """Each call fetches `share` lines of a panel of the next block. See `microkernels.Prefetch`."""

    row_bytes: int
    stride: int
    share: int
    lines: int
    interval: int


@dataclass(frozen=True, kw_only=True)
class Product(Schedule, strategy="product"):
    """A batch of matrix products on a microkernel.

    Attributes:
        left: The operand that gives the rows. It is read an element at a time, from `copy` if there
            is one. The other gives the columns, in panels as wide as the tile.
        last_columns: The width of the last panel's tile.
        last_rows: If not 0, the height of a last tile that has no more rows than this.
        outer: Loops that each start a product of their own.
        grouped: The loop of the contraction that `depth` counts in the microkernel's depth units.
        interleaves: Whether the elements of a right unit are read one by one, and not side by side.
        left_steps, right_steps: How many bytes the operands move along each of `depth`. The right
            one has steps if it is read in place, and `packing` if it is packed. With neither, it is
            computed in registers as it is multiplied.
        prefetched_lines: How many cache lines of each row of the next tile to fetch for each panel.
        prefetched_tensors: Those whose part of a tile is fetched for the epilogue, numbered through
            the kernel's arguments and then its results.
        epilogue_lanes: How many results the epilogue takes at a time.
    """

    microkernel: str
    tile: RegisterTile
    last_columns: int
    last_rows: int = 0
    left: int
    outer: Sequence[Axis] = ()
    rows: Axis
    columns: Axis
    depth: Sequence[Axis]
    grouped: int | None = None
    interleaves: bool = False
    blocks: Blocks
    copy: Copy | None = None
    left_steps: Sequence[int]
    right_steps: Sequence[int] = ()
    packing: Packing | None = None
    prefetch: Ahead | None = None
    prefetched_lines: int = 0
    prefetched_tensors: Sequence[int] = ()
    inlines_microkernel: bool = False
    epilogue_lanes: int

    @property
    def kernel(self) -> Microkernel:
        return microkernels.named(self.microkernel)

    @property
    def block_shape(self) -> list[int]:
        """How many steps a block has along each of the depth loops within it."""
        return [self.blocks.steps, *(axis.size for axis in self.depth[self.blocks.split + 1 :])]

    @property
    def block_steps(self) -> int:
        return math.prod(self.block_shape)

    @property
    def calls(self) -> int:
        """How many a tile makes in a block. The microkernel itself has two loops."""
        return math.prod(self.block_shape[n] for n in self.blocks.order[:-2])

    @property
    def depth_grid(self) -> list[int]:
        *before, split = self.depth[: self.blocks.split + 1]
        return [*(axis.size for axis in before), -(-split.size // self.blocks.steps)]

    @property
    def row_tiles(self) -> int:
        return -(-self.rows.size // self.tile.rows)

    @property
    def column_tiles(self) -> int:
        return -(-self.columns.size // self.tile.columns)

    @property
    def grid(self) -> list[int]:
        """The independent blocks of results: by outer loop, then by column, then by row."""
        across = -(-self.column_tiles // self.blocks.columns)
        return [*(axis.size for axis in self.outer), across, -(-self.row_tiles // self.blocks.rows)]

    @property
    def sums_shape(self) -> list[int]:
        """Sums wait for the next block along the depth; with just one, only for the epilogue."""
        tiles = self.blocks.rows if math.prod(self.depth_grid) > 1 else 1
        return [tiles * self.tile.rows, self.blocks.columns * self.tile.columns]

    @property
    def step_strides(self) -> list[int]:
        """How many steps of a packed panel lie between neighbours along each loop of a block."""
        order = list(self.blocks.order)
        shape = [self.block_shape[n] for n in order]
        if self.packing is not None and self.packing.is_flat:
            # A square is written to several runs at once. An odd length parts their cache sets.
            shape[-1] |= 1
        return [row_major(shape)[order.index(n)] for n in range(len(order))]

    @property
    def panels_shape(self) -> list[int]:
        outermost = self.blocks.order[0]
        steps = self.step_strides[outermost] * self.block_shape[outermost]
        return [self.blocks.columns, steps, self.tile.columns]
