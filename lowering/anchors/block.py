"""A block of rows: the part of each tensor that the stages of a row kernel work on at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.to_linalg.builder import held_type
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.lengths import Lengths


@dataclass(frozen=True)
class Block:
    """A range of the parts into which each axis of a row kernel cuts the results of one stage.

    Attributes:
        dimensions: The one that each axis cuts, not counting those of size 1.
        lengths: The true `sizes`, which are less in the last block of an axis that varies.
    """

    starts: Sequence[Index] = ()
    sizes: Sequence[int] = ()
    parts: Sequence[int] = ()
    dimensions: Sequence[int] = ()
    lengths: Sequence[Index] = ()

    def box(
        self, shape: Sequence[int], dims: Sequence[int] | None = None
    ) -> tuple[list[Index], list[int]]:
        """The corner and the shape of this block of `shape`, whose rows are among `dims`."""
        corner, sizes = [Index()] * len(shape), list(shape)
        for d, scale, axis in self._cuts(shape, dims):
            corner[d], sizes[d] = self.starts[axis] * scale, self.sizes[axis] * scale
        return corner, sizes

    def true_box(
        self, lengths: Lengths, shape: Sequence[int], dims: Sequence[int] | None = None
    ) -> list[Index]:
        """The true sizes of `box`."""
        sizes = lengths(shape)
        for d, scale, axis in self._cuts(shape, dims):
            sizes[d] = self.lengths[axis] * scale
        return sizes

    def _cuts(
        self, shape: Sequence[int], dims: Sequence[int] | None
    ) -> Iterator[tuple[int, int, int]]:
        """The dimension that each axis cuts, how many elements a part has, and the axis."""
        long = [d for d in (range(len(shape)) if dims is None else dims) if shape[d] != 1]
        for axis in range(len(self.starts)):
            d = long[self.dimensions[axis]]
            yield d, shape[d] // self.parts[axis], axis

    def layout(self, value: Value) -> Layout:
        """That of memory which holds just this block of a fusion's argument or result."""
        type_ = held_type(value)
        corner, shape = self.box(type_.shape)
        return replace(Layout.of(type_.element_type, shape, corner), is_whole=not self.starts)


WHOLE = Block()
