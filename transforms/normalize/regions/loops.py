"""Ops with any region, as `while` loops that run the region on one element at a time."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import BOOL, I64, U64
from hloom.dialect.graph import Shape
from hloom.dialect.views import ScatterDims, Window
from hloom.transforms import scans


def map_(op: Operation) -> list[Value]:
    inputs = list(map(_flat, op.operands))
    return _tabulate(op, lambda i: graph.inline(graph.body(op), _read(inputs, i)))


def reduce(op: Operation) -> list[Value]:
    inputs, inits = _halves(op)
    reduced, shape = graph.integers(op, "dimensions"), graph.shape(inputs[0])
    order = (*views.other_dims(len(shape), reduced), *sorted(reduced))
    length = math.prod(shape[d] for d in reduced)
    rows = [_flat(hlo.transpose(x, order)) for x in inputs]

    def element(i: Value) -> list[Value]:
        start = hlo.multiply(i, _index(length))
        return _fold(op, rows, inits, length, lambda k: hlo.add(start, k))

    return _tabulate(op, element)


def reduce_window(op: Operation) -> list[Value]:
    inputs, inits = _halves(op)
    window, shape = Window.of(op), graph.shape(op.results[0])
    if 0 in shape:
        return [hlo.full_like(result, 0) for result in op.results]
    if scans.is_scan(op):
        return _scan(op)
    low, high = ([pair[side] for pair in window.padding] for side in (0, 1))
    interior = [dilation - 1 for dilation in window.base_dilations]
    padded = [hlo.pad(x, init, low, high, interior) for x, init in zip(inputs, inits, strict=True)]
    strides, flat = _strides(graph.shape(padded[0])), list(map(_flat, padded))

    def offset(number: Value, sizes: Shape, steps: Shape) -> Value:
        total = _index(0)
        for d, unit in enumerate(_strides(sizes)):
            coordinate = hlo.remainder(hlo.divide(number, _index(unit)), _index(sizes[d]))
            total = hlo.add(total, hlo.multiply(coordinate, _index(steps[d] * strides[d])))
        return total

    def element(i: Value) -> list[Value]:
        start, sizes = offset(i, shape, window.strides), window.dimensions

        def position(k: Value) -> Value:
            return hlo.add(start, offset(k, sizes, window.window_dilations))

        return _fold(op, flat, inits, math.prod(sizes), position)

    return _tabulate(op, element)


def _scan(op: Operation) -> list[Value]:
    (inputs, inits), scan = _halves(op), scans.geometry(op)
    assert scan is not None
    shape, d = graph.shape(inputs[0]), scan.dimension
    order, flipped = (*views.other_dims(len(shape), (d,)), d), [d] * scan.is_reversed
    rows = [_flat(hlo.transpose(hlo.reverse(x, flipped), order)) for x in inputs]

    def step(i: Value, *results: Value) -> list[Value]:
        is_first = hlo.compare("EQ", hlo.remainder(i, _index(shape[d])), _index(0))
        pairs = zip(inits, _read(results, hlo.subtract(i, _index(1))), strict=True)
        totals, new = [hlo.select(is_first, *pair) for pair in pairs], _read(rows, i)
        operands = [*new, *totals] if scan.is_reversed else [*totals, *new]
        return _write(results, graph.inline(graph.body(op), operands), i)

    results = hlo.counted_loop(math.prod(shape), [hlo.full_like(x, 0) for x in rows], step)
    results = [hlo.reshape(x, [shape[other] for other in order]) for x in results]
    back = views.inverse(order)
    return [hlo.reverse(hlo.transpose(x, back), flipped) for x in results]


def scatter(op: Operation) -> list[Value]:
    count, dims = len(op.results), ScatterDims.of(op)
    operands = list(op.operands)
    inputs, indices, updates = operands[:count], operands[count], operands[count + 1 :]
    if not graph.size(inputs[0]) or not graph.size(updates[0]):
        return inputs
    window_dims = dims.update_window_dims
    order = (*views.other_dims(graph.rank(updates[0]), window_dims), *window_dims)
    updates = [hlo.transpose(update, order) for update in updates]
    targets = _scatter_targets(indices, dims, graph.shape(inputs[0]), graph.shape(updates[0]))
    tables = list(map(_flat, [*targets, *updates]))

    def step(i: Value, *results: Value) -> list[Value]:
        target, is_inside, *new = _read(tables, i)
        old = _read(results, target)
        branch = hlo.create("if", [is_inside], [value.type for value in old], regions=2)
        hlo.fill_region(branch, 0, [], lambda: graph.inline(graph.body(op), [*old, *new]))
        hlo.fill_region(branch, 1, [], lambda: old)
        return _write(results, branch.results, target)

    results = hlo.counted_loop(graph.size(updates[0]), list(map(_flat, inputs)), step)
    return [hlo.reshape(result, graph.shape(inputs[0])) for result in results]


def _scatter_targets(
    indices: Value, dims: ScatterDims, operand: Shape, shape: Shape
) -> tuple[Value, Value]:
    """For each update, its flat index in the operand and whether its whole window lies inside.

    `shape` is that of the updates, with the window dimensions last.
    """
    batch_rank, vector_dim = len(shape) - len(dims.update_window_dims), dims.index_vector_dim
    if graph.dtype(indices) is U64:
        indices = hlo.minimum(indices, hlo.full_like(indices, np.iinfo(np.int64).max))
    indices = hlo.convert(indices, I64)
    if vector_dim == graph.rank(indices):
        indices = hlo.reshape(indices, (*graph.shape(indices), 1))
    kept = list(dims.window(len(operand)))
    sources = {d: batch_rank + i for i, d in enumerate(kept)}
    for d, paired in zip(dims.input_batching_dims, dims.scatter_indices_batching_dims, strict=True):
        sources[d] = paired - (paired > vector_dim)
    terms = [(d, hlo.iota(shape, source, I64)) for d, source in sources.items()]
    is_inside = hlo.full(shape, True, BOOL)
    for column, d in enumerate(dims.scatter_dims_to_operand_dims):
        start = hlo.slice_in_dim(indices, vector_dim, column, column + 1)
        start = hlo.broadcast_in_dim(
            hlo.reshape(start, shape[:batch_rank]), shape, range(batch_rank)
        )
        last = operand[d] - (shape[sources[d]] if d in kept else 1)
        clamped = hlo.clamp(_index(0), start, _index(last))
        is_inside = hlo.and_(is_inside, hlo.compare("EQ", start, clamped))
        terms.append((d, clamped))
    target = hlo.full(shape, 0, I64)
    for d, term in terms:
        target = hlo.add(target, hlo.multiply(term, hlo.full_like(term, _strides(operand)[d])))
    return target, is_inside


def sort(op: Operation) -> list[Value]:
    """A bottom-up merge sort of the elements' positions, all rows in one loop."""
    shape, total = graph.shape(op.operands[0]), graph.size(op.operands[0])
    dimension = views.sort_dimension(op)
    if not total or shape[dimension] == 1:
        return list(op.operands)
    order = (*views.other_dims(len(shape), (dimension,)), dimension)
    inputs = [_flat(hlo.transpose(x, order)) for x in op.operands]

    def merge_runs(_: Value, width: Value, source: Value) -> list[Value]:
        length, double = _index(shape[dimension]), hlo.add(width, width)

        def step(k: Value, left: Value, merged: Value) -> list[Value]:
            column = hlo.remainder(k, length)
            start = hlo.subtract(k, hlo.remainder(column, double))
            row_end = hlo.add(hlo.subtract(k, column), length)
            middle, end = (hlo.minimum(hlo.add(start, span), row_end) for span in (width, double))
            left = hlo.select(hlo.compare("EQ", k, start), start, left)
            right = hlo.add(middle, hlo.subtract(k, left))
            (first,), (second,) = _read([source], left), _read([source], right)
            pairs = zip(_read(inputs, second), _read(inputs, first), strict=True)
            # The right element goes first only if it is strictly less, which keeps ties in order.
            (is_less,) = graph.inline(graph.body(op), [x for pair in pairs for x in pair])
            prefers_right = hlo.or_(is_less, hlo.compare("GE", left, middle))
            takes_right = hlo.and_(prefers_right, hlo.compare("LT", right, end))
            left = hlo.select(takes_right, left, hlo.add(left, _index(1)))
            return [left, *_write([merged], [hlo.select(takes_right, second, first)], k)]

        return [double, hlo.counted_loop(total, [_index(0), hlo.full_like(source, 0)], step)[1]]

    passes = (shape[dimension] - 1).bit_length()
    _, positions = hlo.counted_loop(passes, [_index(1), hlo.iota([total], 0, I64)], merge_runs)
    rows = (hlo.reshape(hlo.take(x, positions, 0), [shape[d] for d in order]) for x in inputs)
    return [hlo.transpose(x, views.inverse(order)) for x in rows]


