"""Powers with a small constant exponent.

Complex powers stay: they go through a logarithm, and products give other special values.
"""

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import F32
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x").where(m.is_not_complex)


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
