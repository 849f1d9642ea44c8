"""Maximum, minimum and clamp. All three propagate NaN, and order -0 below +0."""

import math

from hloom.dialect import folding, graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.transforms.simplify.definition import Exactness, rule

x, low, high = m.var("x"), m.var("low"), m.var("high")


def _is_limit(value: Value, upper: bool) -> bool:
    element = folding.splat_element(value)
    if element is None or (dtype := graph.dtype(value)).is_complex:
        return False
    if dtype.is_float:
        return float(element) == (math.inf if upper else -math.inf)
    return int(element) == dtype.limits[upper]


LOWEST = m.ANY.where(lambda value: _is_limit(value, upper=False))
HIGHEST = m.ANY.where(lambda value: _is_limit(value, upper=True))


@rule(m.maximum(LOWEST, x) | m.minimum(HIGHEST, x), exactness=Exactness.EXACT)
def neutral_extremum(x: Value) -> Value:
    return x


@rule(
    (m.maximum(HIGHEST & x, m.ANY) | m.minimum(LOWEST & x, m.ANY)).where(m.is_integer_or_bool),
    exactness=Exactness.EXACT,
)
def saturated_extremum(x: Value) -> Value:
    return x


@rule(m.maximum(x, x) | m.minimum(x, x) | m.clamp(x, x, x), exactness=Exactness.EXACT)
def extremum_of_equals(x: Value) -> Value:
    return x


@rule(
    (
        m.maximum(m.maximum(x, m.ANY).as_value("inner"), x)
        | m.minimum(m.minimum(x, m.ANY).as_value("inner"), x)
        | m.clamp(low, m.clamp(low, m.ANY, high).as_value("inner"), high)
    ).where(m.is_not_complex),
    exactness=Exactness.EXACT,
)
def repeated_extremum(inner: Value) -> Value:
    return inner


@rule(
    (m.maximum(m.minimum(x, m.ANY), x) | m.minimum(m.maximum(x, m.ANY), x)).where(
        m.is_integer_or_bool
    ),
    exactness=Exactness.EXACT,
)
def extremum_absorption(x: Value) -> Value:
    return x


@rule(m.clamp(LOWEST, x, high), exactness=Exactness.EXACT)
def clamp_as_minimum(x: Value, high: Value) -> Value:
    return hlo.minimum(x, _spread(high, x))


@rule(m.clamp(low, x, HIGHEST), exactness=Exactness.EXACT)
def clamp_as_maximum(x: Value, low: Value) -> Value:
    return hlo.maximum(x, _spread(low, x))


def _spread(bound: Value, like: Value) -> Value:
    """A bound may be a scalar (clamp_c1, clamp_c2)."""
    return bound if graph.rank(bound) else hlo.broadcast_in_dim(bound, graph.shape(like))
