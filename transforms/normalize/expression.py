"""Elementwise StableHLO written with Python's operators, for formulas of more than a few ops."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.dtypes import DType

# A number stands for a splat of the other operand's type.
Operand: TypeAlias = "Expr | float"


def _operator(build: Callable[[Value, Value], Value]) -> Callable[["Expr", Operand], "Expr"]:
    return lambda x, y: Expr(build(x.value, x.like(y).value))


def _reflected(build: Callable[[Value, Value], Value]) -> Callable[["Expr", float], "Expr"]:
    return lambda x, y: Expr(build(x.like(y).value, x.value))


def _comparison(direction: str) -> Callable[["Expr", Operand], "Expr"]:
    return _operator(lambda x, y: hlo.compare(direction, x, y))


def _function(build: Callable[[Value], Value]) -> Callable[["Expr"], "Expr"]:
    return lambda x: Expr(build(x.value))


class Expr:
    """A tensor. Each operation on it builds an op at the insertion point."""

    def __init__(self, value: Value) -> None:
        self.value = value

    @property
    def dtype(self) -> DType:
        return graph.dtype(self.value)

    def like(self, other: Operand) -> "Expr":
        return other if isinstance(other, Expr) else Expr(hlo.full_like(self.value, other))

    __add__, __radd__ = _operator(hlo.add), _reflected(hlo.add)
    __sub__, __rsub__ = _operator(hlo.subtract), _reflected(hlo.subtract)
    __mul__, __rmul__ = _operator(hlo.multiply), _reflected(hlo.multiply)
    __truediv__, __rtruediv__ = _operator(hlo.divide), _reflected(hlo.divide)
    __and__, __or__, __xor__ = _operator(hlo.and_), _operator(hlo.or_), _operator(hlo.xor)
    __lshift__, __rshift__ = _operator(hlo.shift_left), _operator(hlo.shift_right_logical)
    __lt__, __le__ = _comparison("LT"), _comparison("LE")
    __gt__, __ge__ = _comparison("GT"), _comparison("GE")
    eq, ne = _comparison("EQ"), _comparison("NE")
    max, min = _operator(hlo.maximum), _operator(hlo.minimum)
    atan2, power = _operator(hlo.atan2), _operator(hlo.power)
    __neg__, __abs__, __invert__ = _function(hlo.negate), _function(hlo.abs_), _function(hlo.not_)
    sqrt, cbrt = _function(hlo.sqrt), _function(hlo.cbrt)
    exp, expm1 = _function(hlo.exponential), _function(hlo.exponential_minus_one)
    log, log1p = _function(hlo.log), _function(hlo.log_plus_one)
    sin, cos, tan = _function(hlo.sine), _function(hlo.cosine), _function(hlo.tan)
    floor, round = _function(hlo.floor), _function(hlo.round_nearest_even)
    is_finite = _function(hlo.is_finite)

    def is_nan(self) -> "Expr":
        return self.ne(self)

    def is_inf(self) -> "Expr":
        return abs(self).eq(np.inf)

    def convert(self, dtype: DType) -> "Expr":
        return Expr(hlo.convert(self.value, dtype))

    def bitcast(self, dtype: DType) -> "Expr":
        return self if dtype is self.dtype else Expr(hlo.bitcast_convert(self.value, dtype))

    def to_bits(self) -> "Expr":
        return self.bitcast(dtypes.signed(self.dtype.bits))

    def copysign(self, sign: "Expr") -> "Expr":
        sign_bit = sign.to_bits() & -(1 << self.dtype.bits - 1)
        return (abs(self).to_bits() | sign_bit).bitcast(self.dtype)

    def leading_half(self) -> "Expr":
        """An f32 or f64 cut to so few digits that its square is exact."""
        return (self.to_bits() & -(1 << {32: 12, 64: 27}[self.dtype.bits])).bitcast(self.dtype)

    def rounded(self) -> "Expr":
        """The same f32 or f64, through an op that costs nothing but keeps a product out of FMAs."""
        info = np.finfo(self.dtype.numpy)
        return self.reduce_precision(info.nexp, info.nmant)

    def reduce_precision(self, exponent_bits: int, mantissa_bits: int) -> "Expr":
        attributes = {
            "exponent_bits": ir.IntegerAttr.get(dtypes.I32.mlir, exponent_bits),
            "mantissa_bits": ir.IntegerAttr.get(dtypes.I32.mlir, mantissa_bits),
        }
        op = hlo.create("reduce_precision", [self.value], [self.value.type], attributes)
        return Expr(op.result)

    def polynomial(self, coefficients: Sequence[float]) -> "Expr":
        """Horner's rule, with the coefficient of lowest degree first."""
        total = self.like(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = total * self + coefficient
        return total


def where(pred: Expr, on_true: Operand, on_false: Operand) -> Expr:
    """`select`. One of the two choices must be a tensor."""
    like = on_true if isinstance(on_true, Expr) else on_false
    assert isinstance(like, Expr)
    return Expr(hlo.select(pred.value, like.like(on_true).value, like.like(on_false).value))
