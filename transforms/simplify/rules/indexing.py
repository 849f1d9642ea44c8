"""Dynamic slices, updates, gathers and scatters whose indices are known, or do not matter."""

import math

import numpy as np

from hloom.dialect import folding, graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.constants import Array
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.intervals import Interval, interval
from hloom.transforms.simplify.rules import movement

x, update = m.var("x"), m.var("update")
updated = m.dynamic_update_slice(x, update, ...)


@rule(m.dynamic_slice(x, ...), exactness=Exactness.EXACT)
def dynamic_slice_as_slice(x: Value, root: Operation) -> Value | None:
    ranges = []
    for index, extent, size in zip(
        list(root.operands)[1:], graph.shape(x), graph.shape(root.result), strict=True
    ):
        if (element := 0 if size == extent else folding.splat_element(index)) is None:
            return None
        start = min(max(int(element), 0), extent - size)
        ranges.append(range(start, start + size))
    return movement.slice_at(x, ranges)


@rule(updated, exactness=Exactness.EXACT)
def update_of_everything(x: Value, update: Value) -> Value | None:
    return update if update.type == x.type else None


@rule(updated, exactness=Exactness.EXACT)
def update_of_nothing(x: Value, update: Value) -> Value | None:
    return None if graph.size(update) else x


@rule(m.dynamic_slice(updated.as_op("inner"), ...), exactness=Exactness.EXACT)
def dynamic_slice_of_update(update: Value, inner: Operation, root: Operation) -> Value | None:
    is_same = update.type == root.result.type and _starts(inner) == _starts(root)
    return update if is_same and movement.is_never_updated(update) else None


@rule(
    m.dynamic_update_slice(x, m.dynamic_slice(x, ...).as_op("inner"), ...),
    exactness=Exactness.EXACT,
)
def update_with_own_slice(x: Value, inner: Operation, root: Operation) -> Value | None:
    return x if _starts(inner) == _starts(root) else None


@rule(
    m.dynamic_update_slice(updated.where(m.has_one_use).as_op("inner"), m.var("last"), ...),
    exactness=Exactness.EXACT,
)
def overwritten_update(
    x: Value, update: Value, last: Value, inner: Operation, root: Operation
) -> Value | None:
    if update.type != last.type or _starts(inner) != _starts(root):
        return None
    return hlo.dynamic_update_slice(x, last, _starts(root))


def _starts(op: Operation) -> list[Value]:
    return list(op.operands)[1 if op.name == "stablehlo.dynamic_slice" else 2 :]


def _known_indices(value: Value) -> Array | None:
    """The elements of a constant, or of a counting vector in any shape."""
    reshape = graph.producer(value, "stablehlo.reshape")
    iota = graph.producer(value if reshape is None else reshape.operands[0], "stablehlo.iota")
    if iota is None:
        return folding.elements(value)
    count = graph.size(value)
    is_vector = graph.shape(iota.result)[graph.integer(iota, "iota_dimension")] == count
    if not is_vector or interval(value) != Interval(0, count - 1):
        return None
    return np.arange(count).reshape(graph.shape(value))


@rule(m.gather(x, m.ANY), exactness=Exactness.EXACT)
def gather_as_slice(x: Value, root: Operation) -> Value | None:
    """A gather of one slice, or of thin slices at even steps along one dimension."""
    dims, sizes = views.GatherDims.of(root), graph.integers(root, "slice_sizes")
    shape, result = graph.shape(x), graph.shape(root.result)
    batch = views.other_dims(len(result), dims.offset_dims)
    count = math.prod(result[d] for d in batch)
    if dims.operand_batching_dims or 0 in (*sizes, count) or count > max(shape, default=1):
        return None
    if (indices := _known_indices(root.operands[1])) is None:
        return None
    if dims.index_vector_dim < indices.ndim:
        indices = np.moveaxis(indices, dims.index_vector_dim, -1)
    columns = indices.reshape(count, len(dims.start_index_map)).T
    ranges = [range(size) for size in sizes]
    varying, descending = [], []
    for d, column in zip(dims.start_index_map, columns, strict=True):
        starts = [min(max(int(index), 0), shape[d] - sizes[d]) for index in column.tolist()]
        first, last = min(starts), max(starts)
        if first == last:
            ranges[d] = range(first, first + sizes[d])
            continue
        ranges[d] = range(first, last + 1, abs(starts[1] - starts[0]) or 1)
        if sizes[d] != 1 or len(ranges[d]) != count:
            return None
        if starts == list(reversed(ranges[d])):
            descending.append(d)
        elif starts != list(ranges[d]):
            return None
        varying.append(d)
    if len(varying) != min(count - 1, 1):
        return None
    part = hlo.reverse(movement.slice_at(x, ranges), descending)
    part = hlo.transpose(part, [*varying, *views.other_dims(len(shape), tuple(varying))])
    order = (*batch, *dims.offset_dims)
    return hlo.transpose(hlo.reshape(part, [result[d] for d in order]), views.inverse(order))


@rule(m.scatter(x, m.var("indices"), update), exactness=Exactness.EXACT)
def scatter_as_update(x: Value, indices: Value, update: Value, root: Operation) -> Value | None:
    """A scatter that overwrites one window, which must fit: an update would clamp, not drop it."""
    dims, block = views.ScatterDims.of(root), graph.body(root)
    if graph.yielded(block) != [block.arguments[1]] or x.type != root.result.type:
        return None
    indexed = dims.scatter_dims_to_operand_dims
    if dims.input_batching_dims or not graph.size(x) or not 0 < len(indexed) == graph.size(indices):
        return None
    sizes = dims.window_shape(graph.rank(x), graph.shape(update))
    starts = [hlo.full((), 0, graph.dtype(indices))] * len(sizes)
    for d, index in zip(indexed, _components(indices), strict=True):
        if not interval(index).is_within(Interval(0, graph.shape(x)[d] - sizes[d])):
            return None
        starts[d] = hlo.reshape(index, ())
    return hlo.dynamic_update_slice(x, hlo.reshape(update, sizes), starts)


def _components(indices: Value) -> list[Value]:
    """Each element of an index vector, in a form that keeps its own range in sight."""
    if (array := folding.elements(indices)) is not None:
        return [hlo.constant(element) for element in array.ravel()]
    count, joined = graph.size(indices), graph.producer(indices, "stablehlo.concatenate")
    if joined is not None and [graph.size(part) for part in joined.operands] == [1] * count:
        return list(joined.operands)
    return [hlo.slice_in_dim(hlo.reshape(indices, [count]), 0, i, i + 1) for i in range(count)]
