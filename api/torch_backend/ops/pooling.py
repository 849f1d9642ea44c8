"""Maximum and average pooling, with fixed and with adaptive windows."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.constants import Array
from hloom.dialect.graph import Shape
from hloom.dialect.views import Window, dilated
from hloom.torch_backend.ops.casts import widen
from hloom.torch_backend.ops.definition import Call, broadcast, lowers, per_dimension
from hloom.torch_backend.ops.indexing import put_along
from hloom.torch_backend.ops.reductions import identity, pick_inits, reduce
from hloom.transforms.normalize.expression import Expr, where

Steps = int | Sequence[int]


def _window(
    count: int, shape: Shape, pooled: Shape, size: Steps, stride: Steps, padding: Steps, gap: Steps
) -> Window:
    """The window that pools the last `count` dimensions. `ceil_mode` shows in `pooled`."""
    lead = len(shape) - count
    sizes, strides, gaps = (
        (1,) * lead + per_dimension(steps, count) for steps in (size, stride or size, gap)
    )
    edges = []
    for d, low in enumerate((0,) * lead + per_dimension(padding, count)):
        reach = (pooled[d] - 1) * strides[d] + dilated(sizes[d], gaps[d])
        edges.append((low, max(reach - shape[d] - low, 0)))
    return Window(sizes, strides, tuple(edges), (1,) * len(shape), gaps)


def _positions(count: int, shape: Shape) -> Value:
    """Each element's index in its image."""
    size = math.prod(shape[-count:])
    flat = hlo.iota([size], 0, dtypes.I32 if size < 2**31 else dtypes.I64)
    return broadcast(hlo.reshape(flat, shape[-count:]), shape)


def _pick(a: Value, i: Value, b: Value, j: Value) -> list[Value]:
    """The greater value and its index. Unlike `argmax`, a pool takes the last of several NaNs."""
    x, y = Expr(a), Expr(b)
    wins = (x > y) | (x.eq(y) & (Expr(i) < Expr(j)))
    if x.dtype.is_float:
        wins |= x.is_nan() & (~y.is_nan() | (Expr(i) > Expr(j)))
    return [hlo.select(wins.value, a, b), hlo.select(wins.value, i, j)]


def _max_pool(
    count: int,
    call: Call,
    x: Value,
    size: Steps,
    stride: Steps = (),
    padding: Steps = 0,
    dilation: Steps = 1,
    ceil_mode: bool = False,
) -> list[Value]:
    window = _window(count, graph.shape(x), call.shape, size, stride, padding, dilation)
    pair = [x, _positions(count, graph.shape(x))]
    inits = pick_inits("maximum", *pair)
    # Two ops, so that inference does not pay for indices that nothing reads.
    (values,) = hlo.reduce_window([x], inits[:1], window, hlo.maximum)
    return [values, hlo.reduce_window(pair, inits, window, _pick)[1]]


