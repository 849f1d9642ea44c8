"""Ops that change nothing."""

from hloom.dialect import graph
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x")


def keeps_type(value: Value) -> bool:
    return bool(value.type == value.owner.operands[0].type)


@rule(m.reshape(x).where(keeps_type), exactness=Exactness.EXACT)
def identity_reshape(x: Value) -> Value:
    return x


@rule(m.convert(x).where(keeps_type), exactness=Exactness.EXACT)
def identity_convert(x: Value) -> Value:
    return x


@rule(m.broadcast_in_dim(x).where(keeps_type), exactness=Exactness.EXACT)
def identity_broadcast(x: Value, root: Operation) -> Value | None:
    # With its dimensions out of order, a broadcast is a transpose.
    dimensions = graph.integers(root, "broadcast_dimensions")
    return x if list(dimensions) == sorted(dimensions) else None
