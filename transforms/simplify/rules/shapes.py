"""Chains of reshapes, transposes, broadcasts and reversals.

An op that keeps the order of its elements becomes a reshape, which fusion sees through best.
Broadcasts move towards the end of a chain, so that the other ops work on less.
"""

import math

from hloom.dialect import graph, hlo, traits, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

x = m.var("x")
source = x.where(movement.is_never_updated)
broadcast = m.broadcast_in_dim(source).as_op("inner")

_PURE = (
    traits.ELEMENTWISE
    | traits.DATA_MOVEMENT
    | {"stablehlo.convolution", "stablehlo.dot_general", "stablehlo.iota"}
)


@rule(m.op(_PURE, ...).where(lambda value: 0 in graph.shape(value)), exactness=Exactness.EXACT)
def empty_result(root: Operation) -> Value:
    return hlo.full_like(root.result, 0)


@rule(m.reshape(m.reshape(source)), exactness=Exactness.EXACT)
def reshape_of_reshape(x: Value, root: Operation) -> Value:
    return hlo.reshape(x, graph.shape(root.result))


@rule(m.broadcast_in_dim(broadcast), exactness=Exactness.EXACT)
def broadcast_of_broadcast(x: Value, inner: Operation, root: Operation) -> Value:
    outer = graph.integers(root, "broadcast_dimensions")
    dimensions = [outer[d] for d in graph.integers(inner, "broadcast_dimensions")]
    return hlo.broadcast_in_dim(x, graph.shape(root.result), dimensions)


@rule(m.transpose(m.transpose(source).as_op("inner")), exactness=Exactness.EXACT)
def transpose_of_transpose(inner: Operation, root: Operation) -> Value:
    return movement.transposed(inner, graph.integers(root, "permutation"))


@rule(m.reverse(m.reverse(source).as_op("inner")), exactness=Exactness.EXACT)
def reverse_of_reverse(x: Value, inner: Operation, root: Operation) -> Value:
    first, second = (set(graph.integers(op, "dimensions")) for op in (inner, root))
    return hlo.reverse(x, sorted(first ^ second))


@rule(m.reverse(x), exactness=Exactness.EXACT)
def reverse_of_unit_dimensions(x: Value, root: Operation) -> Value | None:
    dimensions = graph.integers(root, "dimensions")
    kept = [d for d in dimensions if graph.shape(x)[d] != 1]
    return None if kept and len(kept) == len(dimensions) else hlo.reverse(x, kept)


@rule(m.transpose(x), exactness=Exactness.EXACT)
def transpose_as_reshape(x: Value, root: Operation) -> Value | None:
    moved = [d for d in graph.integers(root, "permutation") if graph.shape(x)[d] != 1]
    return hlo.reshape(x, graph.shape(root.result)) if movement.is_increasing(moved) else None


@rule(m.broadcast_in_dim(x), exactness=Exactness.EXACT)
def broadcast_as_reshape(x: Value, root: Operation) -> Value | None:
    if graph.size(x) != graph.size(root.result) or not graph.size(x):
        return None
    moved = list(_placement(root).values())
    return hlo.reshape(x, graph.shape(root.result)) if movement.is_increasing(moved) else None


@rule(m.broadcast_in_dim(x), exactness=Exactness.EXACT)
def broadcast_as_transpose(x: Value, root: Operation) -> Value | None:
    permutation = views.inverse(graph.integers(root, "broadcast_dimensions"))
    if tuple(graph.shape(x)[d] for d in permutation) != graph.shape(root.result):
        return None
    return hlo.transpose(x, permutation)


@rule(m.broadcast_in_dim(m.transpose(source).as_op("inner")), exactness=Exactness.EXACT)
def broadcast_of_transpose(x: Value, inner: Operation, root: Operation) -> Value:
    outer = graph.integers(root, "broadcast_dimensions")
    dimensions = [outer[d] for d in views.inverse(graph.integers(inner, "permutation"))]
    return hlo.broadcast_in_dim(x, graph.shape(root.result), dimensions)


@rule(m.broadcast_in_dim(m.reshape(source).as_value("reshaped")), exactness=Exactness.EXACT)
def broadcast_of_reshape(x: Value, reshaped: Value, root: Operation) -> Value | None:
    """A reshape that only adds or drops dimensions of size 1 is part of the broadcast."""
    old, new, shape = graph.shape(x), graph.shape(reshaped), graph.shape(root.result)
    if len(old) > len(shape) or [n for n in old if n != 1] != [n for n in new if n != 1]:
        return None
    placed = dict(zip(movement.non_unit_dims(old), _placement(root).values(), strict=True))
    dimensions = movement.broadcast_dimensions(len(old), len(shape), placed)
    return hlo.broadcast_in_dim(x, shape, dimensions)


@rule(m.transpose(broadcast), exactness=Exactness.EXACT)
def transpose_of_broadcast(inner: Operation, root: Operation) -> Value:
    return movement.transposed(inner, graph.integers(root, "permutation"))


@rule(m.reshape(broadcast), exactness=Exactness.EXACT)
def reshape_of_broadcast(x: Value, inner: Operation, root: Operation) -> Value | None:
    """A reshape that regroups only the repeated dimensions is part of the broadcast."""
    old, new = graph.shape(inner.result), graph.shape(root.result)
    if 0 in new:
        return None
    # A dimension survives a reshape if one of its size has as many elements before it.
    survivors = {(math.prod(new[:d]), size): d for d, size in enumerate(new)}
    placed = {}
    for d, target in _placement(inner).items():
        if (key := (math.prod(old[:target]), old[target])) not in survivors:
            return None
        placed[d] = survivors[key]
    if graph.rank(x) > len(new):
        squeezed = hlo.reshape(x, [graph.shape(x)[d] for d in placed])
        return hlo.broadcast_in_dim(squeezed, new, list(placed.values()))
    dimensions = movement.broadcast_dimensions(graph.rank(x), len(new), placed)
    return hlo.broadcast_in_dim(x, new, dimensions)


@rule(m.reverse(broadcast), exactness=Exactness.EXACT)
def reverse_of_broadcast(x: Value, inner: Operation, root: Operation) -> Value:
    flipped = graph.integers(root, "dimensions")
    reverse = hlo.reverse(x, [d for d, target in _placement(inner).items() if target in flipped])
    dimensions = graph.integers(inner, "broadcast_dimensions")
    return hlo.broadcast_in_dim(reverse, graph.shape(root.result), dimensions)


@rule(m.transpose(m.iota().as_op("inner")), exactness=Exactness.EXACT)
def transpose_of_iota(inner: Operation, root: Operation) -> Value:
    dimension = graph.integers(root, "permutation").index(graph.integer(inner, "iota_dimension"))
    return hlo.iota(graph.shape(root.result), dimension, graph.dtype(root.result))


def _placement(op: Operation) -> dict[int, int]:
    """Where a broadcast puts each operand dimension whose size is not 1."""
    dimensions = graph.integers(op, "broadcast_dimensions")
    return {d: dimensions[d] for d in movement.non_unit_dims(graph.shape(op.operands[0]))}
