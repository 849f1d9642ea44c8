"""Signed integers that sort as the elements they stand for."""

from dataclasses import dataclass

import numpy as np

from hloom.dialect.dtypes import BF16, F16, F32, F64, DType
from hloom.dialect.native import Var, select
from hloom.lowering.formulas.conversions import scalar_type
from hloom.lowering.formulas.narrow_floats import widen
from hloom.lowering.formulas.table import total_order_key

IEEE_FLOATS = (F16, BF16, F32, F64)


@dataclass(frozen=True)
class Order:
    """
    Attributes:
        is_total: Whether floats are in total order. If not, the two zeros tie, and all NaNs tie
            above infinity. Where `<` orders them at all, it agrees with that.
    """

    dtype: DType
    is_descending: bool
    is_total: bool

    @property
    def has_inverse(self) -> bool:
        return not self.dtype.is_float or self.dtype in IEEE_FLOATS

    @property
    def shared_keys(self) -> list[int]:
        """The keys for which `element` gives just one of several elements."""
        if not self.dtype.is_float or self.is_total:
            return []
        return [~key if self.is_descending else key for key in (0, self._bits(np.nan))]

    def key(self, x: Var) -> Var:
        if not self.dtype.is_float:
            key = x if self.dtype.is_signed else x ^ _sign_bit(x)
        elif self.is_total:
            key = total_order_key(x, self.dtype)
        elif self.dtype in IEEE_FLOATS:
            bits = x.to_bits()
            magnitude = bits & ~_sign_bit(x)
            signed = select(bits < 0, -magnitude, magnitude)
            key = select(magnitude > self._bits(np.inf), self._bits(np.nan), signed)
        else:
            key = Order(F32, False, False).key(widen(x, self.dtype))
        return ~key if self.is_descending else key

    def element(self, key: Var) -> Var:
        key = ~key if self.is_descending else key
        if not self.dtype.is_float:
            return key if self.dtype.is_signed else key ^ _sign_bit(key)
        if self.is_total:
            bits = total_order_key(key, self.dtype)
        else:
            bits = abs(key) | (key & _sign_bit(key))
        return bits.bitcast(scalar_type(self.dtype))

    def _bits(self, number: float) -> int:
        return int(np.array(number, self.dtype.numpy).view(f"i{self.dtype.bytes}"))


def _sign_bit(x: Var) -> int:
    return 1 << (x.bits - 1)
