"""Compile-time values of the small tensors that shapes are computed from.

The values only decide shapes and branches. No arithmetic of the program is replaced by them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from hloom.dialect import constants, dtypes, folding, graph, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.constants import Array
from hloom.dialect.errors import UnsupportedError, unsupported
from hloom.dialect.graph import Shape

_MAX_ELEMENTS = 256
_EXACT_TYPES = {
    name
    for name, dtype in dtypes.DTYPES.items()
    if not dtype.is_narrow_float and not dtype.is_complex
}


def _divide(lhs: Array, rhs: Array) -> Any:
    if lhs.dtype.kind == "f":
        return lhs / rhs
    return np.where(rhs == 0, ~np.zeros_like(lhs), (lhs - np.fmod(lhs, rhs)) // rhs)


def _remainder(lhs: Array, rhs: Array) -> Any:
    return np.where((rhs == 0) & (lhs.dtype.kind != "f"), lhs, np.fmod(lhs, rhs))


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "add": np.add,
    "and": np.bitwise_and,
    "ceil": np.ceil,
    "clamp": lambda low, x, high: np.minimum(np.maximum(x, low), high),
    "divide": _divide,
    "floor": np.floor,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "multiply": np.multiply,
    "negate": np.negative,
    "not": np.invert,
    "or": np.bitwise_or,
    "remainder": _remainder,
    "select": np.where,
    "sign": np.sign,
    "subtract": np.subtract,
    "xor": np.bitwise_xor,
}


def _slice(op: Operation, x: Array) -> Any:
    bounds = (graph.integers(op, name) for name in ("start_indices", "limit_indices", "strides"))
    return x[tuple(map(slice, *bounds))]


def _dynamic_slice(op: Operation, x: Array, *starts: Array) -> Any:
    for d, size in enumerate(graph.shape(op.result)):
        start = min(max(int(starts[d]), 0), x.shape[d] - size)
        x = x.take(np.arange(start, start + size), d)
    return x


def _compare(op: Operation, lhs: Array, rhs: Array) -> Any:
    direction = views.comparison_direction(op)
    return None if views.is_total_order(op) else folding.COMPARISONS[direction](lhs, rhs)


_OTHERS: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": lambda op, x: folding.broadcast(x, op),
    "compare": _compare,
    "concatenate": lambda op, *xs: np.concatenate(xs, graph.integer(op, "dimension")),
    "constant": lambda op: constants.read(op) if constants.is_dense(op) else None,
    "convert": lambda op, x: folding.convert(x, graph.dtype(op.result)),
    "dynamic_slice": _dynamic_slice,
    "iota": lambda op: np.indices(graph.shape(op.result))[graph.integer(op, "iota_dimension")],
    "reshape": lambda op, x: x.reshape(graph.shape(op.result)),
    "slice": _slice,
    "transpose": lambda op, x: x.transpose(graph.integers(op, "permutation")),
}
_EVALUATED = tuple(f"stablehlo.{name}" for name in (*_ELEMENTWISE, *_OTHERS))


def data_dependent(op: Operation) -> UnsupportedError:
    return unsupported(
        op, "has a shape that depends on run-time data, not on argument shapes alone"
    )


class Evaluator:
    """Evaluates on demand, and remembers. An op must outlive it once its result is asked for."""

    def __init__(self) -> None:
        self._values: dict[Value, Array | None] = {}

    def array(self, value: Value) -> Array | None:
        """The elements of `value`, or None if they are not known before the program runs."""
        pending = [value]
        while pending:
            top = pending.pop()
            if top in self._values:
                continue
            op = graph.producer(top, *_EVALUATED)
            if op is None or not _is_small_and_exact(top):
                self._values[top] = None
            elif missing := [operand for operand in op.operands if operand not in self._values]:
                pending += [top, *missing]
            else:
                self._values[top] = self._evaluate(op)
        return self._values[value]

    def integers(self, value: Value) -> Shape | None:
        array = self.array(value)
        return None if array is None else tuple(map(int, array.flat))

    def required(self, op: Operation, value: Value) -> Shape:
        """The elements of an operand without which `op` has no static shape."""
        found = self.integers(value)
        if found is None:
            raise data_dependent(op)
        return found

    def _evaluate(self, op: Operation) -> Array | None:
        operands = [self._values[operand] for operand in op.operands]
        if any(operand is None for operand in operands):
            return None
        name = op.name.removeprefix("stablehlo.")
        with np.errstate(all="ignore"):
            result = (
                _OTHERS[name](op, *operands) if name in _OTHERS else _ELEMENTWISE[name](*operands)
            )
        return None if result is None else np.asarray(result, graph.dtype(op.result).numpy)


def _is_small_and_exact(value: Value) -> bool:
    type_ = value.type
    return (
        isinstance(type_, ir.RankedTensorType)
        and type_.has_static_shape
        and graph.size(value) <= _MAX_ELEMENTS
        and str(type_.element_type) in _EXACT_TYPES
    )
