"""Two splat constants of a chain become one. Integers wrap, so for them this is exact."""

from typing import Any

import ml_dtypes
import numpy as np

from hloom.dialect import evaluation, graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x, first, second = m.var("x"), m.scalar("first"), m.scalar("second")


def _chain(name: str) -> m.Pattern:
    return m.op(f"stablehlo.{name}", m.op(f"stablehlo.{name}", first, x), second)


@rule(
    _chain("and")
    | _chain("or")
    | _chain("xor")
    | _chain("maximum")
    | _chain("minimum")
    | _chain("multiply").where(m.is_integer),
    exactness=Exactness.EXACT,
)
def combine_constants(x: Value, first: Any, second: Any, root: Operation) -> Value | None:
    element = evaluation.elementwise(root, [np.array([first]), np.array([second])])
    if element is None:
        return None
    name = root.name.removeprefix("stablehlo.")
    return hlo.create(name, [x, hlo.full_like(x, element[0])], [x.type]).result


@rule(_chain("multiply").where(m.is_ieee_float), exactness=Exactness.FAST_MATH)
def combine_float_factors(x: Value, first: Any, second: Any) -> Value | None:
    product, limits = float(first) * float(second), ml_dtypes.finfo(first.dtype)  # type: ignore[no-untyped-call]
    if not float(limits.smallest_normal) <= abs(product) <= float(limits.max):
        return None
    return hlo.multiply(x, hlo.full_like(x, product))


def _offset(term: m.Pattern, constant: m.Pattern) -> m.Pattern:
    return m.add(term, constant) | m.subtract(term, constant) | m.subtract(constant, term)


_two_offsets = _offset(_offset(x, first).as_op("inner"), second)


def _signs(op: Operation, term: Value) -> tuple[int, int]:
    """The signs with which `term` and the constant beside it enter a sum or difference."""
    if op.name == "stablehlo.add":
        return 1, 1
    return (1, -1) if op.operands[0] == term else (-1, 1)


def _merge_offsets(
    x: Value, first: Any, second: Any, inner: Operation, root: Operation
) -> Value | None:
    x_sign, first_sign = _signs(inner, x)
    inner_sign, second_sign = _signs(root, inner.result)
    dtype = graph.dtype(x)
    number = float if dtype.is_float else int
    total = inner_sign * first_sign * number(first) + second_sign * number(second)
    if dtype.is_integer:
        offset = hlo.full_like(x, np.uint64(total % 2**64))
    elif abs(total) <= float(ml_dtypes.finfo(dtype.numpy).max):  # type: ignore[no-untyped-call]
        offset = hlo.full_like(x, total)
    else:
        return None
    return hlo.add(x, offset) if x_sign == inner_sign else hlo.subtract(offset, x)


@rule(_two_offsets.where(m.is_integer), exactness=Exactness.EXACT)
def combine_integer_offsets(
    x: Value, first: Any, second: Any, inner: Operation, root: Operation
) -> Value | None:
    return _merge_offsets(x, first, second, inner, root)


@rule(_two_offsets.where(m.is_ieee_float), exactness=Exactness.FAST_MATH)
def combine_float_offsets(
    x: Value, first: Any, second: Any, inner: Operation, root: Operation
) -> Value | None:
    return _merge_offsets(x, first, second, inner, root)
