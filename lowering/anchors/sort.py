"""The rows of a sort, which are its slices along the sorted dimension, and what it compares."""

import math
from collections.abc import Sequence

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Type
from hloom.dialect.indexing.index import Index, delinearize
from hloom.dialect.native import Var
from hloom.lowering.anchors.words import Words


class Rows:
    def __init__(self, op: Operation) -> None:
        self.op = op
        self.operands = list(op.operands)
        self.shape = graph.shape(op.operands[0])
        self.dimension = graph.integer(op, "dimension")
        self.length = self.shape[self.dimension]
        self.kept = graph.shape(op.results[0])[self.dimension]
        self.count = math.prod(self.shape) // self.length
        self.stride = math.prod(self.shape[self.dimension + 1 :])
        self.position_type = native.int_type(32 if self.length < 2**31 else 64)

    def at(self, row: Sequence[Index], position: Index) -> list[Index]:
        return [position if d == self.dimension else i for d, i in enumerate(row)]

    def numbered(self, number: Index) -> list[Index]:
        """The index of the start of a row."""
        shape = [1 if d == self.dimension else size for d, size in enumerate(self.shape)]
        return delinearize(number, shape)

    def position(self, x: Var) -> Index:
        return Index.of(x if x.lanes else x.resize(64), 0, self.length - 1)


def words(rows: Rows) -> Words:
    """The records of a sort by keys. Where a key gives its element back, they hold no position."""
    encode, *inverse = graph.blocks(rows.op)
    key_bits = [native.element_bits(key.type) for key in graph.yielded(encode)]
    return Words(key_bits, 0 if inverse else max(1, (rows.length - 1).bit_length()))


def compared(rows: Rows) -> list[int]:
    """The operands that a comparator reads."""
    arguments = list(graph.body(rows.op).arguments)
    pairs = zip(arguments[::2], arguments[1::2], strict=True)
    return [n for n, pair in enumerate(pairs) if not all(map(graph.is_unused, pair))]


def columns(rows: Rows) -> list[Type]:
    """What a merge sort moves: the compared operands, then positions if there are others."""
    types = [rows.operands[n].type.element_type for n in compared(rows)]
    return types + [rows.position_type] * (len(types) < len(rows.operands))