def _max_pool_backward(count: int, call: Call, grad: Value, *arguments: Any) -> Value:
    images = math.prod(call.shape[:-count])
    grad, indices = (
        hlo.reshape(x, (images, graph.size(x) // images)) for x in (widen(grad), arguments[-1])
    )
    zeros = hlo.full((images, math.prod(call.shape[-count:])), 0, graph.dtype(grad))
    return hlo.reshape(put_along(zeros, indices, grad, 1, hlo.add), call.shape)


def _average_window(
    count: int,
    shape: Shape,
    pooled: Shape,
    size: Steps,
    stride: Steps = (),
    padding: Steps = 0,
    ceil_mode: bool = False,
    count_padding: bool = True,
    divisor: int | None = None,
) -> tuple[Window, Value]:
    """The window, and what each sum is divided by."""
    window = _window(count, shape, pooled, size, stride, padding, 1)
    counts: Array = np.ones((), np.int32)
    for d in range(-count, 0):
        low = window.padding[d][0]
        margin = low if count_padding else 0
        starts = np.arange(pooled[d], dtype=np.int32) * window.strides[d] - low
        ends = np.minimum(starts + window.dimensions[d], shape[d] + margin)
        counts = np.multiply.outer(counts, ends - np.maximum(starts, -margin))
    return window, hlo.constant(divisor or counts)


def _sum_windows(x: Value, window: Window) -> Value:
    return hlo.reduce_window([x], [identity("add", x)], window, hlo.add)[0]


def _average_pool(count: int, call: Call, x: Value, *settings: Any) -> Value:
    window, divisors = _average_window(count, graph.shape(x), call.shape, *settings)
    return hlo.divide(_sum_windows(widen(x), window), call.unrounded(divisors))


def _average_pool_backward(count: int, call: Call, grad: Value, x: Value, *settings: Any) -> Value:
    pooled, grad = graph.shape(grad), widen(grad)
    window, divisors = _average_window(count, call.shape, pooled, *settings)
    shares = hlo.divide(grad, broadcast(divisors, pooled, graph.dtype(grad)))
    lows = [
        size - 1 - low for size, (low, _) in zip(window.dimensions, window.padding, strict=True)
    ]
    highs = [
        call.shape[d] + low - dilated(pooled[d], window.strides[d])
        for d, (low, _) in enumerate(window.padding)
    ]
    spread = hlo.pad(shares, identity("add", grad), lows, highs, [s - 1 for s in window.strides])
    ones = window.base_dilations
    return _sum_windows(spread, Window(window.dimensions, ones, ((0, 0),) * len(ones), ones, ones))


def _adaptive_bounds(size: int, count: int) -> tuple[Array, Array]:
    """Where each of `count` windows starts and ends in a dimension of `size` elements.

    Swapping the arguments gives, for each element, the range of windows that hold it.
    """
    steps = np.arange(count)
    return steps * size // count, -(-(steps + 1) * size // count)


def _adaptive_windows(x: Value, dim: int, count: int) -> Value:
    """`x` with `dim` split into windows and their elements. A short window repeats its last."""
    shape = graph.shape(x)
    starts, ends = _adaptive_bounds(shape[dim], count)
    width = int(max(ends - starts))
    if shape[dim] % count:
        indices = np.minimum(starts[:, None] + np.arange(width), ends[:, None] - 1)
        x = hlo.take(x, hlo.constant(indices.reshape(-1)), dim)
    return hlo.reshape(x, (*shape[:dim], count, width, *shape[dim + 1 :]))


def _adaptive_lengths(size: int, count: int, like: Value, dim: int) -> Expr:
    starts, ends = _adaptive_bounds(size, count)
    lengths = hlo.convert(hlo.constant(ends - starts), graph.dtype(like))
    return Expr(hlo.broadcast_in_dim(lengths, graph.shape(like), [dim]))


def _adaptive_sum(x: Value, dim: int, count: int) -> Value:
    size, windows = graph.shape(x)[dim], _adaptive_windows(x, dim, count)
    if size % count:
        steps = hlo.iota(graph.shape(windows), dim + 1, dtypes.I64)
        is_inside = Expr(steps) < _adaptive_lengths(size, count, steps, dim)
        windows = where(is_inside, Expr(windows), 0).value
    return reduce("add", windows, [dim + 1])


def _adaptive_average(count: int, call: Call, x: Value, *_: Any) -> Value:
    x = widen(x)
    for d in range(graph.rank(x) - count, graph.rank(x)):
        sums = _adaptive_sum(x, d, call.shape[d])
        x = (Expr(sums) / _adaptive_lengths(graph.shape(x)[d], call.shape[d], sums, d)).value
    return x


def _adaptive_average_backward(count: int, call: Call, grad: Value, x: Value) -> Value:
    grad = widen(grad)
    for d in range(graph.rank(x) - count, graph.rank(x)):
        shares = Expr(grad) / _adaptive_lengths(call.shape[d], graph.shape(grad)[d], grad, d)
        grad = _adaptive_sum(shares.value, d, call.shape[d])
    return grad


def _adaptive_max(count: int, call: Call, x: Value, *_: Any) -> list[Value]:
    pair, rank = [x, _positions(count, graph.shape(x))], graph.rank(x)
    for d in reversed(range(rank - count, rank)):
        pair = [_adaptive_windows(part, d, call.shape[d]) for part in pair]
    inside = range(rank - count + 1, rank + count, 2)
    return hlo.reduce(pair, pick_inits("maximum", *pair), inside, _pick)


_POOLS: dict[str, Callable[..., Any]] = {
    "max_pool{}d_with_indices": _max_pool,
    "max_pool{}d_with_indices_backward": _max_pool_backward,
    "adaptive_max_pool{}d": _adaptive_max,
    "adaptive_max_pool{}d_backward": _max_pool_backward,
    "avg_pool{}d": _average_pool,
    "avg_pool{}d_backward": _average_pool_backward,
    "_adaptive_avg_pool{}d": _adaptive_average,
    "_adaptive_avg_pool{}d_backward": _adaptive_average_backward,
}
for _name, _lowering in _POOLS.items():
    for _count in (2, 3):
        lowers(_name.format(_count))(partial(_lowering, _count))
