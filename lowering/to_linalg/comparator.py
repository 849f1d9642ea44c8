"""Recognises comparators that order elements by keys, the first key deciding first."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hloom.dialect import graph, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Block, Operation, Value
from hloom.lowering.formulas.sort_keys import IEEE_FLOATS, Order

_x, _rest, _nan = m.var("x"), m.var("rest"), m.scalar("nan")
_decides, _ties = m.var("decides"), m.var("ties")

_TIE_BREAK = m.or_(_decides, m.and_(_ties, _rest)) | m.select(_ties, _rest, _decides)


def _is_partial(predicate: Value) -> bool:
    """In the total order the zeros differ, and a NaN equals itself."""
    return not views.is_total_order(predicate.owner.operation)


_ONE_ZERO = m.select(m.compare("EQ", _x, m.ZERO).where(_is_partial), m.splat(0.0), _x)
_CANONICAL = m.select(m.compare("NE", _x, _x).where(_is_partial), _nan, _ONE_ZERO)


class Key(NamedTuple):
    """A value that the comparator computes from its left-hand arguments, and how it sorts."""

    value: Value
    order: Order


def keys(comparator: Block) -> list[Key] | None:
    """The keys that `comparator` sorts by, or None if it has another form."""
    sides = _Sides(comparator)
    found: list[Key] = []
    (predicate,) = graph.yielded(comparator)
    while (last := sides.key(predicate)) is None:
        for match in _TIE_BREAK.matches(predicate):
            decides, ties = match.captures["decides"], match.captures["ties"]
            if (key := sides.key(decides)) is not None and sides.is_tie(ties, decides):
                found.append(key)
                predicate = match.captures["rest"]
                break
        else:
            return None
    return [*found, last]


class _Sides:
    """Numbers the values of a comparator so that `f(lhs)` and `f(rhs)` get the same number."""

    def __init__(self, comparator: Block) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._values: dict[Value, tuple[int, frozenset[int]]] = {}
        for n, argument in enumerate(comparator.arguments):
            self._values[argument] = self._number(n // 2), frozenset({n % 2})
        for op in graph.operations(comparator)[:-1]:
            operands = [self._of(operand) for operand in op.operands]
            form = op.name, op.result.type, *op.attributes.items(), *(n for n, _ in operands)
            sides = frozenset(side for _, used in operands for side in used)
            self._values[op.result] = self._number(form), sides

    def _number(self, form: Hashable) -> int:
        return self._numbers.setdefault(form, len(self._numbers))

    def _of(self, value: Value) -> tuple[int, frozenset[int]]:
        return self._values.get(value) or (self._number(value), frozenset())

    def _mirrored(self, predicate: Value, *directions: str) -> tuple[Operation, Value] | None:
        """The comparison of one function of both sides, and that function of the left."""
        compare = graph.producer(predicate, "stablehlo.compare")
        if compare is None or views.comparison_direction(compare) not in directions:
            return None
        (a, a_sides), (b, b_sides) = map(self._of, compare.operands)
        if a != b or {a_sides, b_sides} != {frozenset({0}), frozenset({1})}:
            return None
        return compare, compare.operands[min(a_sides)]

    def key(self, predicate: Value) -> Key | None:
        mirrored = self._mirrored(predicate, "LT", "GT")
        if mirrored is None:
            return None
        compare, value = mirrored
        is_less, is_swapped = (
            views.comparison_direction(compare) == "LT",
            value != compare.operands[0],
        )
        dtype, is_total = graph.dtype(value), views.is_total_order(compare)
        match = _CANONICAL.match(value) if dtype in IEEE_FLOATS else None
        if match and np.isnan(nan := match.captures["nan"]) and not np.signbit(nan):
            value, is_total = match.captures["x"], False
        return Key(value, Order(dtype, is_less == is_swapped, is_total))

    def is_tie(self, predicate: Value, decides: Value) -> bool:
        """Whether `predicate` holds just where `decides` puts neither side first."""
        equal, unequal = self._mirrored(predicate, "EQ"), self._mirrored(decides, "LT", "GT")
        if equal is None or unequal is None:
            return False
        is_same_type = views.is_total_order(equal[0]) == views.is_total_order(unequal[0])
        return is_same_type and self._of(equal[1]) == self._of(unequal[1])
