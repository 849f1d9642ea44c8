"""A block of rows: the part of each tensor that the stages of a row kernel work on at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.to_linalg.builder import held_type
from hloom.lowering.vectorize.buffer import Layout


@dataclass(frozen=True)
class Block:
    """A range of the parts into which each axis of a row kernel cuts the results of one stage.

    Attributes:
        dimensions: The one that each axis cuts, not counting those of size 1.
    """

    starts: Sequence[Index] = ()
    sizes: Sequence[int] = ()
    parts: Sequence[int] = ()
    dimensions: Sequence[int] = ()

    def box(
        self, shape: Sequence[int], dims: Sequence[int] | None = None
    ) -> tuple[list[Index], list[int]]:
        """The corner and the shape of this block of `shape`, whose rows are among `dims`."""
        corner, sizes = [Index()] * len(shape), list(shape)
        long = [d for d in (range(len(shape)) if dims is None else dims) if shape[d] != 1]
        for axis, (start, size) in enumerate(zip(self.starts, self.sizes, strict=True)):
            d = long[self.dimensions[axis]]
            scale = shape[d] // self.parts[axis]
            corner[d], sizes[d] = start * scale, size * scale
        return corner, sizes

    def layout(self, value: Value) -> Layout:
        """That of memory which holds just this block of a fusion's argument or result."""
        type_ = held_type(value)
        corner, shape = self.box(type_.shape)
        return Layout.of(type_.element_type, shape, corner)


WHOLE = Block()
