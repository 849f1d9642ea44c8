"""The rows of a sort, which are its slices along the sorted dimension, and loops over them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation
from hloom.dialect.indexing.index import Index, delinearize
from hloom.dialect.native import Var
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.nest import Axis, Bound, Carries

# Below this length, the hand-offs within a row cost more than idle threads do.
_MIN_SHARED_LENGTH = 8192


class Rows:
    def __init__(self, op: Operation) -> None:
        self.operands = list(op.operands)
        self.shape = graph.shape(op.operands[0])
        self.dimension = graph.integer(op, "dimension")
        self.length = self.shape[self.dimension]
        self.kept = graph.shape(op.results[0])[self.dimension]
        self.count = math.prod(self.shape) // self.length
        self.stride = math.prod(self.shape[self.dimension + 1 :])
        self.position_type = native.int_type(32 if self.length < 2**31 else 64)

    def axes(self) -> list[Axis]:
        """Loops over the dimensions before the sorted one, and over those after it."""
        sides = range(self.dimension), range(self.dimension + 1, len(self.shape))
        axes = [Axis(list(dims), [self.shape[d] for d in dims]) for dims in sides]
        return [axis for axis in axes if axis.size > 1]

    def are_shared_by(self, threads: int, units: int) -> bool:
        """Whether threads split rows, since whole `units` of rows would not keep them all busy."""
        return units < 4 * threads and units % threads != 0 and self.length >= _MIN_SHARED_LENGTH

    def at(self, row: Sequence[Index], position: Index) -> list[Index]:
        return [position if d == self.dimension else i for d, i in enumerate(row)]

    def numbered(self, number: Index) -> list[Index]:
        """The index of the start of a row."""
        shape = [1 if d == self.dimension else size for d, size in enumerate(self.shape)]
        return delinearize(number, shape)

    def position(self, x: Var) -> Index:
        return Index.of(x if x.lanes else x.resize(64), 0, self.length - 1)


def part(size: int, parts: int, number: Var | None) -> tuple[Bound, Bound]:
    """The start and the end of one of `parts` even parts of a range."""
    return (0, size) if number is None else (number * size // parts, (number + 1) * size // parts)


def row_of(buffer: Buffer, number: Index) -> Buffer:
    """The slice of `buffer` at `number` in its first dimension."""
    pointer = buffer.address(number * buffer.strides[0])
    return replace(buffer, pointer=pointer, strides=buffer.strides[1:], size=buffer.strides[0])


def along(
    length: int,
    lanes: int,
    visit: Callable[..., Carries | None],
    share: tuple[Var, Var] | None = None,
    carries: Carries = (),
) -> list[Var]:
    """`visit(positions, *carries)` for each vector of a row, or for those numbered in `share`."""
    axis = Axis([0], [length], lanes, share=share)
    return nest.sweep([axis], lambda tile, *c: visit(tile.index([Index()])[0], *c), carries)
