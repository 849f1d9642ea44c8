"""Identities of sums, products and quotients.

Complex products stay: even a factor of 1 turns an infinite part into NaN.
"""

import math
from typing import Any

import ml_dtypes

from hloom.dialect import hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.transforms.simplify.definition import Exactness, rule

x, y = m.var("x"), m.var("y")


# -0 + 0 is +0, so the zero that changes no float is -0 in a sum and +0 in a difference.
# As a complex number, -0 has +0 for its imaginary part.
@rule(
    m.add(m.splat(-0.0), x).where(m.is_not_complex) | m.subtract(x, m.splat(0.0)),
    exactness=Exactness.EXACT,
)
def neutral_term(x: Value) -> Value:
    return x


@rule(
    (m.multiply(m.ONE, x) | m.divide(x, m.ONE)).where(m.is_not_complex), exactness=Exactness.EXACT
)
def neutral_factor(x: Value) -> Value:
    return x


@rule(m.multiply(m.ZERO, x).where(m.is_integer_or_bool), exactness=Exactness.EXACT)
def integer_product_with_zero(x: Value) -> Value:
    return hlo.full_like(x, 0)


@rule(m.subtract(x, x).where(m.is_integer), exactness=Exactness.EXACT)
def integer_self_difference(x: Value) -> Value:
    return hlo.full_like(x, 0)


CANCELLING_TERMS = (
    m.subtract(m.add(x, y), y) | m.add(m.subtract(x, y), y) | m.subtract(y, m.subtract(y, x))
)


@rule(CANCELLING_TERMS.where(m.is_integer), exactness=Exactness.EXACT)
def integer_terms_cancel(x: Value) -> Value:
    return x


# 0 % 0 is 0 too, since a remainder by zero is the dividend.
@rule(m.remainder(x, m.splat(1, -1) | x).where(m.is_integer), exactness=Exactness.EXACT)
def integer_remainder_is_zero(x: Value) -> Value:
    return hlo.full_like(x, 0)


@rule(
    m.remainder(m.remainder(m.ANY, y).as_value("x"), y).where(m.is_not_complex),
    exactness=Exactness.EXACT,
)
def repeated_remainder(x: Value) -> Value:
    return x


@rule(m.divide(x, m.scalar("divisor")).where(m.is_ieee_float), exactness=Exactness.EXACT)
def division_by_power_of_two(x: Value, divisor: Any) -> Value | None:
    if abs(math.frexp(float(divisor))[0]) != 0.5:
        return None
    reciprocal, limits = 1 / float(divisor), ml_dtypes.finfo(divisor.dtype)  # type: ignore[no-untyped-call]
    # A subnormal reciprocal is exact too, but many CPUs multiply by one slowly.
    if not float(limits.smallest_normal) <= abs(reciprocal) <= float(limits.max):
        return None
    return hlo.multiply(x, hlo.full_like(x, reciprocal))
