"""Packs keys into as few machine words as hold them, and orders such records."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from hloom.dialect import native
from hloom.dialect.native import Var

# The words of one element, or of one in each lane. The first is the most significant.
Record: TypeAlias = Sequence[Var]

# An integer of this many bits plus the bias is a positive normal f64, and those sort as their bits
# do. Few CPUs have a minimum of 64-bit integers, and all have one of floats.
_FLOAT_BITS = 61
_FLOAT_BIAS = 3 << 60


class Words:
    """The format of records: signed keys, then a position of `position_bits`, which may be 0."""

    def __init__(self, key_bits: Sequence[int], position_bits: int) -> None:
        self.key_bits, self.position_bits = key_bits, position_bits
        total = sum(key_bits) + position_bits
        self.bits = 32 if total <= 32 else 64
        self._is_float = 32 < total <= _FLOAT_BITS
        self.type = native.f64() if self._is_float else native.int_type(self.bits)
        # Whether each field starts a word. None is split between two.
        self._starts: list[bool] = []
        free = 0
        for bits in (*key_bits, position_bits):
            self._starts.append(bits > free)
            free = (self.bits if bits > free else free) - bits
        self.count = sum(self._starts)

    def pack(self, keys: Sequence[Var], position: Var) -> Record:
        words: list[Var] = []
        for key, starts in zip(keys, self._starts, strict=False):
            if starts:
                words.append(key.resize(self.bits))
            else:
                unsigned = (key ^ (1 << (key.bits - 1))).resize(self.bits, signed=False)
                words[-1] = (words[-1] << key.bits) | unsigned
        if self._starts[-1]:
            words.append(position)
        elif self.position_bits:
            words[-1] = (words[-1] << self.position_bits) | position
        return [(words[0] + _FLOAT_BIAS).bitcast(self.type)] if self._is_float else words

    def position(self, last_word: Var) -> Var:
        position = last_word.to_bits() & ((1 << self.position_bits) - 1)
        return position.resize(32) if self.position_bits < 32 else position

    def greatest(self, lanes: int) -> Var:
        """What every word of padding holds."""
        number = math.inf if self._is_float else (1 << (self.bits - 1)) - 1
        return native.const(number, native.vector_of(self.type, lanes))


def exchange(a: Record, b: Record) -> tuple[Record, Record]:
    """The lesser and the greater record of each lane."""
    if len(a) == 1 and (a[0].is_float or a[0].bits < 64):
        return [a[0].min(b[0])], [a[0].max(b[0])]
    swap = a[-1] > b[-1]
    for x, y in zip(a[-2::-1], b[-2::-1], strict=True):
        swap = (x > y) | (x.eq(y) & swap)
    pairs = list(zip(a, b, strict=True))
    return [native.select(swap, y, x) for x, y in pairs], [native.select(swap, *p) for p in pairs]
