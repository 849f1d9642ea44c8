"""Ops that change nothing."""

from hloom.dialect import patterns as m
from hloom.dialect.bindings import Value
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x")


def _keeps_type(value: Value) -> bool:
    return bool(value.type == value.owner.operands[0].type)


@rule(m.reshape(x).where(_keeps_type), exactness=Exactness.EXACT)
def identity_reshape(x: Value) -> Value:
    return x


@rule(m.convert(x).where(_keeps_type), exactness=Exactness.EXACT)
def identity_convert(x: Value) -> Value:
    return x


@rule(m.slice_(x).where(_keeps_type), exactness=Exactness.EXACT)
def identity_slice(x: Value) -> Value:
    return x
