"""Broadcasts and transposes that change places with elementwise ops."""

import math
from collections.abc import Sequence

from hloom.dialect import constants, folding, graph, hlo, traits, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.patterns.core import Reader
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

# Every transpose searches the ops before it, so the search is bounded.
_MAX_OPS_BETWEEN_TRANSPOSES = 32

# Kernels move only the parts of a complex value, so `complex` must stay last.
elementwise = m.op(traits.ELEMENTWISE, ...).where(m.is_not_complex)


@rule(elementwise & Reader("stablehlo.broadcast_in_dim"), exactness=Exactness.EXACT)
def elementwise_of_broadcasts(root: Operation) -> Value | None:
    """Compute each distinct element once, and broadcast the result."""
    broadcasts: dict[Value, Operation] = {}
    for operand in root.operands:
        if (op := movement.bypassable(operand, "broadcast_in_dim")) is not None:
            if graph.rank(operand):
                broadcasts[operand] = op
        elif not _is_uniform(operand):
            return None
    if not broadcasts or not traits.is_elementwise(root):
        return None
    extents: dict[int, int] = {}
    for op in broadcasts.values():
        targets = graph.integers(op, "broadcast_dimensions")
        for d, size in zip(targets, graph.shape(op.operands[0]), strict=True):
            if extents.get(d, 1) == 1:
                extents[d] = size
    dimensions = sorted(extents)
    shape = [extents[d] for d in dimensions]
    if math.prod(shape) >= graph.size(root.result):
        return None

    def narrowed(operand: Value) -> Value:
        if operand not in broadcasts:
            return _uniform_like(operand, shape)
        op = broadcasts[operand]
        targets = [dimensions.index(d) for d in graph.integers(op, "broadcast_dimensions")]
        return hlo.broadcast_in_dim(op.operands[0], shape, targets)

    result = graph.rebuilt(root, [narrowed(x) for x in root.operands], shape)
    return hlo.broadcast_in_dim(result, graph.shape(root.result), dimensions)


@rule(elementwise & Reader("stablehlo.transpose"), exactness=Exactness.EXACT)
def elementwise_of_transposes(root: Operation) -> Value | None:
    """Transpose the result in place of several operands."""
    permutations = {}
    for operand in root.operands:
        if (op := movement.bypassable(operand, "transpose")) is not None:
            if not graph.has_one_use(operand):
                return None
            permutations[operand] = graph.integers(op, "permutation")
        elif not _is_free_to_transpose(operand):
            return None
    if len(permutations) < 2 or len(set(permutations.values())) > 1:
        return None
    permutation = next(iter(permutations.values()))
    back = views.inverse(permutation)
    operands = [_transposed(operand, back) for operand in root.operands]
    shape = [graph.shape(root.result)[d] for d in back]
    return hlo.transpose(graph.rebuilt(root, operands, shape), permutation)


@rule(m.transpose(elementwise.as_value("last")), exactness=Exactness.EXACT)
def transposes_around_elementwise(last: Value, root: Operation) -> Value | None:
    """Merge a transpose with those that feed the elementwise ops before it."""
    ops, inputs = _private_elementwise_ops(last)
    permutation = graph.integers(root, "permutation")
    transposes = {x: op for x in inputs if (op := movement.bypassable(x, "transpose")) is not None}
    if not transposes or not all(x in transposes or _is_free_to_transpose(x) for x in inputs):
        return None
    for x, op in transposes.items():
        cancels = list(graph.integers(op, "permutation")) == views.inverse(permutation)
        if not cancels and not graph.has_one_use(x):
            return None
    moved = {x: _transposed(x, permutation) for x in inputs}
    for op in reversed(ops):
        operands = [moved[operand] for operand in op.operands]
        moved[op.result] = graph.rebuilt(op, operands, graph.shape(root.result))
    return moved[last]


def _private_elementwise_ops(last: Value) -> tuple[list[Operation], list[Value]]:
    """The elementwise ops that serve only one use of `last`, users first, and their inputs."""
    ops: list[Operation] = []
    uses, pending = {last: 1}, [last]
    while pending and len(ops) < _MAX_OPS_BETWEEN_TRANSPOSES:
        value = pending.pop()
        op = graph.producer(value, *traits.ELEMENTWISE)
        if op is None or value not in uses or not graph.rank(value):
            continue
        is_shared = any(count >= uses[value] for count, _ in enumerate(value.uses))
        if is_shared or not traits.is_elementwise(op):
            continue
        ops.append(op)
        del uses[value]
        for operand in op.operands:
            uses[operand] = uses.get(operand, 0) + 1
            pending.append(operand)
    return ops, list(uses)


def _is_uniform(value: Value) -> bool:
    """Whether `value` is a splat, or a scalar such as `select` and `clamp` take."""
    op = graph.producer(value, "stablehlo.constant")
    return not graph.rank(value) or (op is not None and constants.is_splat(op))


def _uniform_like(value: Value, shape: Sequence[int]) -> Value:
    if not graph.rank(value):
        return value
    return hlo.full(shape, folding.splat_element(value), graph.dtype(value))


def _is_free_to_transpose(value: Value) -> bool:
    return _is_uniform(value) or movement.bypassable(value, "broadcast_in_dim") is not None


def _transposed(value: Value, permutation: Sequence[int]) -> Value:
    """`value` transposed, given that it is uniform, a broadcast or a transpose."""
    if not graph.rank(value):
        return value
    if _is_uniform(value):
        return _uniform_like(value, [graph.shape(value)[d] for d in permutation])
    return movement.transposed(value.owner.operation, permutation)
