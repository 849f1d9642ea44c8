"""Boolean and bitwise algebra, and shifts."""

from typing import Any

import numpy as np

from hloom.dialect import folding, graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x, y = m.var("x"), m.var("y")


def _has_every_bit(value: Value) -> bool:
    element = folding.splat_element(value)
    return element is not None and not np.invert(element)


ALL_ONES = m.ANY.where(_has_every_bit)


@rule(m.and_(ALL_ONES, x) | m.or_(m.ZERO, x) | m.xor(m.ZERO, x), exactness=Exactness.EXACT)
def neutral_mask(x: Value) -> Value:
    return x


@rule(m.and_(m.ZERO & x, m.ANY) | m.or_(ALL_ONES & x, m.ANY), exactness=Exactness.EXACT)
def saturated_mask(x: Value) -> Value:
    return x


@rule(m.xor(ALL_ONES, x), exactness=Exactness.EXACT)
def xor_as_not(x: Value) -> Value:
    return hlo.not_(x)


@rule(m.and_(x, x) | m.or_(x, x), exactness=Exactness.EXACT)
def bitwise_idempotence(x: Value) -> Value:
    return x


@rule(m.xor(x, x) | m.and_(m.not_(x), x), exactness=Exactness.EXACT)
def no_bit_set(x: Value) -> Value:
    return hlo.full_like(x, 0)


@rule(m.or_(m.not_(x), x) | m.xor(m.not_(x), x), exactness=Exactness.EXACT)
def every_bit_set(x: Value) -> Value:
    return hlo.full_like(x, np.invert(np.zeros((), graph.dtype(x).numpy)))


@rule(m.not_(m.not_(x)) | m.xor(m.xor(x, y), y), exactness=Exactness.EXACT)
def inversions_cancel(x: Value) -> Value:
    return x


@rule(m.and_(m.or_(x, m.ANY), x) | m.or_(m.and_(x, m.ANY), x), exactness=Exactness.EXACT)
def bitwise_absorption(x: Value) -> Value:
    return x


@rule(
    m.and_(m.and_(x, m.ANY).as_value("inner"), x) | m.or_(m.or_(x, m.ANY).as_value("inner"), x),
    exactness=Exactness.EXACT,
)
def repeated_mask(inner: Value) -> Value:
    return inner


_not_x, _not_y = m.not_(x).where(m.has_one_use), m.not_(y).where(m.has_one_use)


@rule(m.and_(_not_x, _not_y) | m.or_(_not_x, _not_y), exactness=Exactness.EXACT)
def de_morgan(x: Value, y: Value, root: Operation) -> Value:
    return hlo.not_(hlo.or_(x, y) if root.name == "stablehlo.and" else hlo.and_(x, y))


_LOGICAL_SHIFTS = ("stablehlo.shift_left", "stablehlo.shift_right_logical")
_SHIFTS = (*_LOGICAL_SHIFTS, "stablehlo.shift_right_arithmetic")


def _distance(count: Any, bits: int) -> int:
    """A negative count shifts as far as one beyond the width does."""
    return int(count) if 0 <= int(count) < bits else bits


@rule(m.op(_SHIFTS, x, m.ZERO) | m.op(_SHIFTS, m.ZERO & x, m.ANY), exactness=Exactness.EXACT)
def neutral_shift(x: Value) -> Value:
    return x


@rule(m.op(_LOGICAL_SHIFTS, x, m.scalar("count")), exactness=Exactness.EXACT)
def shift_beyond_width(x: Value, count: Any) -> Value | None:
    bits = graph.dtype(x).bits
    return hlo.full_like(x, 0) if _distance(count, bits) == bits else None


@rule(
    m.op(_SHIFTS, m.op(_SHIFTS, x, m.scalar("first")).as_op("inner"), m.scalar("second")),
    exactness=Exactness.EXACT,
)
def shift_of_shift(
    x: Value, first: Any, second: Any, inner: Operation, root: Operation
) -> Value | None:
    if inner.name != root.name:
        return None
    bits = graph.dtype(x).bits
    count = hlo.full_like(x, min(_distance(first, bits) + _distance(second, bits), bits))
    return hlo.create(root.name.removeprefix("stablehlo."), [x, count], [x.type]).result
