"""The range of values that the elements of an integer tensor can have."""

import itertools
import operator
from collections.abc import Callable
from typing import NamedTuple

from hloom.dialect import constants, graph, views
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import reducers
from hloom.transforms.simplify import induction

# These keep each question cheap, whatever the size of the program.
_MAX_DEPTH = 8
_MAX_ELEMENTS = 1 << 16
_MAX_OPERANDS = 16


class Interval(NamedTuple):
    low: int
    high: int

    def is_within(self, other: "Interval") -> bool:
        return other.low <= self.low and self.high <= other.high


def of_type(value: Value) -> Interval:
    return Interval(*graph.dtype(value).limits)


def interval(value: Value) -> Interval:
    """Bounds on a tensor of integers or booleans. A result that may wrap has those of its type."""
    known: dict[Value, Interval] = {}

    def visit(value: Value, depth: int) -> Interval:
        if value not in known:
            op, whole = graph.producer(value), of_type(value)
            if op is None:
                found = _of_carry(value)
            else:
                found = _of_result(op, value, lambda x: visit(x, depth - 1)) if depth else None
            known[value] = found if found is not None and found.is_within(whole) else whole
        return known[value]

    return visit(value, _MAX_DEPTH)


def _span(*numbers: int) -> Interval:
    return Interval(min(numbers), max(numbers))


def _of_carry(argument: Value) -> Interval | None:
    loop = argument.owner.owner.operation
    if loop.name != "stablehlo.while":
        return None
    counter = induction.counter(loop, argument.arg_number)
    if counter is None or (trips := induction.trip_count(loop)) is None:
        return None
    # The condition also sees the value that ends the loop.
    last = counter.after(max(0, trips - (argument.owner == graph.body(loop, 1))))
    return None if last is None else _span(counter.start, last)


# Monotonic in each operand, so their extremes are at the corners.
_CORNERS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "clamp": lambda low, x, high: min(max(x, low), high),
    "maximum": max,
    "minimum": min,
    "multiply": operator.mul,
    "negate": operator.neg,
    "subtract": operator.sub,
}
# The operands whose elements are those of the result.
_SOURCES = {
    **dict.fromkeys(("broadcast_in_dim", "reshape", "reverse", "slice", "transpose"), slice(1)),
    "concatenate": slice(None),
    "dynamic_slice": slice(1),
    "dynamic_update_slice": slice(2),
    "pad": slice(2),
    "select": slice(1, 3),
}


def _of_result(op: Operation, value: Value, of: Callable[[Value], Interval]) -> Interval | None:
    name = op.name.removeprefix("stablehlo.")
    if graph.dtype(value).is_bool or len(op.operands) > _MAX_OPERANDS or not graph.size(value):
        return None
    operands = list(op.operands)
    if name == "constant":
        if (element := constants.read_splat(op)) is not None:
            return _span(int(element))
        array = views.constant_value(value) if graph.size(value) <= _MAX_ELEMENTS else None
        return None if array is None else Interval(int(array.min()), int(array.max()))
    if name == "iota":
        return Interval(0, graph.shape(value)[graph.integer(op, "iota_dimension")] - 1)
    if name in _SOURCES:
        return _span(*(end for x in operands[_SOURCES[name]] for end in of(x)))
    if name in _CORNERS:
        return _span(*itertools.starmap(_CORNERS[name], itertools.product(*map(of, operands))))
    if name == "convert":
        source = graph.dtype(operands[0])
        return of(operands[0]) if source.is_integer or source.is_bool else None
    if name == "reduce" and reducers.is_selection(graph.body(op)):
        return _span(*(end for x in operands[value.result_number :: 2] for end in of(x)))
    if name in ("count_leading_zeros", "popcnt"):
        return Interval(0, graph.dtype(value).bits)
    if name in ("and", "divide", "remainder", "shift_right_logical"):
        return _of_shrinking(name, of(operands[0]), of(operands[1]), graph.dtype(value).bits)
    return None


def _of_shrinking(name: str, lhs: Interval, rhs: Interval, bits: int) -> Interval | None:
    if name == "and":
        masks = [x.high for x in (lhs, rhs) if x.low >= 0]
        return Interval(0, min(masks)) if masks else None
    if rhs.low <= 0:
        return None
    if name == "remainder":
        return Interval(max(min(lhs.low, 0), 1 - rhs.high), min(max(lhs.high, 0), rhs.high - 1))
    if name == "divide":
        return Interval(-(-min(lhs.low, 0) // rhs.low), max(lhs.high, 0) // rhs.low)
    return Interval(0, (lhs.high if lhs.low >= 0 else (1 << bits) - 1) >> rhs.low)
