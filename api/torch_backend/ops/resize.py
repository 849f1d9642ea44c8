"""`interpolate`: along each dimension, an element is a weighted sum of a few, from a table.

The tables repeat eager's arithmetic in eager's precision, since a last bit can decide a pixel.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import torch

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.constants import Array
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.graph import Shape
from hloom.torch_backend.ops.casts import widen
from hloom.torch_backend.ops.definition import Call, lowers
from hloom.torch_backend.ops.reductions import reduce
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr, where

# For each result, the elements that it takes, and their weights. One of -1 is not taken.
Table = tuple[Array, Array]
# Past this many elements for each result, one gather and a sum are less code than a gather each.
_UNROLLED = 4


@dataclass(frozen=True)
class _Axis:
    """A dimension of `size` elements that becomes one of `count`.

    Attributes:
        real: The NumPy type of positions and weights.
        has_shortcuts: Whether eager's nearest kernel ignores the factor at 1 and 2 times the size.
    """

    size: int
    count: int
    factor: float | None
    align_corners: bool
    real: Any
    has_shortcuts: bool

    @property
    def scale(self) -> Any:
        if self.align_corners:
            return self.real(self.size - 1) / self.real(self.count - 1 or math.inf)
        if self.factor and self.factor > 0:
            return self.real(1 / self.factor)
        return self.real(self.size) / self.real(self.count)

    @property
    def centres(self) -> Array:
        centres: Array = (np.arange(self.count) + 0.5) * float(self.scale)
        return centres

    def split(self, lowest: float) -> Table:
        """The element at or before each result's position, and the distance from it."""
        steps = np.arange(self.count).astype(self.real)
        at = steps * self.scale if self.align_corners else np.maximum(self.centres - 0.5, lowest)
        at = at.astype(self.real)
        whole = np.minimum(np.floor(at.astype(np.float32)), self.size - 1)
        return whole.astype(np.int64)[:, None], (at - whole).clip(0, 1)[:, None]


def _single(indices: Array, axis: _Axis) -> Table:
    return np.minimum(indices, axis.size - 1).astype(np.int64)[:, None], np.ones((axis.count, 1))


