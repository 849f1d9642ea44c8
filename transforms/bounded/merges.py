"""Moves a merge of dimensions that vary down to where it is undone.

PyTorch flattens [batch, length] before each product, and splits it again after. A `REGROUP` stores
its operand, so each would keep the ops on its two sides apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hloom.dialect import folding, graph, hlo, traits, views
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.dialect.extents import REGROUP, Extents
from hloom.transforms.bounded import check
from hloom.transforms.bounded.builder import MERGED, merge, regroup


class _Merge(NamedTuple):
    """Dimension `d`, of `size`, is a run of dimensions of these `parts`."""

    d: int
    size: int
    parts: Sequence[int]

    def at(self, d: int) -> "_Merge":
        return self._replace(d=d)

    def spread(self, dims: Sequence[int]) -> tuple[int, ...]:
        """What these dimensions become once it is split."""
        extra = len(self.parts) - 1
        return tuple(
            new
            for d in dims
            for new in range(d + extra * (d > self.d), d + extra * (d >= self.d) + 1)
        )

    def split_shape(self, shape: Sequence[int]) -> list[int]:
        return [*shape[: self.d], *self.parts, *shape[self.d + 1 :]]

    def split(self, x: Value) -> Value:
        shape = self.split_shape(graph.shape(x))
        if _merge_of(x) == self:
            return list[Value](x.owner.operands)[0]
        if (element := folding.splat_element(x)) is not None:
            return hlo.full(shape, element, graph.dtype(x))
        if (op := graph.producer(x, "stablehlo.broadcast_in_dim")) is not None:
            dims = graph.integers(op, "broadcast_dimensions")
            if self.d not in dims or graph.shape(op.operands[0])[dims.index(self.d)] == 1:
                return hlo.broadcast_in_dim(
                    op.operands[0], shape, [self.spread([d])[0] for d in dims]
                )
        return regroup(x, shape)

    def join(self, x: Value) -> Value:
        shape, count = graph.shape(x), len(self.parts)
        return merge(x, [*shape[: self.d], self.size, *shape[self.d + count :]], self.d, count)


def _merge_of(x: Value) -> _Merge | None:
    op = graph.producer(x, REGROUP)
    if op is None or MERGED not in op.attributes:
        return None
    d, count = graph.integers(op, MERGED)
    return _Merge(d, graph.shape(x)[d], graph.shape(op.operands[0])[d : d + count])


def sink_merges(block: Block, extents: Extents) -> None:
    for op in graph.operations(block):
        for inner in graph.blocks(op) if op.name in traits.CONTROL_FLOW else ():
            sink_merges(inner, extents)
        if len(op.results) == 1:
            with ir.InsertionPoint(op), op.location:
                result = _cancelled(op, extents) if op.name == REGROUP else _sunk(op)
            if result is not None:
                graph.replace(op, [result])
    graph.erase_dead(block)


def _cancelled(op: Operation, extents: Extents) -> Value | None:
    x, shape = op.operands[0], graph.shape(op.result)
    while (view := graph.producer(x, REGROUP, "stablehlo.reshape")) is not None:
        x = view.operands[0]
        if check.keeps_groups(extents, graph.shape(x), shape):
            return hlo.reshape(x, shape)
    element = folding.splat_element(x)
    return None if element is None else hlo.full(shape, element, graph.dtype(x))


def _sunk(op: Operation) -> Value | None:
    found = ((n, merged) for n, x in enumerate(op.operands) if (merged := _merge_of(x)))
    n, merged = next(found, (0, None))
    if merged is None:
        return None
    x = op.operands[n]
    if op.name in traits.ELEMENTWISE and traits.is_elementwise(op):
        operands = [merged.split(y) if graph.rank(y) else y for y in op.operands]
        return merged.join(graph.rebuilt(op, operands, merged.split_shape(graph.shape(op.result))))
    if op.name == "stablehlo.transpose":
        order = graph.integers(op, "permutation")
        moved = hlo.transpose(merged.split(x), merged.spread(order))
        return merged.at(order.index(merged.d)).join(moved)
    if op.name == "stablehlo.reduce" and n == 0:
        dims = graph.integers(op, "dimensions")
        kept, shape = merged.at(merged.d - sum(d < merged.d for d in dims)), graph.shape(op.result)
        is_kept = merged.d not in dims
        operands = [merged.split(x), op.operands[1]]
        changes = {"dimensions": graph.array_attribute(merged.spread(dims))}
        result = graph.rebuilt(op, operands, kept.split_shape(shape) if is_kept else shape, changes)
        return kept.join(result) if is_kept else result
    return _dot(op, n, merged) if op.name == "stablehlo.dot_general" else None


def _dot(op: Operation, n: int, merged: _Merge) -> Value:
    dims, operands, shape = views.DotDims.of(op), list(op.operands), graph.shape(op.result)
    batch = [dims.lhs_batching_dimensions, dims.rhs_batching_dimensions]
    depth = [dims.lhs_contracting_dimensions, dims.rhs_contracting_dimensions]
    free = dims.lhs_free(graph.rank(operands[0])), dims.rhs_free(graph.rank(operands[1]))
    splits, kept = {n: merged}, None
    if merged.d in free[n]:
        kept = merged.at(len(batch[n]) + n * len(free[0]) + free[n].index(merged.d))
    else:
        position = (batch[n] + depth[n]).index(merged.d)
        splits[1 - n] = merged.at((batch[1 - n] + depth[1 - n])[position])
        kept = merged.at(position) if position < len(batch[n]) else None
    for side, each in splits.items():
        operands[side] = each.split(operands[side])
        batch[side], depth[side] = each.spread(batch[side]), each.spread(depth[side])
    changes = {"dot_dimension_numbers": views.DotDims(*batch, *depth).attribute()}
    result = graph.rebuilt(
        op, operands, shape if kept is None else kept.split_shape(shape), changes
    )
    return result if kept is None else kept.join(result)
