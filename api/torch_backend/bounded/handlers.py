"""The ops that treat a dimension according to its size, when that size is a symbol.

Each is given the `Site` and the op's arguments, with a `Value` for each tensor and a `Size` for
each symbolic integer. It gives the values of the results.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import DType
from hloom.dialect.extents import UnboundedError
from hloom.torch_backend.ops.casts import cast, splat
from hloom.torch_backend.ops.definition import axis, broadcast
from hloom.transforms.bounded.builder import Builder
from hloom.transforms.bounded.space import Dim, Size, apply

_Function = TypeVar("_Function", bound=Callable[..., Any])
HANDLERS: dict[str, Callable[..., Any]] = {}


@dataclass(frozen=True)
class Site:
    """The shapes of an op's results, and the element type of the first."""

    build: Builder
    shapes: Sequence[Sequence[Dim]]
    dtype: DType

    @property
    def labels(self) -> list[int]:
        return self.build.labels(self.shapes[0])

    def number(self, x: Any, dtype: DType) -> Value:
        """In the shape of the result."""
        return broadcast(self.build.scalar(x) if isinstance(x, Size) else x, self.labels, dtype)

    def position(self, x: Value, d: int, index: Dim | None) -> Dim:
        """As in Python's slices."""
        whole, space = self.build.shape(x)[d], self.build.space
        at = 0 if index is None else index
        at = at + whole * space.settled(apply("less", at, 0))
        return apply("minimum", apply("maximum", at, 0), whole)

    def updated(self, x: Value, new: Value, d: int, start: Dim) -> Value:
        starts = [self.build.scalar(start if k == d else 0) for k in range(graph.rank(x))]
        return self.build.update(x, cast(new, graph.dtype(x)), starts)


def _handles(*names: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        HANDLERS.update((f"aten.{name}", function) for name in names)
        return function

    return register


def _step(step: Any) -> int:
    if not isinstance(step, int):
        raise UnboundedError("a step varies")
    return step


@_handles("view.default", "_unsafe_view", "_reshape_alias", "squeeze", "view_copy.default")
def _view(at: Site, x: Value, *_: Any) -> Value:
    return at.build.reshape(x, at.shapes[0])


@_handles("expand")
def _expand(at: Site, x: Value, *_: Any, **__: Any) -> Value:
    return broadcast(x, at.labels)


@_handles("repeat")
def _repeat(at: Site, x: Value, repeats: Sequence[Dim]) -> Value:
    shape = (1,) * (len(repeats) - graph.rank(x)) + graph.shape(x)
    tiled = [size for pair in zip(at.build.labels(repeats), shape, strict=True) for size in pair]
    copies = hlo.broadcast_in_dim(hlo.reshape(x, shape), tiled, range(1, len(tiled), 2))
    return at.build.reshape(copies, at.shapes[0])


@_handles("full", "full_like", "new_full", "scalar_tensor", "fill.Scalar")
def _full(at: Site, *arguments: Any, **_: Any) -> Value:
    return at.number(arguments[-1], at.dtype)


@_handles("arange")
def _arange(at: Site, *bounds: Any, **_: Any) -> Value:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    is_whole = all(isinstance(x, int | Size) for x in (start, step))
    dtype = dtypes.I64 if is_whole or at.dtype.is_integer else dtypes.F64
    steps = hlo.multiply(hlo.iota(at.labels, 0, dtype), at.number(step, dtype))
    return hlo.add(steps, at.number(start, dtype))


@_handles("slice")
def _slice(
    at: Site, x: Value, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Value:
    d = axis(x, dim)
    return at.build.window(x, d, at.position(x, d, start), at.shapes[0][d], _step(step))


@_handles("select")
def _select(at: Site, x: Value, dim: int, index: Dim) -> Value:
    d = axis(x, dim)
    return hlo.reshape(at.build.window(x, d, at.position(x, d, index), 1), at.labels)


@_handles("split", "split_with_sizes", "unsafe_split", "unsafe_split_with_sizes")
def _split(at: Site, x: Value, sizes: Any, dim: int = 0) -> list[Value]:
    d = axis(x, dim)
    lengths = [shape[d] for shape in at.shapes]
    starts = itertools.accumulate(lengths[:-1], initial=0)
    return list(map(partial(at.build.window, x, d), starts, lengths))


@_handles("cat")
def _concatenate(at: Site, parts: Sequence[Value], dim: int = 0) -> Value:
    parts = [cast(part, at.dtype) for part in parts if graph.size(part)]
    return at.build.concatenate(parts, axis(parts[0], dim))


@_handles("flip")
def _flip(at: Site, x: Value, dims: Sequence[int]) -> Value:
    for dim in dims:
        x = at.build.reverse(x, axis(x, dim))
    return x


@_handles("constant_pad_nd")
def _pad(at: Site, x: Value, widths: Sequence[Dim], value: Any = 0) -> Value:
    fill = splat((), value, at.dtype)
    for back, edges in enumerate(zip(widths[::2], widths[1::2], strict=True), 1):
        x = at.build.pad(x, fill, graph.rank(x) - back, *edges)
    return x


@_handles("slice_scatter")
def _slice_scatter(
    at: Site, x: Value, new: Value, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Value:
    if _step(step) != 1:
        raise UnboundedError("an update has a step")
    d = axis(x, dim)
    return at.updated(x, new, d, at.position(x, d, start))


@_handles("select_scatter")
def _select_scatter(at: Site, x: Value, new: Value, dim: int, index: Dim) -> Value:
    d = axis(x, dim)
    row = hlo.reshape(new, [1 if k == d else n for k, n in enumerate(graph.shape(x))])
    return at.updated(x, row, d, at.position(x, d, index))


@_handles("slice_backward")
def _slice_backward(at: Site, grad: Value, shape: Any, *place: Any) -> Value:
    return _slice_scatter(at, at.number(0, at.dtype), grad, *place)


@_handles("select_backward")
def _select_backward(at: Site, grad: Value, shape: Any, *place: Any) -> Value:
    return _select_scatter(at, at.number(0, at.dtype), grad, *place)


def slid(
    build: Builder, x: Value, fill: float, spans: Sequence[int], *steps: Sequence[int]
) -> tuple[Value, list[int]]:
    """`x` with the last dimensions that vary padded for a window, and the padding that is left."""
    left, dtype = [], graph.dtype(x)
    if math.isinf(fill) and not dtype.is_float:
        raise UnboundedError("a pool of integers is padded")
    for d, (span, stride, edge) in enumerate(zip(spans, *steps, strict=True), -len(spans)):
        if varies := isinstance(build.shape(x)[d], Size):
            x = build.slid(x, hlo.full((), fill, dtype), axis(x, d), (edge, edge), span, stride)
        left.append(0 if varies else edge)
    return x, left
