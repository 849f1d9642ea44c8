"""Attention in linalg form, and how scratch memory holds the blocks of its tensors."""

import math
from collections.abc import Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Operation
from hloom.dialect.indexing.index import Index, row_major
from hloom.lowering.vectorize.buffer import Layout, element_bytes
from hloom.transforms.attention.composite import Attributes


class AttentionOp:
    """
    Attributes:
        products, probabilities: They stand for what the kernel computes. `scores` and `weights`
            are maps of them.
        batch, rows: The shapes that `transforms.attention.composite` gives these names.
    """

    def __init__(self, op: Operation) -> None:
        self.queries, self.keys, self.values, *functions = op.operands
        self.products, self.scores, self.probabilities, self.weights = functions
        self.attributes = Attributes.of(op)
        self.has_statistics = len(op.results) > 1
        *self.batch, self.length, self.depth = graph.shape(self.keys)
        self.rows = graph.shape(self.queries)[len(self.batch) : -1]
        self.width = graph.shape(self.values)[-1]
        self.element = self.queries.type.element_type
        self.element_bytes = element_bytes(self.element)

    def row_block(
        self, box: Sequence[int], strides: tuple[int, int], size: int, corner: Sequence[Index] = ()
    ) -> Layout:
        """A box of rows of the queries or the scores, given the strides of a row and within it."""
        across, along = strides
        steps = [*[0] * len(self.batch), *(n * across for n in row_major(box)), along]
        return Layout.of(self.element, [size], corner or None, steps)

    def key_block(self, keys: int, pitch: int, corner: Sequence[Index] = ()) -> Layout:
        """Some of the keys or the values."""
        steps = [*[0] * len(self.batch), pitch, 1]
        return Layout.of(self.element, [keys, pitch], corner or None, steps)

    def row_blocks(self, box: Sequence[int]) -> list[int]:
        """How many boxes there are along each dimension of the rows."""
        return [-(-size // extent) for size, extent in zip(self.rows, box, strict=True)]

    def items(self, box: Sequence[int]) -> int:
        return math.prod(self.batch) * math.prod(self.row_blocks(box))
