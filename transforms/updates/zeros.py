"""Which float tensors hold no -0, so that adding +0 to them changes nothing.

A sum is -0 only if both its terms are. So a carry that starts without one, and is only added to or
cleared, never gains one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from hloom.dialect import dtypes, folding, graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.transforms.updates.windows import update_of

_FIRST_OPERAND = frozenset(
    f"stablehlo.{name}"
    for name in ("broadcast_in_dim", "dynamic_slice", "gather", "reshape", "subtract", "transpose")
)


def without_negative_zero(values: Iterable[Value], guarded: Collection[Value]) -> set[Value]:
    """Those among `values` and what they come from that hold no -0.

    `guarded` are carries, as arguments of their loop's body, that have none on the first trip.
    """
    # A value may hold a -0 once this many of its sources may.
    needed: dict[Value, int] = {}
    users: defaultdict[Value, list[Value]] = defaultdict(list)
    pending = list(values)
    while pending:
        if (value := pending.pop()) not in needed:
            sources, needed[value] = _sources(value, guarded)
            pending += sources
            for source in sources:
                users[source].append(value)
    pending = [value for value, count in needed.items() if not count]
    while pending:
        for user in users[pending.pop()]:
            needed[user] -= 1
            if not needed[user]:
                pending.append(user)
    return {value for value, count in needed.items() if count > 0}


def _sources(value: Value, guarded: Collection[Value]) -> tuple[list[Value], int]:
    op = graph.producer(value)
    if op is None:
        loop = value.owner.owner
        if loop.name != "stablehlo.while":
            return [], 0
        return _carried(loop, value.arg_number)[value in guarded :], 1
    if (element := folding.splat_element(value)) is not None:
        return [], int(element != 0 or not np.signbit(element))
    if op.name == "stablehlo.add":
        return list(op.operands), 2
    if op.name in _FIRST_OPERAND:
        return [op.operands[0]], 1
    if op.name == "stablehlo.select":
        return list(op.operands)[1:], 1
    if op.name == "stablehlo.while":
        return _carried(op, value.result_number), 1
    if op.name in ("stablehlo.case", "stablehlo.if"):
        ends = map(graph.terminator, graph.blocks(op))
        return [end.operands[value.result_number] for end in ends], 1
    update = update_of(value)
    if update is None or update.monoid not in (None, "add"):
        return [], 0
    return [update.target] if update.monoid else [update.target, update.elements], 1


def _carried(loop: Operation, index: int) -> list[Value]:
    return [loop.operands[index], graph.terminator(graph.body(loop, 1)).operands[index]]


def guard(loop: Operation, carries: Sequence[Value]) -> Operation:
    """Put a copy of `loop` before it, which runs for as long as one of `carries` holds a -0.

    That is seldom more than one trip, since a sum leaves none outside its windows.
    """
    with ir.InsertionPoint(loop):
        first = graph.clone(loop, {})
    for index, result in enumerate(first.results):
        loop.operands[index] = result
    condition = graph.body(first, 0)
    end = graph.terminator(condition)
    with ir.InsertionPoint(end), loop.location:
        found, *others = (_has_negative_zero(condition.arguments[x.arg_number]) for x in carries)
        for other in others:
            found = hlo.or_(found, other)
        end.operands[0] = hlo.and_(end.operands[0], found)
    return first


def _has_negative_zero(x: Value) -> Value:
    zero = hlo.full_like(x, -0.0)
    found = hlo.compare("EQ", x, zero, total_order=True)
    return hlo.reduce([found], [hlo.full((), False, dtypes.BOOL)], range(graph.rank(x)), hlo.or_)[0]
