"""Powers with a constant exponent or base.

Complex powers stay: they go through a logarithm, and products give other special values.
"""

from typing import Any

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import F32, F64
from hloom.transforms.simplify.definition import Exactness, rule

# With no zero to round to, an f8E8M0FNU product that underflows is NaN.
x = m.var("x").where(lambda value: m.is_integer(value) or m.is_signed_float(value))

# This takes ten products at most, far fewer than the logarithm and exponential of a power.
_MAX_EXPONENT = 64


@rule(m.power(x, m.ZERO), exactness=Exactness.EXACT)
def zeroth_power_as_one(x: Value) -> Value:
    # IEEE 754 gives 1 for NaN too.
    return hlo.full_like(x, 1)


@rule(m.power(x, m.ONE), exactness=Exactness.EXACT)
def first_power_as_base(x: Value) -> Value:
    return x


@rule(m.power(x, m.splat(2)), exactness=Exactness.ROUNDING)
def square_as_product(x: Value) -> Value:
    return hlo.multiply(x, x)


@rule(m.power(x, m.splat(3)), exactness=Exactness.ROUNDING)
def cube_as_products(x: Value) -> Value:
    # Narrow floats round after each op, and would round the square where the power does not.
    dtype = graph.dtype(x)
    wide = hlo.convert(x, F32) if dtype.is_narrow_float else x
    return hlo.convert(hlo.multiply(hlo.multiply(wide, wide), wide), dtype)


@rule(m.power(x.where(m.is_float), m.splat(-1)), exactness=Exactness.ROUNDING)
def inverse_power_as_division(x: Value) -> Value:
    return hlo.divide(hlo.full_like(x, 1), x)


@rule(m.power(x.where(m.is_signed), m.splat(-1)), exactness=Exactness.EXACT)
def inverse_integer_power_as_select(x: Value) -> Value:
    # Not a division: 1 / 0 is -1, but 0 to a negative power is 0.
    is_unit = hlo.compare("EQ", hlo.abs_(x), hlo.full_like(x, 1))
    return hlo.select(is_unit, x, hlo.full_like(x, 0))


def _repeated_product(base: Value, count: int) -> Value:
    """`base` to a positive power, by squaring."""
    result = base
    for bit in f"{count:b}"[1:]:
        result = hlo.multiply(result, result)
        if bit == "1":
            result = hlo.multiply(result, base)
    return result


def _root_base(x: Value) -> Value:
    """A fractional power takes -inf for +inf and -0 for +0, which a root does not."""
    infinity = hlo.full_like(x, np.inf)
    is_lowest = hlo.compare("EQ", x, hlo.full_like(x, -np.inf))
    return hlo.select(is_lowest, infinity, hlo.add(x, hlo.full_like(x, 0)))


@rule(
    m.power(x, m.splat(0.5, -0.5) & m.scalar("exponent")).where(m.is_ieee_float),
    exactness=Exactness.ROUNDING,
)
def half_power_as_root(x: Value, exponent: Any) -> Value:
    root = hlo.sqrt if exponent > 0 else hlo.rsqrt
    return root(_root_base(x))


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
        result = hlo.multiply(result, hlo.sqrt(base))
    return hlo.convert(result, dtype)


@rule(m.power(x, m.scalar("exponent")).where(m.is_integer), exactness=Exactness.EXACT)
def integer_power_as_products(x: Value, exponent: Any) -> Value | None:
    return _repeated_product(x, int(exponent)) if 1 < exponent <= _MAX_EXPONENT else None


@rule(m.power(m.ONE & x, m.ANY), exactness=Exactness.EXACT)
def power_of_one(x: Value) -> Value:
    # IEEE 754 gives 1 for a NaN exponent too.
    return x


@rule(m.power(m.splat(2), x).where(m.is_integer), exactness=Exactness.EXACT)
def power_of_two_as_shift(x: Value) -> Value:
    # Both give 0 for an exponent that is negative or beyond the width.
    return hlo.shift_left(hlo.full_like(x, 1), x)
