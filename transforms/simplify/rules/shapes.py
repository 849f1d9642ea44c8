"""Chains of ops that only move data."""

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x")


@rule(m.reshape(m.reshape(x)), exactness=Exactness.EXACT)
def reshape_of_reshape(x: Value, root: Operation) -> Value:
    return hlo.reshape(x, graph.shape(root.result))


@rule(m.broadcast_in_dim(m.broadcast_in_dim(x).as_op("inner")), exactness=Exactness.EXACT)
def broadcast_of_broadcast(x: Value, inner: Operation, root: Operation) -> Value:
    outer = graph.integers(root, "broadcast_dimensions")
    dimensions = [outer[d] for d in graph.integers(inner, "broadcast_dimensions")]
    return hlo.broadcast_in_dim(x, graph.shape(root.result), dimensions)
