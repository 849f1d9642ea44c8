"""Identities of the real numbers that floats do not keep.

None touches a comparison, so tests for NaN, such as that in the reducer of argmax, still work.
"""

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, Rule, rule
from hloom.transforms.simplify.rules.arithmetic import CANCELLING_TERMS

x, y, z = m.var("x"), m.var("y"), m.var("z")


def _on_floats(pattern: m.Pattern) -> Callable[[Callable[..., Value | None]], Rule]:
    return rule(pattern.where(m.is_ieee_float), exactness=Exactness.FAST_MATH)


def _only(pattern: m.Pattern) -> m.Pattern:
    """An op that goes away with the root. Otherwise the rewrite would add work."""
    return pattern.where(m.has_one_use)


@_on_floats(m.add(m.ZERO, x) | m.subtract(x, m.ZERO))
def float_sum_with_zero(x: Value) -> Value:
    return x


@_on_floats(m.subtract(m.ZERO, x))
def float_difference_from_zero(x: Value) -> Value:
    return hlo.negate(x)


@_on_floats(m.multiply(m.ZERO, x) | m.divide(m.ZERO, x) | m.subtract(x, x))
def float_result_is_zero(x: Value) -> Value:
    return hlo.full_like(x, 0)


@_on_floats(m.divide(x, x))
def float_self_quotient(x: Value) -> Value:
    return hlo.full_like(x, 1)


@_on_floats(CANCELLING_TERMS | m.divide(m.multiply(x, y), y) | m.multiply(m.divide(x, y), y))
def float_operands_cancel(x: Value) -> Value:
    return x


@_on_floats(m.divide(x, m.scalar("divisor")))
def division_by_constant(x: Value, divisor: Any) -> Value | None:
    smallest = float(ml_dtypes.finfo(divisor.dtype).smallest_normal)  # type: ignore[no-untyped-call]
    if not smallest <= abs(float(divisor)) <= 1 / smallest:
        return None
    return hlo.multiply(x, hlo.full_like(x, 1 / float(divisor)))


@_on_floats(m.divide(x, m.broadcast_in_dim(y).as_op("broadcast")))
def division_by_broadcast(x: Value, y: Value, broadcast: Operation) -> Value | None:
    # The reciprocal of an f16 overflows for everyday divisors.
    if graph.size(y) >= graph.size(x) or graph.dtype(x).is_narrow_float:
        return None
    reciprocal = hlo.divide(hlo.full_like(y, 1), y)
    dimensions = graph.integers(broadcast, "broadcast_dimensions")
    return hlo.multiply(x, hlo.broadcast_in_dim(reciprocal, graph.shape(x), dimensions))


@_on_floats(m.divide(x, _only(m.sqrt(y))))
def division_by_sqrt(x: Value, y: Value) -> Value:
    return hlo.multiply(x, hlo.rsqrt(y))


@_on_floats(m.divide(x, _only(m.rsqrt(y))))
def division_by_rsqrt(x: Value, y: Value) -> Value:
    return hlo.multiply(x, hlo.sqrt(y))


@_on_floats(m.divide(x, _only(m.exponential(y))))
def division_by_exponential(x: Value, y: Value) -> Value:
    return hlo.multiply(x, hlo.exponential(hlo.negate(y)))


@_on_floats(m.divide(x, _only(m.divide(y, z))))
def division_by_quotient(x: Value, y: Value, z: Value) -> Value:
    return hlo.divide(hlo.multiply(x, z), y)


@_on_floats(
    m.log(m.exponential(x))
    | m.exponential(m.log(x))
    | m.log_plus_one(m.exponential_minus_one(x))
    | m.exponential_minus_one(m.log_plus_one(x))
    | m.multiply(m.sqrt(x), m.sqrt(x))
)
def inverse_functions_cancel(x: Value) -> Value:
    return x


@_on_floats(m.sqrt(m.multiply(x, x)))
def sqrt_of_square(x: Value) -> Value:
    return hlo.abs_(x)


@_on_floats(m.multiply(_only(m.exponential(x)), _only(m.exponential(y))))
def product_of_exponentials(x: Value, y: Value) -> Value:
    return hlo.exponential(hlo.add(x, y))


@_on_floats(m.log(_only(m.sqrt(x) | m.rsqrt(x)).as_op("inner")))
def log_of_root(x: Value, inner: Operation) -> Value:
    exponent = 0.5 if inner.name == "stablehlo.sqrt" else -0.5
    return hlo.multiply(hlo.log(x), hlo.full_like(x, exponent))


@_on_floats(m.power(_only(m.exponential(x)), y))
def power_of_exponential(x: Value, y: Value) -> Value:
    return hlo.exponential(hlo.multiply(x, y))


@_on_floats(m.power(m.scalar("base"), x))
def power_of_constant(x: Value, base: Any) -> Value | None:
    # The exponential magnifies the rounding of the product, too much for a narrow float.
    if not 0 < float(base) < math.inf or graph.dtype(x).is_narrow_float:
        return None
    return hlo.exponential(hlo.multiply(x, hlo.full_like(x, math.log(base))))
