"""Ops that make tensors, and ops that rearrange elements."""

import itertools
from collections.abc import Sequence
from typing import Any

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.views import GatherDims, dilated
from hloom.torch_backend import tensors
from hloom.torch_backend.ops.casts import cast, splat
from hloom.torch_backend.ops.definition import Call, axis, broadcast, lowers
from hloom.torch_backend.ops.elementwise import conjugate
from hloom.torch_backend.ops.indexing import put_along, update_slice
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr


@lowers("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")
@lowers("zeros", "zeros_like", "new_zeros", "zero", "_efficientzerotensor")
@lowers("prims.empty_strided", "prims.empty_permuted")
def zeros(call: Call, *_: Any, **__: Any) -> Value:
    return call.operand(0, call.dtype)


@lowers("ones", "ones_like", "new_ones")
def ones(call: Call, *_: Any, **__: Any) -> Value:
    return call.operand(1, call.dtype)


@lowers("full", "full_like", "new_full", "fill", "scalar_tensor")
@lowers("prims.fill", "prims.scalar_tensor")
def full(call: Call, *arguments: Any, **_: Any) -> Value:
    return call.operand(arguments[-1], call.dtype)


@lowers("arange")
def arange(call: Call, *bounds: Any, **_: Any) -> Value:
    start = bounds[0] if len(bounds) > 1 else 0
    return iota(call, start=start, step=bounds[2] if len(bounds) > 2 else 1)


@lowers("prims.iota")
def iota(call: Call, *_: Any, start: Any, step: Any, **__: Any) -> Value:
    is_whole = float(start).is_integer() and float(step).is_integer()
    is_exact = is_whole and abs(start) + abs(step) * call.shape[0] < 2**53
    dtype = dtypes.I64 if is_exact or call.dtype.is_integer else dtypes.F64
    values: Expr = Expr(hlo.iota(call.shape, 0, dtype)) * step + start
    return values.value


@lowers("view", "_unsafe_view", "_reshape_alias", "squeeze", "unsqueeze", "clone", "alias")
@lowers("detach", "lift_fresh", "lift_fresh_copy", "_to_copy", "view_copy")
@lowers("prims.reshape", "prims.collapse_view", "prims.split_dim", "prims.squeeze", "prims.view_of")
@lowers("prims.clone", "prims.convert_element_type", "prims.copy_strided")
def reshape(call: Call, x: Any, *_: Any, **__: Any) -> Value:
    return hlo.reshape(x, call.shape) if isinstance(x, ir.Value) else call.operand(x, call.dtype)


