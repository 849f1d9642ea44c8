"""Negation, absolute value and sign."""

from typing import Any

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x, y = m.var("x"), m.var("y")


def can_negate(value: Value) -> bool:
    return m.is_integer(value) or m.is_signed_float(value)


negated_x, negated_y = m.negate(x).where(can_negate), m.negate(y).where(can_negate)
_LOGISTIC = m.divide(m.ONE, m.add(m.ONE, m.exponential(m.ANY)))


def _feeds_logistic(value: Value) -> bool:
    """`hloom-expand-logistic` knows `1 / (1 + exp(-x))` by its negation."""
    values = [value]
    for name in ("stablehlo.exponential", "stablehlo.add", "stablehlo.divide"):
        values = [op.result for v in values for op in graph.users(v) if op.name == name]
    return any(map(_LOGISTIC.match, values))


@rule(m.negate(negated_x), exactness=Exactness.EXACT)
def double_negation(x: Value, root: Operation) -> Value | None:
    return None if _feeds_logistic(root.result) else x


@rule(
    (m.multiply(m.splat(-1), x) | m.divide(x, m.splat(-1)) | m.subtract(m.splat(-0.0), x)).where(
        can_negate
    ),
    exactness=Exactness.EXACT,
)
def arithmetic_as_negation(x: Value) -> Value:
    return hlo.negate(x)


@rule(m.add(negated_y, x), exactness=Exactness.EXACT)
def sum_with_negation(x: Value, y: Value) -> Value:
    return hlo.subtract(x, y)


@rule(m.subtract(x, negated_y), exactness=Exactness.EXACT)
def difference_with_negation(x: Value, y: Value) -> Value:
    return hlo.add(x, y)


# With equal floats, both differences are +0.
@rule(m.negate(m.subtract(x, y).where(m.is_integer, m.has_one_use)), exactness=Exactness.EXACT)
def negated_integer_difference(x: Value, y: Value) -> Value:
    return hlo.subtract(y, x)


# Not integer quotients: MIN is its own negation, and x / 0 is -1 for either sign.
@rule(
    m.multiply(negated_x, negated_y) | m.divide(negated_x, negated_y).where(m.is_float),
    exactness=Exactness.EXACT,
)
def negations_cancel(x: Value, y: Value, root: Operation) -> Value:
    return (hlo.multiply if root.name == "stablehlo.multiply" else hlo.divide)(x, y)


@rule(m.multiply(negated_x, m.scalar("factor")), exactness=Exactness.EXACT)
def negation_into_factor(x: Value, factor: Any) -> Value:
    return hlo.multiply(x, hlo.full_like(x, np.negative(np.asarray(factor))))


@rule(m.abs_(negated_x), exactness=Exactness.EXACT)
def abs_of_negation(x: Value) -> Value:
    return hlo.abs_(x)


# Not sqrt, which keeps -0, nor an integer square, which wraps.
_never_negative = m.abs_(m.ANY) | (m.multiply(y, y) | m.exponential(m.ANY)).where(m.is_float)


@rule(m.abs_(_never_negative.as_value("x")), exactness=Exactness.EXACT)
def redundant_abs(x: Value) -> Value:
    return x


@rule(m.multiply(m.abs_(x), m.abs_(x)), exactness=Exactness.EXACT)
def square_of_abs(x: Value) -> Value | None:
    return None if m.is_complex(x) else hlo.multiply(x, x)


@rule(m.sign(m.sign(m.ANY).as_value("x")).where(m.is_not_complex), exactness=Exactness.EXACT)
def repeated_sign(x: Value) -> Value:
    return x
