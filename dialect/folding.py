"""What is known at compile time about the elements of a value."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from hloom.dialect import constants, evaluation, graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.constants import Array

_TRANSPARENT = ("stablehlo.broadcast_in_dim", "stablehlo.convert", "stablehlo.reshape")
CONSTANT_PRODUCERS = frozenset({"stablehlo.constant", *_TRANSPARENT})

_splats: ContextVar[dict[Value, Any] | None] = ContextVar("splats", default=None)


@contextmanager
def remembering() -> Iterator[dict[Value, Any]]:
    """Have `splat_element` keep its answers. Whoever erases an op must first clear them."""
    known: dict[Value, Any] = {}
    token = _splats.set(known)
    try:
        yield known
    finally:
        _splats.reset(token)


def splat_element(value: Value) -> Any | None:
    """The NumPy scalar that fills `value`, seen through broadcasts, reshapes and converts."""
    if (known := _splats.get()) is None:
        return _splat_element(value)
    if value not in known:
        known[value] = _splat_element(value)
    return known[value]


def _splat_element(value: Value) -> Any | None:
    source, steps = _trace(value)
    element = None if source is None else constants.read_splat(source)
    for op in steps:
        if element is not None and op.name == "stablehlo.convert":
            element = evaluation.convert(element, graph.dtype(op.result))
    return None if element is None else element[()]


def elements(value: Value) -> Array | None:
    """The read-only elements of a constant, seen through broadcasts, reshapes and converts."""
    if (element := splat_element(value)) is not None:
        return np.broadcast_to(element, graph.shape(value))
    source, steps = _trace(value)
    if source is None or not constants.is_dense(source):
        return None
    array: Array | None = constants.read(source)
    for op in steps:
        array = None if array is None else evaluation.evaluate(op, [array])
    return array


def _trace(value: Value) -> tuple[Operation | None, list[Operation]]:
    """The constant op behind `value`, and the ops that lead from it to `value`."""
    steps = []
    op = graph.producer(value)
    while op is not None and op.name in _TRANSPARENT:
        steps.append(op)
        op = graph.producer(op.operands[0])
    if op is None or op.name != "stablehlo.constant":
        return None, []
    return op, steps[::-1]