@lowers("view.dtype", "view_copy.dtype", "prims.view_of_dtype", "view_as_real", "view_as_complex")
def reinterpret(call: Call, x: Value, *_: Any) -> Value:
    if graph.dtype(x).is_complex:
        parts = [hlo.reshape(p, (*graph.shape(x), 1)) for p in (hlo.real(x), hlo.imag(x))]
        x = hlo.concatenate(parts, graph.rank(x))
    x = hlo.convert(x, dtypes.U8) if graph.dtype(x).is_bool else x
    dtype = dtypes.U8 if call.dtype.is_bool else call.dtype.part
    if dtype.bits > graph.dtype(x).bits:
        ratio = dtype.bits // graph.dtype(x).bits
        x = hlo.reshape(x, (graph.size(x) // ratio, ratio))
    x = x if graph.dtype(x) is dtype else hlo.bitcast_convert(x, dtype)
    if call.dtype.is_complex:
        pairs = hlo.reshape(x, (graph.size(x) // 2, 2))
        x = hlo.complex_(hlo.slice_in_dim(pairs, 1, 0, 1), hlo.slice_in_dim(pairs, 1, 1, 2))
    return hlo.reshape(x, call.shape)


@lowers("copy")
def copy(call: Call, target: Value, source: Any, *_: Any) -> Value:
    return call.operand(source, call.dtype)


@lowers("expand")
def expand(call: Call, x: Value, *_: Any, **__: Any) -> Value:
    return broadcast(x, call.shape)


@lowers("prims.broadcast_in_dim")
def broadcast_in_dim(call: Call, x: Value, shape: Sequence[int], dims: Sequence[int]) -> Value:
    return hlo.broadcast_in_dim(x, shape, dims)


@lowers("repeat")
def repeat(call: Call, x: Value, repeats: Sequence[int]) -> Value:
    shape = (1,) * (len(repeats) - graph.rank(x)) + graph.shape(x)
    tiled = [size for pair in zip(repeats, shape, strict=True) for size in pair]
    copies = hlo.broadcast_in_dim(hlo.reshape(x, shape), tiled, range(1, len(tiled), 2))
    return hlo.reshape(copies, call.shape)


@lowers("permute", "prims.transpose")
def permute(call: Call, x: Value, dims: Sequence[int]) -> Value:
    return hlo.transpose(x, [axis(x, d) for d in dims])


@lowers("t", "transpose")
def transpose(call: Call, x: Value, first: int = 0, second: int = -1) -> Value:
    order = list(range(graph.rank(x) or 1))
    order[first], order[second] = order[second], order[first]
    return hlo.transpose(x, order)


@lowers("flip", "prims.rev")
def flip(call: Call, x: Value, dims: Sequence[int]) -> Value:
    return hlo.reverse(x, sorted(axis(x, d) for d in dims)) if graph.rank(x) else x


@lowers("slice")
def slice_(
    call: Call, x: Value, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Value:
    return hlo.slice_in_dim(x, dim, *slice(start, end, step).indices(graph.shape(x)[dim]))


@lowers("select")
def select(call: Call, x: Value, dim: int, index: int) -> Value:
    index %= graph.shape(x)[dim]
    return hlo.reshape(hlo.slice_in_dim(x, dim, index, index + 1), call.shape)


@lowers("split", "split_with_sizes", "unsafe_split", "unsafe_split_with_sizes")
def split(call: Call, x: Value, sizes: Any, dim: int = 0) -> list[Value]:
    ends = itertools.accumulate((part.shape[dim] for part in call.results), initial=0)
    return [hlo.slice_in_dim(x, dim, start, end) for start, end in itertools.pairwise(ends)]


@lowers("cat", "prims.cat")
def concatenate(call: Call, parts: Sequence[Value], dim: int = 0) -> Value:
    parts = [cast(part, call.dtype) for part in parts if graph.size(part)]
    return hlo.concatenate(parts, axis(parts[0], dim))


@lowers("constant_pad_nd")
def pad(call: Call, x: Value, widths: Sequence[int], value: Any = 0) -> Value:
    padded = [*widths, *[0] * (2 * graph.rank(x) - len(widths))]
    return hlo.pad(x, splat((), value, call.dtype), padded[::2][::-1], padded[1::2][::-1])


def _updated(call: Call, x: Value, new: Value, dim: int, start: int) -> Value:
    starts = [start if d == dim else 0 for d in range(graph.rank(x))]
    return update_slice(call, x, cast(new, call.dtype), starts)


@lowers("slice_scatter")
def slice_scatter(
    call: Call,
    x: Value,
    new: Value,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: int = 1,
) -> Value:
    if not graph.size(new):
        return x
    first = slice(start, end, step).indices(call.shape[dim])[0]
    if step == 1:
        return _updated(call, x, new, axis(x, dim), first)
    low, high, gaps = ([0] * graph.rank(x) for _ in range(3))
    low[dim], gaps[dim] = first, step - 1
    high[dim] = call.shape[dim] - first - dilated(graph.shape(new)[dim], step)

    def spread(part: Value) -> Value:
        return hlo.pad(part, hlo.full((), 0, graph.dtype(part)), low, high, gaps)

    is_new = spread(hlo.full(graph.shape(new), True, dtypes.BOOL))
    return hlo.select(is_new, spread(cast(new, call.dtype)), x)


@lowers("select_scatter")
def select_scatter(call: Call, x: Value, new: Value, dim: int, index: int) -> Value:
    dim = axis(x, dim)
    shape = [1 if d == dim else n for d, n in enumerate(call.shape)]
    return _updated(call, x, hlo.reshape(new, shape), dim, index % call.shape[dim])


@lowers("unfold")
def unfold(call: Call, x: Value, dim: int, size: int, step: int) -> Value:
    if not graph.rank(x):
        return hlo.reshape(x, call.shape)
    dim = axis(x, dim)
    starts = (Expr(hlo.iota([call.shape[dim]], 0, dtypes.I64)) * step).value
    sizes = [size if d == dim else n for d, n in enumerate(graph.shape(x))]
    offsets = tuple(d for d in range(graph.rank(x) + 1) if d != dim)
    windows = hlo.gather(x, starts, GatherDims(offsets, (), (), (), (dim,), 1), sizes)
    return hlo.transpose(windows, [*(d for d in range(len(sizes) + 1) if d != dim + 1), dim + 1])


def _memory(call: Call) -> Value:
    """The storage of the first argument as a vector, with the signs that it reads it with."""
    x, base = call.args[0], call.trace.base(call.args[0])
    order = tensors.memory_order(base)
    if order is None or base.dtype != x.dtype:
        raise UnsupportedError("its operand is not a plain view of a dense tensor")
    memory = hlo.reshape(hlo.transpose(call.trace.value(base), order), [base.numel()])
    memory = memory if x.is_conj() == base.is_conj() else conjugate(memory)
    return memory if x.is_neg() == base.is_neg() else hlo.negate(memory)


def _addresses(call: Call, view: Tensor) -> Value:
    """Where the elements of `view` lie in `_memory`, as a vector."""
    base = call.trace.base(call.args[0])
    offset = view.storage_offset() - base.storage_offset()
    last = offset + sum((n - 1) * s for n, s in zip(view.shape, view.stride(), strict=True))
    if offset < 0 or last >= base.numel():
        raise UnsupportedError("it reaches memory that is not among its operand's elements")
    addresses = Expr(hlo.full(view.shape, offset, dtypes.I64))
    for d, stride in enumerate(view.stride()):
        addresses += Expr(hlo.iota(view.shape, d, dtypes.I64)) * stride
    return hlo.reshape(addresses.value, [view.numel()])


@lowers("as_strided", "prims.as_strided")
def as_strided(call: Call, *_: Any, **__: Any) -> Value:
    return hlo.reshape(hlo.take(_memory(call), _addresses(call, call.results[0]), 0), call.shape)


@lowers("as_strided_scatter")
def as_strided_scatter(call: Call, x: Value, new: Value, *geometry: Any) -> Value:
    if not graph.size(new):
        return x
    addresses = _addresses(call, call.args[0].as_strided(*geometry))
    new = hlo.reshape(cast(new, call.dtype), [graph.size(new)])
    memory = put_along(_memory(call), addresses, new, 0, lambda _, element: element)
    return hlo.reshape(hlo.take(memory, _addresses(call, call.args[0]), 0), call.shape)
