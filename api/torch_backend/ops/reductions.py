"""Reductions, scans and sorts."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.views import Window, other_dims
from hloom.torch_backend.ops.casts import cast, widen, widened
from hloom.torch_backend.ops.definition import Call, at_least_1d, axis, lowers
from hloom.torch_backend.ops.indexing import take_along
from hloom.transforms import reducers
from hloom.transforms.normalize.expression import Expr, where

_MONOIDS = {"add": hlo.add, "multiply": hlo.multiply, "or": hlo.or_, "and": hlo.and_}
_MONOIDS |= {"maximum": hlo.maximum, "minimum": hlo.minimum}


def identity(monoid: str, x: Value) -> Value:
    if monoid in ("add", "multiply"):
        return hlo.full((), monoid == "multiply", graph.dtype(x))
    return hlo.constant(reducers.identity(monoid, graph.dtype(x)))


def reduce(monoid: str, x: Value, dims: Sequence[int]) -> Value:
    return hlo.reduce([x], [identity(monoid, x)], dims, _MONOIDS[monoid])[0] if dims else x


def _axes(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """No dimension, or an empty list of them, stands for all."""
    listed = [dims] if isinstance(dims, int) else dims
    if not listed or not graph.rank(x):
        return list(range(graph.rank(x)))
    return sorted(axis(x, d) for d in listed)


def _reduction(monoid: str, call: Call, x: Value, dims: Any = None, *_: Any, **__: Any) -> Value:
    x = widen(cast(x, call.dtype))
    if monoid in ("or", "and"):
        x = cast(call.trace.value(call.args[0]), dtypes.BOOL)
    # Some ops take an empty list of dimensions literally, which the size of the result shows.
    if graph.size(x) != math.prod(call.shape):
        x = reduce(monoid, x, _axes(x, dims))
    return hlo.reshape(x, call.shape)


for _monoid, _names in {
    "add": "sum prims.sum",
    "multiply": "prod prims.prod",
    "maximum": "amax max.default prims.amax",
    "minimum": "amin min.default prims.amin",
    "or": "any",
    "and": "all",
}.items():
    lowers(*_names.split())(partial(_reduction, _monoid))


@lowers("mean")
def mean(call: Call, x: Value, dims: Any = None, *_: Any, **__: Any) -> Value:
    # Unlike a sum, it does not round its operand to a narrow `dtype`.
    x, axes = cast(x, widened(call.dtype)), _axes(x, dims)
    total = Expr(hlo.reshape(reduce("add", x, axes), call.shape))
    return (total / call.size(total, *(graph.shape(x)[d] for d in axes))).value


@lowers("prims.var")
def variance(call: Call, x: Value, dims: Any, correction: float | None = 1, **_: Any) -> Value:
    x, axes = widen(x), _axes(x, dims)
    total, sizes = Expr(reduce("add", x, axes)), [graph.shape(x)[d] for d in axes]
    mean = total / call.size(total, *sizes)
    kept = other_dims(graph.rank(x), tuple(axes))
    centred = hlo.subtract(x, hlo.broadcast_in_dim(mean.value, graph.shape(x), kept))
    centred = hlo.abs_(centred) if graph.dtype(x).is_complex else centred
    squares = Expr(reduce("add", hlo.multiply(centred, centred), axes))
    count = call.size(squares, *sizes) - (1 if correction is None else correction)
    return (squares / (count.max(0) if isinstance(count, Expr) else max(count, 0))).value


def _pick(monoid: str, a: Value, i: Value, b: Value, j: Value) -> list[Value]:
    """The greater or lesser of two values, with its index. NaN wins, then the lower index."""
    x, y = Expr(a), Expr(b)
    wins = x > y if monoid == "maximum" else x < y
    if x.dtype.is_float:
        wins |= x.is_nan()
    first = wins | (x.eq(y) & (Expr(i) < Expr(j)))
    return [hlo.select(wins.value, a, b), hlo.select(first.value, i, j)]


def pick_inits(monoid: str, x: Value, positions: Value) -> list[Value]:
    return [identity(monoid, x), identity("minimum", positions)]


def _positions(x: Value, dim: int) -> Value:
    """Narrow indices keep a reduction in as few vector registers as its values."""
    return hlo.iota(graph.shape(x), dim, dtypes.I32 if graph.shape(x)[dim] < 2**31 else dtypes.I64)


def _arg(monoid: str, call: Call, x: Value, dim: int | None = None, *_: Any) -> Value:
    x = hlo.reshape(x, [graph.size(x)]) if dim is None else at_least_1d(x)
    dim = axis(x, dim or 0)
    pair = [x, _positions(x, dim)]
    found = hlo.reduce(pair, pick_inits(monoid, *pair), [dim], partial(_pick, monoid))[1]
    return hlo.reshape(found, call.shape)


def _extreme(monoid: str, call: Call, x: Value, dim: int, *_: Any) -> list[Value]:
    return [_reduction(monoid, call, x, dim), _arg(monoid, call, x, dim)]


def _scan(monoid: str, x: Value, dim: int) -> Value:
    shape, ones = graph.shape(x), (1,) * graph.rank(x)
    sizes = tuple(n if d == dim else 1 for d, n in enumerate(shape))
    window = Window(sizes, ones, tuple((n - 1, 0) for n in sizes), ones, ones)
    return hlo.reduce_window([x], [identity(monoid, x)], window, _MONOIDS[monoid])[0]


def _accumulated(x: Value) -> Value:
    """Eager keeps a running total in the next wider type."""
    dtype = graph.dtype(x)
    wider = {dtypes.F32: dtypes.F64, dtypes.C64: dtypes.C128}.get(dtype, widened(dtype))
    return at_least_1d(hlo.convert(x, wider))


def _cumulative(monoid: str, call: Call, x: Value, dim: int, **_: Any) -> Value:
    x = _accumulated(cast(x, call.dtype))
    return hlo.reshape(_scan(monoid, x, axis(x, dim)), call.shape)


def _cumulative_extreme(monoid: str, call: Call, x: Value, dim: int) -> list[Value]:
    x, dim = at_least_1d(x), axis(x, dim)
    best = _scan(monoid, x, dim)
    is_best = Expr(x).eq(Expr(best)) | Expr(x).is_nan()
    latest = _scan("maximum", where(is_best, Expr(_positions(x, dim)), 0).value, dim)
    return [hlo.reshape(result, call.shape) for result in (best, latest)]


for _monoid, _name in {"maximum": "max", "minimum": "min"}.items():
    lowers(f"arg{_name}")(partial(_arg, _monoid))
    lowers(f"{_name}.dim")(partial(_extreme, _monoid))
    lowers(f"cum{_name}")(partial(_cumulative_extreme, _monoid))
lowers("cumsum")(partial(_cumulative, "add"))
lowers("cumprod")(partial(_cumulative, "multiply"))


@lowers("logcumsumexp", "_logcumsumexp")
def log_cumulative_sum_exp(call: Call, x: Value, dim: int) -> Value:
    """Step k adds in what lies 2^k places before."""
    if call.dtype.is_complex:
        raise UnsupportedError("its operand is complex")
    total, dim = Expr(_accumulated(x)), axis(x, dim)
    shape, nothing = graph.shape(total.value), hlo.full((), -math.inf, total.dtype)
    for k in range((shape[dim] - 1).bit_length()):
        shift = [(d == dim) << k for d in range(len(shape))]
        earlier = Expr(hlo.pad(total.value, nothing, shift, [-n for n in shift]))
        high, low = total.max(earlier), total.min(earlier)
        total = where(high.is_inf(), high, high + (low - high).exp().log1p())
    return hlo.reshape(total.value, call.shape)


def _keys(x: Value, negate: bool) -> Value:
    """Numbers whose total order is PyTorch's order of `x`, with NaN last and zeros equal."""
    e = Expr(widen(x))
    if not e.dtype.is_float:
        e = e.convert(dtypes.I8) if e.dtype.is_bool else e
        return (~e if negate else e).value
    e = where(e.is_nan(), math.nan, where(e.eq(0), 0, e))
    bits = e.to_bits()
    ordered = where(bits < 0, bits ^ ((1 << e.dtype.bits - 1) - 1), bits)
    return (~ordered if negate else ordered).value


@lowers("sort")
def sort(
    call: Call, x: Value, dim: int = -1, descending: bool = False, stable: Any = None
) -> list[Value]:
    x, dim = at_least_1d(x), axis(x, dim)
    operands = [_keys(x, descending), _positions(x, dim)]
    _, order = hlo.sort(operands, dim, lambda a, b, *_: hlo.compare("LT", a, b))
    return [hlo.reshape(result, call.shape) for result in (take_along(x, order, dim), order)]


@lowers("topk")
def top_k(
    call: Call, x: Value, k: int, dim: int = -1, largest: bool = True, *_: Any
) -> list[Value]:
    x, dim = at_least_1d(x), axis(x, dim)
    swap = list(range(graph.rank(x)))
    swap[dim], swap[-1] = swap[-1], swap[dim]
    keys = hlo.transpose(_keys(x, not largest), swap)
    types = [t.tensor((*graph.shape(keys)[:-1], k)) for t in (graph.dtype(keys), dtypes.I32)]
    op = ir.Operation.create("chlo.top_k", types, [keys], {"k": graph.i64_attribute(k)})
    order = hlo.transpose(op.results[1], swap)
    return [hlo.reshape(result, call.shape) for result in (take_along(x, order, dim), order)]
