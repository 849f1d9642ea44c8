"""The true sizes of dimensions, as indices. A static size is a constant one."""

import math
from collections.abc import Sequence

from hloom.dialect import native
from hloom.dialect.bindings import ir
from hloom.dialect.extents import Extents
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var


class Lengths:
    """Reads extents from the array at `pointer`, which is known at the insertion point.

    Without a pointer the lengths can be reasoned about, and not built.
    """

    def __init__(self, extents: Extents, pointer: Var | None = None) -> None:
        self.extents, self._pointer = extents, pointer
        self._known: dict[int, Index] = {}
        if pointer is not None:
            self._start = ir.InsertionPoint(native.const(0, native.i64()).value.owner)

    def of(self, size: int) -> Index:
        if not self.extents or (number := self.extents.find(size)) is None:
            return Index(size)
        label = self.extents.labels[number]
        if number not in self._known:
            self._known[number] = Index.unknown(1, label)
            if self._pointer is not None:
                with self._start:
                    extent = native.load(native.offset(self._pointer, 8 * number), native.i64())
                self._known[number] = Index.of(extent, 1, label)
        return self._known[number] * (size // label)

    def __call__(self, shape: Sequence[int]) -> list[Index]:
        return list(map(self.of, shape))


def product(factors: Sequence[Index]) -> Index:
    """Of numbers that are not negative."""
    varying = [x for x in factors if not x.is_constant]
    scale = math.prod(x.constant for x in factors if x.is_constant)
    if len(varying) < 2:
        return varying[0] * scale if varying else Index(scale)
    low, high = (math.prod(x.bounds[end] for x in varying) for end in range(2))
    first, *others = (x.build() for x in varying)
    return Index.of(math.prod(others, start=first), low, high) * scale


def ceiling(length: Index, step: int) -> Index:
    """How many steps cover `length`."""
    return (length + (step - 1)) // step


def divided(flat: Index, length: Index) -> tuple[Index, Index]:
    """The quotient and the remainder. By a length that varies, `flat` must have no lanes."""
    if length.is_constant:
        return flat // length.constant, flat % length.constant
    assert flat.width is None
    x, divisor, high = flat.build(), length.build(), flat.bounds[1]
    quotient = x // divisor
    remainder = Index.of(x - quotient * divisor, 0, min(high, length.bounds[1] - 1))
    return Index.of(quotient, 0, high), remainder


def unravel(flat: Index, lengths: Sequence[Index]) -> list[Index]:
    """`delinearize`, for sizes that may vary."""
    index = []
    for length in reversed(lengths[1:]):
        flat, rest = divided(flat, length)
        index.append(rest)
    if not all(length.is_constant for length in lengths[1:]):
        flat = Index.of(flat.build(), 0, lengths[0].bounds[1] - 1)
    return [flat, *reversed(index)] if lengths else []