def _tabulate(op: Operation, element: Callable[[Value], list[Value]]) -> list[Value]:
    """The results of `op`, given their elements as a function of the flat index."""
    shape, size = graph.shape(op.results[0]), graph.size(op.results[0])
    results = [hlo.full([size], 0, graph.dtype(result)) for result in op.results]
    if size:
        results = hlo.counted_loop(size, results, lambda i, *xs: _write(xs, element(i), i))
    return [hlo.reshape(result, shape) for result in results]


def _fold(
    op: Operation,
    inputs: Sequence[Value],
    inits: list[Value],
    count: int,
    position: Callable[[Value], Value],
) -> list[Value]:
    def step(k: Value, *partials: Value) -> list[Value]:
        return graph.inline(graph.body(op), [*partials, *_read(inputs, position(k))])

    return hlo.counted_loop(count, inits, step) if count else inits


def _read(vectors: Sequence[Value], index: Value) -> list[Value]:
    return [hlo.reshape(hlo.dynamic_slice(x, [index], [1]), ()) for x in vectors]


def _write(vectors: Sequence[Value], elements: Sequence[Value], index: Value) -> list[Value]:
    pairs = zip(vectors, elements, strict=True)
    return [hlo.dynamic_update_slice(x, hlo.reshape(new, [1]), [index]) for x, new in pairs]


def _halves(op: Operation) -> tuple[list[Value], list[Value]]:
    operands = list(op.operands)
    return operands[: len(op.results)], operands[len(op.results) :]


def _flat(x: Value) -> Value:
    return hlo.reshape(x, [graph.size(x)])


def _strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[d + 1 :]) for d in range(len(shape)))


def _index(number: int) -> Value:
    return hlo.full((), number, I64)
