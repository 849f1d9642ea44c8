"""Gathers and scatters. StableHLO clamps or drops a bad index, so each is checked first."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.graph import Shape
from hloom.dialect.views import GatherDims, ScatterDims, other_dims
from hloom.torch_backend.ops.casts import widen
from hloom.torch_backend.ops.checks import checked_indices
from hloom.torch_backend.ops.definition import Call, at_least_1d, axis, broadcast, lowers
from hloom.transforms.normalize.expression import Expr, where

_COMBINERS: dict[str | None, Callable[[Value, Value], Value]] = {
    None: lambda old, new: new,
    "add": hlo.add,
    "sum": hlo.add,
    "mean": hlo.add,
    "multiply": hlo.multiply,
    "prod": hlo.multiply,
    "amax": hlo.maximum,
    "amin": hlo.minimum,
}


def _cropped(x: Value, shape: Shape, keep: int | None = None) -> Value:
    limits = [graph.shape(x)[d] if d == keep else n for d, n in enumerate(shape)]
    return hlo.slice_(x, [0] * len(shape), limits)


def _dropped_after_failure(call: Call, x: Value, index: Value) -> Value:
    """The indices of a scatter into `x`. A call that has failed writes to no argument."""
    if (failed := call.effects.failure_before_update(x)) is None:
        return index
    return hlo.select(broadcast(failed, graph.shape(index)), hlo.full_like(index, -1), index)


def update_slice(call: Call, x: Value, new: Value, starts: Sequence[int]) -> Value:
    if (failed := call.effects.failure_before_update(x)) is not None:
        limits = [start + size for start, size in zip(starts, graph.shape(new), strict=True)]
        new = hlo.select(broadcast(failed, graph.shape(new)), hlo.slice_(x, starts, limits), new)
    return hlo.dynamic_update_slice(x, new, [hlo.full((), i, dtypes.I64) for i in starts])


def take_along(x: Value, index: Value, dim: int) -> Value:
    rank = graph.rank(x)
    batch = other_dims(rank, (dim,))
    dims = GatherDims((), (dim,), batch, batch, (dim,), rank)
    return hlo.gather(_cropped(x, graph.shape(index), dim), index, dims, [1] * rank)


def put_along(x: Value, index: Value, updates: Value, dim: int, combine: hlo.Region) -> Value:
    rank = graph.rank(x)
    batch = other_dims(rank, (dim,))
    dims = ScatterDims((), (dim,), batch, batch, (dim,), rank)
    corner = _cropped(x, graph.shape(index), dim)
    (result,) = hlo.scatter([corner], index, [updates], dims, combine)
    if corner.type == x.type:
        return result
    return hlo.dynamic_update_slice(x, result, [hlo.full((), 0, dtypes.I64)] * rank)


@lowers("embedding")
def embedding(call: Call, table: Value, index: Value, *_: Any) -> Value:
    rank, (rows, width) = graph.rank(index), graph.shape(table)
    dims = GatherDims((rank,), (0,), (), (), (0,), rank)
    return hlo.gather(table, checked_indices(call.trace, index, rows), dims, [min(rows, 1), width])


@lowers("index_select")
def index_select(call: Call, x: Value, dim: int, index: Value) -> Value:
    x, dim = at_least_1d(x), axis(x, dim)
    index = checked_indices(
        call.trace, hlo.reshape(index, [graph.size(index)]), graph.shape(x)[dim]
    )
    return hlo.reshape(hlo.take(x, index, dim), call.shape)


@lowers("gather")
def gather(call: Call, x: Value, dim: int, index: Value, **_: Any) -> Value:
    x, dim = at_least_1d(x), axis(x, dim)
    index = checked_indices(call.trace, at_least_1d(index), graph.shape(x)[dim])
    return hlo.reshape(take_along(x, index, dim), call.shape)


@lowers("scatter")
def scatter(
    call: Call,
    x: Value,
    dim: int,
    index: Value,
    source: Any,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if not graph.size(index):
        return x
    x, dim = at_least_1d(x), axis(x, dim)
    index = checked_indices(call.trace, at_least_1d(index), graph.shape(x)[dim])
    if isinstance(source, ir.Value):
        source = _cropped(at_least_1d(source), graph.shape(index))
    updates = broadcast(source, graph.shape(index), call.dtype)
    if reduce is not None:
        # A running sum of ones in bf16 would stop at 256.
        x, updates = widen(x), widen(updates)

    index = _dropped_after_failure(call, x, index)

    def put(target: Value, new: Value, how: str | None) -> Value:
        return put_along(target, index, new, dim, _COMBINERS[how])

    if not include_self:
        # Any one of the updates is neutral for a maximum or minimum of them all.
        neutral = (
            updates if reduce in ("amax", "amin") else hlo.full_like(updates, reduce == "prod")
        )
        x = put(x, neutral, None)
    result = Expr(put(x, updates, reduce))
    if reduce == "mean":
        count = Expr(put(hlo.full_like(x, include_self), hlo.full_like(updates, 1), "add")).max(1)
        mean = result / count
        result = mean if call.dtype.is_float else where(mean * count > result, mean - 1, mean)
    return hlo.reshape(result.value, call.shape)


lowers("scatter_add")(partial(scatter, reduce="add"))
lowers("scatter_reduce")(scatter)


def _index_vectors(
    call: Call, x: Value, indices: Sequence[Value | None], check: bool
) -> tuple[Value, Shape, Shape]:
    """The stacked indices, the dimensions they index, and where the others go in the result."""
    given = {d: index for d, index in enumerate(indices) if index is not None}
    if not all(graph.dtype(index).is_signed for index in given.values()):
        raise UnsupportedError("the number of elements that a mask selects depends on its data")
    batch = np.broadcast_shapes(*map(graph.shape, given.values()))
    columns = []
    for d, index in given.items():
        size = graph.shape(x)[d]
        e = Expr(
            checked_indices(call.trace, index, size, True)
            if check
            else hlo.convert(index, dtypes.I64)
        )
        wrapped = broadcast(where(e < 0, e + call.size(e, size), e).value, batch)
        columns.append(hlo.reshape(wrapped, (*batch, 1)))
    indexed = tuple(given)
    # As in NumPy, the indices' dimensions come first unless the indexed ones are adjacent.
    first = indexed[0] if indexed[-1] - indexed[0] < len(indexed) else 0
    rank = graph.rank(x) - len(indexed) + len(batch)
    window = other_dims(rank, tuple(range(first, first + len(batch))))
    return hlo.concatenate(columns, len(batch)), indexed, window


@lowers("index.Tensor")
def index(call: Call, x: Value, indices: Sequence[Value | None], check: bool = True) -> Value:
    vectors, indexed, window = _index_vectors(call, x, indices, check)
    dims = GatherDims(window, indexed, (), (), indexed, graph.rank(vectors) - 1)
    sizes = [1 if d in indexed else n for d, n in enumerate(graph.shape(x))]
    return hlo.gather(x, vectors, dims, sizes)


@lowers("index_put")
def index_put(
    call: Call,
    x: Value,
    indices: Sequence[Value | None],
    values: Value,
    accumulate: bool = False,
    check: bool = True,
) -> Value:
    combine = _COMBINERS["add" if accumulate else None]
    vectors, indexed, window = _index_vectors(call, x, indices, check)
    *batch, _ = graph.shape(vectors)
    whole = (n for d, n in enumerate(graph.shape(x)) if d not in indexed)
    listed = iter(batch)
    shape = [next(whole if d in window else listed) for d in range(len(window) + len(batch))]
    values = hlo.reshape(values, graph.shape(values)[max(graph.rank(values) - len(shape), 0) :])
    dims = ScatterDims(window, indexed, (), (), indexed, len(batch))
    updates = broadcast(values, shape, call.dtype)
    if accumulate:
        x, updates = widen(x), widen(updates)
    vectors = _dropped_after_failure(call, x, vectors)
    return hlo.scatter([x], vectors, [updates], dims, combine)[0]


lowers("_unsafe_index")(partial(index, check=False))
lowers("_unsafe_index_put")(partial(index_put, check=False))
