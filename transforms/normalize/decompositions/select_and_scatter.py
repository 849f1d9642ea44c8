"""`select_and_scatter`: find the position that each window selects, then send the source there.

Selection is not a `reduce_window`, which may regroup: `select` need not be associative, and the
usual `>=` is not once there is a NaN.
"""

import math
from collections.abc import Sequence
from itertools import product

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Block, Operation, Value
from hloom.dialect.dtypes import I32, I64
from hloom.dialect.graph import Shape
from hloom.dialect.views import ScatterDims, Window, dilated
from hloom.transforms.normalize.decompose import decomposition

# Windows of up to this many elements are unrolled into maps, which fuse.
MAX_UNROLLED = 27
# The position of padding, and what a window of nothing but padding selects.
_NOWHERE = -1


@decomposition("stablehlo.select_and_scatter")
def select_and_scatter(op: Operation) -> Value:
    operand, source, init = op.operands
    shape, size, dtype = graph.shape(operand), graph.size(operand), graph.dtype(op.result)
    result = hlo.broadcast_in_dim(hlo.convert(init, dtype), shape)
    if not size or not graph.size(source):
        return result
    window, source = Window.of(op), hlo.convert(source, dtype)
    positions = hlo.reshape(hlo.iota([size], 0, I32 if size < 2**31 else I64), shape)
    selected = _select(operand, positions, window, graph.body(op, 0))
    if math.prod(window.dimensions) > MAX_UNROLLED:
        return _scatter(result, selected, source, graph.body(op, 1))
    # Each element asks the windows that cover it, in the order of the source.
    overlaps = (math.ceil(n / s) for n, s in zip(window.dimensions, window.strides, strict=True))
    for back in product(*(reversed(range(count)) for count in overlaps)):
        is_selected = hlo.compare(
            "EQ", _covering(selected, _NOWHERE, window, back, shape), positions
        )
        combined = _map(graph.body(op, 1), result, _covering(source, 0, window, back, shape))
        result = hlo.select(is_selected, combined, result)
    return result


def _select(operand: Value, positions: Value, window: Window, select: Block) -> Value:
    """For each window, the entry of `positions` that it selects."""
    low, high = ([edges[side] for edges in window.padding] for side in (0, 1))
    is_padded = any(edge > 0 for edge in (*low, *high))
    counts = window.positions(graph.shape(operand))
    spans = list(map(dilated, counts, window.strides))
    operand = hlo.convert(operand, graph.dtype(select.arguments[0]))
    padded = [_pad(operand, 0, low, high), _pad(positions, _NOWHERE, low, high)]

    def strided(x: Value, starts: Sequence[int]) -> Value:
        limits = [start + span for start, span in zip(starts, spans, strict=True)]
        return hlo.slice_(x, starts, limits, window.strides)

    def better(best: Value, best_at: Value, value: Value, at: Value) -> list[Value]:
        keep = _map(select, best, value)
        if is_padded:
            nowhere = hlo.full_like(at, _NOWHERE)
            keep = hlo.and_(keep, hlo.compare("NE", best_at, nowhere))
            keep = hlo.or_(keep, hlo.compare("EQ", at, nowhere))
        return [hlo.select(keep, best, value), hlo.select(keep, best_at, at)]

    def visit(step: Value, *best: Value) -> list[Value]:
        starts = _unravel(hlo.add(step, hlo.full_like(step, 1)), window.dimensions)
        return better(
            *best, *(strided(hlo.dynamic_slice(x, starts, spans), origin) for x in padded)
        )

    origin, size = [0] * len(counts), math.prod(window.dimensions)
    best = [strided(x, origin) for x in padded]
    if size > MAX_UNROLLED:
        return hlo.counted_loop(size - 1, best, visit)[1]
    for offset in list(product(*map(range, window.dimensions)))[1:]:
        best = better(*best, *(strided(x, offset) for x in padded))
    return best[1]


def _covering(x: Value, fill: int, window: Window, back: Shape, shape: Shape) -> Value:
    """For each operand element, `x` at the window `back` before the last to start by then."""
    pairs = list(zip(graph.shape(x), window.strides, strict=True))
    x = hlo.broadcast_in_dim(x, [n for pair in pairs for n in pair], range(0, 2 * len(pairs), 2))
    x = hlo.reshape(x, [count * stride for count, stride in pairs])
    low = [n * window.strides[d] - window.padding[d][0] for d, n in enumerate(back)]
    high = [size - graph.shape(x)[d] - low[d] for d, size in enumerate(shape)]
    return _pad(x, fill, low, high)


def _scatter(result: Value, selected: Value, source: Value, combine: Block) -> Value:
    """`scatter` drops what goes to `_NOWHERE`, as that is out of range."""
    flat, indices, updates = (hlo.reshape(x, [graph.size(x)]) for x in (result, selected, source))
    dims = ScatterDims((), (0,), (), (), (0,), 1)
    [flat] = hlo.scatter([flat], indices, [updates], dims, lambda *xs: graph.inline(combine, xs))
    return hlo.reshape(flat, graph.shape(result))


def _unravel(index: Value, shape: Shape) -> list[Value]:
    digits = []
    for size in reversed(shape):
        digits.append(hlo.remainder(index, hlo.full_like(index, size)))
        index = hlo.divide(index, hlo.full_like(index, size))
    return digits[::-1]


def _pad(x: Value, fill: int, low: Sequence[int], high: Sequence[int]) -> Value:
    return hlo.pad(x, hlo.full((), fill, graph.dtype(x)), low, high)


def _map(region: Block, lhs: Value, rhs: Value) -> Value:
    dtype = graph.dtype(graph.yielded(region)[0])
    attributes = {"dimensions": graph.array_attribute(range(graph.rank(lhs)))}
    op = hlo.create("map", [lhs, rhs], [dtype.tensor(graph.shape(lhs))], attributes, 1)
    types = [argument.type for argument in region.arguments]
    hlo.fill_region(op, 0, types, lambda *scalars: graph.inline(region, scalars))
    return op.result