def _nearest(axis: _Axis) -> Table:
    if axis.has_shortcuts:
        axis = replace(axis, real=np.float32)
        if axis.count in (axis.size, 2 * axis.size):
            return _single(np.arange(axis.count) // (axis.count // axis.size), axis)
    positions = np.arange(axis.count).astype(axis.real) * axis.scale
    return _single(np.floor(positions.astype(np.float32)), axis)


def _nearest_exact(axis: _Axis) -> Table:
    if axis.has_shortcuts:
        positions = replace(axis, real=np.float32).centres
    else:
        positions = (axis.centres - 0.5).astype(axis.real).astype(np.float64) + 0.5
    return _single(np.floor(positions.astype(np.float32)), axis)


def _linear(axis: _Axis) -> Table:
    if axis.count == axis.size:
        return _single(np.arange(axis.count), axis)
    whole, rest = axis.split(0)
    return np.minimum(whole + np.arange(2), axis.size - 1), np.hstack([1 - rest, rest])


def _cubic(axis: _Axis) -> Table:
    whole, rest = axis.split(-math.inf)
    steps = np.arange(-1, 3)
    return (whole + steps).clip(0, axis.size - 1), _keys_cubic(-0.75, abs(steps - rest))


def _keys_cubic(a: float, x: Array) -> Array:
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, a * (((x - 5) * x + 8) * x - 4)
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def _antialiased(radius: int, kernel: Callable[[Array], Array], axis: _Axis) -> Table:
    """When shrinking, the kernel is stretched to cover every element."""
    if axis.count == axis.size:
        return _single(np.arange(axis.count), axis)
    stretch, centres = max(float(axis.scale), 1), axis.centres.astype(axis.real)[:, None]
    reach = radius * stretch
    first = np.maximum(centres - reach + 0.5, 0).astype(np.int64)
    end = np.minimum(centres + reach + 0.5, axis.size).astype(np.int64)
    indices = first + np.arange(max((end - first).max(), 1))
    weights = np.where(indices < end, kernel(abs(indices - centres + 0.5) / stretch), 0)
    totals = weights.sum(1, keepdims=True)
    return np.where(indices < end, indices, -1), weights / np.where(totals == 0, 1, totals)


def _transposed(table: Table, size: int) -> Table:
    """The table of the gradient."""
    rows, columns = np.nonzero(table[0] >= 0)
    order = np.argsort(table[0][rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    sources = table[0][rows, columns]
    slots = np.arange(len(sources)) - np.searchsorted(sources, sources)
    shape = size, slots.max(initial=0) + 1
    indices, weights = np.full(shape, -1), np.zeros(shape)
    indices[sources, slots], weights[sources, slots] = rows, table[1][rows, columns]
    return indices, weights


def _weighted_sums(x: Value, dim: int, table: Table) -> Value:
    def term(indices: Array, weights: Array) -> Value:
        shape = (*graph.shape(x)[:dim], *indices.shape, *graph.shape(x)[dim + 1 :])

        def spread(array: Array) -> Expr:
            dims = range(dim, dim + array.ndim)
            return Expr(hlo.broadcast_in_dim(hlo.constant(array), shape, dims))

        taken = Expr(hlo.reshape(_take(x, dim, indices.reshape(-1)), shape))
        if (weights != 1).any():
            taken *= spread(weights.astype(graph.dtype(x).numpy))
        return (where(spread(indices >= 0), taken, 0) if (indices < 0).any() else taken).value

    indices, weights = table
    if indices.shape[1] > _UNROLLED:
        return reduce("add", term(indices, weights), [dim + 1])
    return functools.reduce(hlo.add, map(term, indices.T, weights.T))


def _take(x: Value, dim: int, indices: Array) -> Value:
    """Elements that each repeat equally often are a broadcast, which vectorises."""
    shape = graph.shape(x)
    times = len(indices) // shape[dim]
    if not np.array_equal(indices, np.arange(shape[dim]).repeat(times)):
        return hlo.take(x, hlo.constant(indices.astype(np.int32)), dim)
    others = [d for d in range(len(shape) + 1) if d != dim + 1]
    copies = hlo.broadcast_in_dim(x, (*shape[: dim + 1], times, *shape[dim + 1 :]), others)
    return hlo.reshape(copies, (*shape[:dim], len(indices), *shape[dim + 1 :]))


def _in_fixed_point(x: Value, dim: int, table: Table) -> Value:
    """Eager resizes bytes with 16-bit weights, and rounds after each dimension."""
    indices, weights = table
    # The weights of one element are added up before they are rounded.
    same = indices[:, :, None] == indices[:, None, :]
    weights = np.where(np.tril(same, -1).any(2), 0, (same * weights[:, None, :]).sum(2))
    bits = next((n for n in range(22) if weights.max() * 2 ** (n + 1) + 0.5 >= 2**15), 22)
    whole = np.trunc(weights * 2**bits + np.copysign(0.5, weights))
    total = Expr(_weighted_sums(hlo.convert(x, dtypes.I32), dim, (indices, whole)))
    return ((total + (1 << bits - 1)).max(0) >> bits).min(255).convert(dtypes.U8).value


def _axes(call: Call, small: Shape, large: Shape, settings: Any, shortcuts: bool) -> list[_Axis]:
    """`settings` is `align_corners`, for the modes that have it, and then the factors."""
    corners, *factors = (
        settings if settings and isinstance(settings[0], bool) else (False, *settings)
    )
    real = np.float64 if call.dtype is dtypes.F64 else np.float32
    return [
        _Axis(size, count, factor, corners, real, shortcuts)
        for size, count, factor in zip_longest(small[2:], large[2:], factors)
    ]


def _has_shortcuts(x: Tensor, shape: Shape) -> bool:
    """Whether eager picks its kernel for `channels_last`, which takes small images too."""
    order = {4: torch.channels_last, 5: torch.channels_last_3d}.get(x.dim())
    if order is not None and x.shape[1] > 3 and x.is_contiguous(memory_format=order):
        return True
    return bool(x.dim() == 4 and sum(shape[2:]) <= 128)


def _resize(mode: Callable[[_Axis], Table], call: Call, x: Value, _: Any, *settings: Any) -> Value:
    axes = _axes(
        call, graph.shape(x), call.shape, settings, _has_shortcuts(call.args[0], call.shape)
    )
    is_nearest = mode in (_nearest, _nearest_exact)
    if (
        not is_nearest
        and not call.dtype.is_float
        and (call.dtype is not dtypes.U8 or len(axes) != 2)
    ):
        raise UnsupportedError(f"its elements are {call.dtype}")
    for dim, axis in reversed(list(enumerate(axes, 2))):
        if is_nearest:
            x = _take(x, dim, mode(axis)[0][:, 0])
        elif call.dtype.is_float:
            x = _weighted_sums(widen(x), dim, mode(axis))
        elif axis.count != axis.size:
            x = _in_fixed_point(x, dim, mode(replace(axis, real=np.float64)))
    return x


def _gradient(
    mode: Callable[[_Axis], Table], call: Call, grad: Value, _: Any, __: Any, *settings: Any
) -> Value:
    axes = _axes(call, call.shape, graph.shape(grad), settings, True)
    if mode is _cubic and call.shape == graph.shape(grad):
        return grad
    for dim, axis in enumerate(axes, 2):
        grad = _weighted_sums(widen(grad), dim, _transposed(mode(axis), axis.size))
    return grad


RESIZES: dict[str, Callable[[_Axis], Table]] = {
    **{f"upsample_nearest{count}d": _nearest for count in (1, 2, 3)},
    **{f"_upsample_nearest_exact{count}d": _nearest_exact for count in (1, 2, 3)},
    **dict.fromkeys(("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"), _linear),
    "upsample_bicubic2d": _cubic,
    "_upsample_bilinear2d_aa": partial(_antialiased, 1, lambda x: np.maximum(1 - x, 0)),
    "_upsample_bicubic2d_aa": partial(_antialiased, 2, partial(_keys_cubic, -0.5)),
    "_upsample_lanczos2d_aa": partial(
        _antialiased, 3, lambda x: np.sinc(x) * np.sinc(x / 3) * (x < 3)
    ),
}
for _name, _mode in RESIZES.items():
    lowers(f"{_name}.default")(partial(_resize, _mode))
    lowers(f"{_name}_backward")(partial(_gradient, _mode))
