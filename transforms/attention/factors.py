"""Follows dimensions through reshapes, transposes and broadcasts.

A tensor is described by the row-major stride of each factor of the dimensions that are followed.
A reshape changes no stride. An op that cuts through a factor splits it, for all tensors at once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.indexing.index import row_major


class MismatchError(Exception):
    """The ops are not what they are being matched as, for the reason given."""


@dataclass(eq=False)
class Factor:
    """A dimension or a part of one, longer than 1. Once it is split, `parts` stand for it."""

    size: int
    parts: tuple["Factor", "Factor"] | None = None


# A tensor does not vary along a factor that it lacks.
Strides: TypeAlias = dict[Factor, int]


def fresh(size: int) -> Strides:
    """A dimension that is a factor of its own."""
    return {Factor(size): 1} if size > 1 else {}


def unsplit(strides: Strides) -> Strides:
    """The same tensor in terms of factors that have no parts, the outermost first."""
    found: Strides = {}
    for factor, stride in sorted(strides.items(), key=lambda item: -item[1]):
        if factor.parts is None:
            found[factor] = stride
        else:
            outer, inner = factor.parts
            found |= unsplit({outer: stride * inner.size, inner: stride})
    return found


def of_dimensions(dimensions: Iterable[Strides]) -> list[Factor]:
    return [factor for dimension in dimensions for factor in unsplit(dimension)]


def by_dimension(strides: Strides, shape: Sequence[int], may_split: bool = True) -> list[Strides]:
    """The factors of each dimension, with their strides within it."""
    edges = row_major(shape)
    for edge in edges:
        for factor, stride in unsplit(strides).items():
            span = stride * factor.size
            if stride < edge < span and may_split and edge % stride == span % edge == 0:
                factor.parts = Factor(span // edge), Factor(edge // stride)
    leaves = unsplit(strides)
    dimensions = [
        {f: s // edge for f, s in leaves.items() if s % edge == edge * size % (s * f.size) == 0}
        for edge, size in zip(edges, shape, strict=True)
    ]
    if sum(map(len, dimensions)) != len(leaves):
        raise MismatchError("a reshape mixes dimensions")
    return dimensions


def joined(dimensions: Sequence[Strides], shape: Sequence[int]) -> Strides:
    pairs = zip(dimensions, row_major(shape), strict=True)
    return {f: stride * edge for dimension, edge in pairs for f, stride in dimension.items()}


def of_result(view: Operation, operand: Strides, may_split: bool = True) -> Strides:
    if view.name == "stablehlo.reshape":
        return operand
    dimensions = by_dimension(operand, graph.shape(view.operands[0]), may_split)
    placed = dict(zip(_destinations(view), dimensions, strict=True))
    shape = graph.shape(view.result)
    return joined([placed.get(d, {}) for d in range(len(shape))], shape)


def of_operand(view: Operation, result: Strides) -> Strides:
    if view.name == "stablehlo.reshape":
        return result
    dimensions, shape = (
        by_dimension(result, graph.shape(view.result)),
        graph.shape(view.operands[0]),
    )
    pairs = zip(_destinations(view), shape, strict=True)
    return joined([dimensions[d] if size > 1 else {} for d, size in pairs], shape)


def _destinations(view: Operation) -> Sequence[int]:
    """The dimension of the result that each dimension of the operand becomes."""
    if view.name == "stablehlo.broadcast_in_dim":
        return graph.integers(view, "broadcast_dimensions")
    return views.inverse(graph.integers(view, "permutation"))


def arranged(x: Value, strides: Strides, dimensions: Sequence[Sequence[Factor]]) -> Value:
    """`x` with a dimension for each list of factors, repeated along those that it lacks."""
    held = list(unsplit(strides))
    wanted = [factor for dimension in dimensions for factor in dimension]
    present = [factor for factor in wanted if factor in held]
    if present != held:
        x = hlo.transpose(hlo.reshape(x, sizes(held)), [held.index(f) for f in present])
    if present != wanted:
        places = [wanted.index(factor) for factor in present]
        x = hlo.broadcast_in_dim(hlo.reshape(x, sizes(present)), sizes(wanted), places)
    return hlo.reshape(x, [math.prod(sizes(dimension)) for dimension in dimensions])


def restored(x: Value, order: Sequence[Factor], strides: Strides, shape: Sequence[int]) -> Value:
    """The tensor of `shape` and `strides`, from one that has its factors in another order."""
    wanted = list(unsplit(strides))
    if wanted != list(order):
        x = hlo.transpose(hlo.reshape(x, sizes(order)), [order.index(f) for f in wanted])
    return hlo.reshape(x, shape)


def sizes(factors: Iterable[Factor]) -> list[int]:
    return [factor.size for factor in factors]
