"""Recognises reducers that commute, whose elements alone may be reordered, and identities."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from hloom.dialect import evaluation, folding, graph, traits, views
from hloom.dialect.bindings import Block, Operation, Value
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType

_DIRECTIONS = {
    name: getattr(operator, name.lower()) for name in ["EQ", "NE", "LT", "LE", "GT", "GE"]
}
_LOGIC: dict[str, Callable[..., Any]] = {
    "stablehlo.and": operator.and_,
    "stablehlo.not": operator.not_,
    "stablehlo.or": operator.or_,
    "stablehlo.xor": operator.xor,
}
# Beside an infinity these see only numbers at which they are exact.
_LOGARITHMIC: dict[str, np.ufunc] = {
    "stablehlo.exponential": np.exp,
    "stablehlo.log": np.log,
    "stablehlo.log_plus_one": np.log1p,
}


def monoids(block: Block) -> list[str] | None:
    """The op of each result, if each is one commutative op of its own two arguments."""
    results, names = graph.yielded(block), []
    for index, result in enumerate(results):
        op = graph.producer(result, *traits.COMMUTATIVE)
        pair = {block.arguments[index], block.arguments[index + len(results)]}
        if op is None or set(op.operands) != pair:
            return None
        names.append(op.name.removeprefix("stablehlo."))
    # The f8 types lack the infinities or the zeros that an identity needs.
    has_f8 = any(graph.dtype(x).is_float and graph.dtype(x).bits == 8 for x in results)
    return None if has_f8 else names


def identity(monoid: str, dtype: DType) -> Any:
    """The element that changes no bit of what it is combined with."""
    if dtype.is_float:
        number = {"add": -0.0, "multiply": 1, "maximum": -math.inf, "minimum": math.inf}[monoid]
    elif dtype.is_complex:
        real = identity(monoid, dtype.part)
        return np.array(complex(real, 0 if monoid == "multiply" else real), dtype.numpy)
    elif dtype.is_bool:
        number = monoid in ("and", "minimum", "multiply")
    else:
        low, high = dtype.limits
        ones = -1 if dtype.is_signed else high
        numbers = {"multiply": 1, "and": ones, "maximum": low, "minimum": high}
        number = numbers.get(monoid, 0)
    return np.array(number, dtype.numpy)


def are_infinite_identities(block: Block, inits: Sequence[Value]) -> bool:
    """Whether `inits` are infinities that leave samples as they are, as in log-add-exp."""
    infinities, samples = list[Array](), list[Array]()
    for init, dtype in zip(inits, map(graph.dtype, block.arguments), strict=False):
        element = folding.splat_element(init)
        if element is None or not dtype.is_float or not math.isinf(element):
            return False
        limits = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]
        sizes = np.array([0, limits.smallest_normal, 1, limits.max, np.inf, np.nan], dtype.numpy)
        samples.append(np.roll(np.concatenate([sizes, -sizes]), len(samples)))
        infinities.append(np.full_like(samples[-1], element))
    found = (_run(block, pair) for pair in (infinities + samples, samples + infinities))
    return all(
        y is not None and ((x == y) | (np.isnan(x) & np.isnan(y))).all()
        for results in found
        for x, y in zip(samples, results, strict=True)
    )


def _run(block: Block, arguments: Sequence[Array]) -> list[Array | None]:
    """The results of a block of scalar ops on each element, or None for those that are unknown."""
    known: dict[Value, Array | None] = dict(zip(block.arguments, arguments, strict=True))

    def array(value: Value) -> Array | None:
        element = folding.splat_element(value)
        return known.get(value) if element is None else np.array([element])

    for op in graph.operations(block):
        operands = [x for x in map(array, op.operands) if x is not None]
        if len(operands) < len(op.operands):
            continue
        if op.name in evaluation.ELEMENTWISE:
            known[op.result] = evaluation.elementwise(op, operands)
        elif op.name in _LOGARITHMIC:
            with np.errstate(all="ignore"):
                known[op.result] = _LOGARITHMIC[op.name](*operands)
    return list(map(array, graph.yielded(block)))


def is_selection(block: Block) -> bool:
    """Whether a reducer picks between (value, index) pairs as argmax does, in either order.

    Such a reducer only compares, so a few samples cover all that it can tell apart. Which of two
    NaNs it keeps may depend on their order.
    """
    if len(block.arguments) != 4 or not graph.dtype(block.arguments[1]).is_integer:
        return False
    values = [0, 1, *([math.nan] if graph.dtype(block.arguments[0]).is_float else [])]
    for a, b in itertools.combinations_with_replacement(itertools.product(values, (0, 1)), 2):
        forward, backward = _select(block, [*a, *b]), _select(block, [*b, *a])
        if forward is None or repr(forward) not in (repr(a), repr(b)):
            return False
        if repr(forward) != repr(backward) and not (math.isnan(a[0]) and math.isnan(b[0])):
            return False
    return True


def _select(block: Block, samples: Sequence[float]) -> tuple[float, ...] | None:
    # Each number is tagged with its operand, since values and indices must not meet.
    known: dict[Value, tuple[int | None, Any]] = {
        argument: (index % 2, sample)
        for index, (argument, sample) in enumerate(zip(block.arguments, samples, strict=True))
    }
    for op in graph.operations(block)[:-1]:
        operands = [known.get(operand) for operand in op.operands]
        result = None if None in operands else _evaluate(op, operands)
        if result is None:
            return None
        known[op.result] = result
    results = [known.get(value, (None, None)) for value in graph.yielded(block)]
    return tuple(x for _, x in results) if [tag for tag, _ in results] == [0, 1] else None


def _evaluate(op: Operation, operands: Sequence[Any]) -> tuple[int | None, Any] | None:
    tags, numbers = [tag for tag, _ in operands], [number for _, number in operands]
    if op.name == "stablehlo.constant" and graph.dtype(op.result).is_bool:
        return None, bool(views.constant_value(op.result))
    if op.name in _LOGIC and set(tags) == {None}:
        return None, _LOGIC[op.name](*numbers)
    if len(tags) < 2 or tags[-1] != tags[-2]:
        return None
    if op.name == "stablehlo.compare" and not views.is_total_order(op):
        return None, _DIRECTIONS[views.comparison_direction(op)](*numbers)
    if op.name == "stablehlo.select" and tags[0] is None:
        return tags[1], numbers[1] if numbers[0] else numbers[2]
    if op.name in ("stablehlo.maximum", "stablehlo.minimum"):
        pick = max if op.name == "stablehlo.maximum" else min
        return tags[0], math.nan if any(map(math.isnan, numbers)) else pick(numbers)
    return None
