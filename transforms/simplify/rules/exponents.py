"""Powers beyond those of `powers`: roots, longer products, and constant bases."""

from typing import Any

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import F32, F64
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x")

# This takes ten products at most, far fewer than the logarithm and exponential of a power.
_MAX_EXPONENT = 64


def _repeated_product(base: Value, count: int) -> Value:
    """`base` to a positive power, by squaring."""
    result = base
    for bit in f"{count:b}"[1:]:
        result = hlo.multiply(result, result)
        if bit == "1":
            result = hlo.multiply(result, base)
    return result


def _root_base(x: Value) -> Value:
    """A fractional power takes -inf for +inf, where a root gives NaN."""
    infinity = hlo.full_like(x, np.inf)
    is_lowest = hlo.compare("EQ", x, hlo.full_like(x, -np.inf))
    return hlo.select(is_lowest, infinity, x)


@rule(
    m.power(x, m.splat(0.5, -0.5) & m.scalar("exponent")).where(m.is_ieee_float),
    exactness=Exactness.ROUNDING,
)
def half_power_as_root(x: Value, exponent: Any) -> Value:
    root = hlo.sqrt if exponent > 0 else hlo.rsqrt
    return hlo.abs_(root(_root_base(x)))


@rule(
    m.power(x, m.splat(4, -2) & m.scalar("exponent")).where(m.is_ieee_float),
    exactness=Exactness.ROUNDING,
)
def power_as_square_of_power(x: Value, exponent: Any) -> Value:
    # The first rounding counts twice, so the error is below 3 ULP. The reciprocal comes first
    # because x * x overflows where x^-2 is still subnormal.
    dtype = graph.dtype(x)
    wide = hlo.convert(x, F32) if dtype.is_narrow_float else x
    root = hlo.multiply(wide, wide) if exponent > 0 else hlo.divide(hlo.full_like(wide, 1), wide)
    return hlo.convert(hlo.multiply(root, root), dtype)


@rule(m.power(x, m.scalar("exponent")).where(m.is_ieee_float), exactness=Exactness.ROUNDING)
def power_as_wider_products(x: Value, exponent: Any) -> Value | None:
    """Whole and half exponents, in a type whose spare digits absorb the roundings."""
    dtype, magnitude = graph.dtype(x), abs(float(exponent))
    if dtype is F64 or not 1 < magnitude <= _MAX_EXPONENT or magnitude % 0.5:
        return None
    has_half = bool(magnitude % 1)
    base = hlo.convert(_root_base(x) if has_half else x, F32 if dtype.is_narrow_float else F64)
    if exponent < 0:
        base = hlo.divide(hlo.full_like(base, 1), base)
    result = _repeated_product(base, int(magnitude))
    if has_half:
        result = hlo.abs_(hlo.multiply(result, hlo.sqrt(base)))
    return hlo.convert(result, dtype)


@rule(m.power(x, m.scalar("exponent")).where(m.is_integer), exactness=Exactness.EXACT)
def integer_power_as_products(x: Value, exponent: Any) -> Value | None:
    return _repeated_product(x, int(exponent)) if 1 < exponent <= _MAX_EXPONENT else None


@rule(m.power(m.ONE & x, m.ANY).where(m.is_not_complex), exactness=Exactness.EXACT)
def power_of_one(x: Value) -> Value:
    # IEEE 754 gives 1 for a NaN exponent too.
    return x


@rule(m.power(m.splat(2), x).where(m.is_integer), exactness=Exactness.EXACT)
def power_of_two_as_shift(x: Value) -> Value:
    # Both give 0 for an exponent that is negative or beyond the width.
    return hlo.shift_left(hlo.full_like(x, 1), x)
