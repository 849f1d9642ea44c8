"""Computes ops with NumPy at compile time, where the bits cannot differ from run time's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hloom.dialect import constants, dtypes, graph, views
from hloom.dialect.bindings import Operation
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType

_Function = Callable[..., Any]


def _bits(x: Array) -> int:
    return 8 * x.dtype.itemsize


def _unsigned(x: Array) -> Array:
    return x.view(f"u{x.dtype.itemsize}")


def _signed(x: Array) -> Array:
    return x.view(f"i{x.dtype.itemsize}")


def _maximum(x: Array, y: Array) -> Array:
    # NumPy does not order the zeros.
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def _minimum(x: Array, y: Array) -> Array:
    return np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y))


def _round_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _remainder(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, np.fmod(x, np.where((y == 0) | (y == -1), 1, y)))


def _divide(x: Array, y: Array) -> Array:
    return np.where(y == 0, ~np.zeros_like(x), (x - _remainder(x, y)) // y)


def _power(x: Array, y: Array) -> Array:
    result, square = np.ones_like(x), x
    for bit in range(_bits(y)):
        result, square = np.where((y >> bit) & 1, result * square, result), square * square
    return np.where((y < 0) & (np.abs(x) != 1), 0, result)


def _logical_shift(shift: _Function) -> _Function:
    return lambda x, y: np.where(
        _unsigned(y) < _bits(x), shift(_unsigned(x), _unsigned(y)), 0
    ).view(x.dtype)


def _arithmetic_shift(x: Array, y: Array) -> Array:
    shifted: Array = _signed(x) >> _signed(np.minimum(_unsigned(y), _bits(x) - 1))
    return shifted.view(x.dtype)


def _count(count: Callable[[int], int], x: Array) -> Array:
    return np.array([count(n) for n in _unsigned(x).ravel().tolist()], x.dtype).reshape(x.shape)


_SHARED: dict[str, _Function] = {
    "abs": np.abs,
    "add": np.add,
    "multiply": np.multiply,
    "negate": np.negative,
    "subtract": np.subtract,
}
_ON_FLOATS: dict[str, _Function] = {
    **_SHARED,
    "ceil": np.ceil,
    "clamp": lambda low, x, high: _minimum(_maximum(x, low), high),
    "divide": np.divide,
    "floor": np.floor,
    "is_finite": np.isfinite,
    "maximum": _maximum,
    "minimum": _minimum,
    "remainder": np.fmod,
    "round_nearest_afz": _round_away,
    "round_nearest_even": np.rint,
    "sign": lambda x: np.where(x == 0, x, np.sign(x)),
    "sqrt": np.sqrt,
}
_ON_INTEGERS: dict[str, _Function] = {
    **_SHARED,
    "and": np.bitwise_and,
    "clamp": lambda low, x, high: np.minimum(np.maximum(x, low), high),
    "count_leading_zeros": lambda x: _count(lambda n: _bits(x) - n.bit_length(), x),
    "divide": _divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "not": np.invert,
    "or": np.bitwise_or,
    "popcnt": lambda x: _count(int.bit_count, x),
    "power": _power,
    "remainder": _remainder,
    "shift_left": _logical_shift(np.left_shift),
    "shift_right_arithmetic": _arithmetic_shift,
    "shift_right_logical": _logical_shift(np.right_shift),
    "sign": np.sign,
    "xor": np.bitwise_xor,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
_COMPOSITES: dict[str | None, _Function] = {"hloom.next_after": np.nextafter}
_ON_BOOLS = {
    name: _ON_INTEGERS[name]
    for name in ("add", "and", "clamp", "maximum", "minimum", "multiply", "not", "or", "xor")
}

ELEMENTWISE = frozenset(
    f"stablehlo.{name}"
    for name in (*_ON_FLOATS, *_ON_INTEGERS, "bitcast_convert", "compare", "convert", "select")
)


def elementwise(op: Operation, arrays: Sequence[Array]) -> Array | None:
    """`op` applied to arrays of rank 1 or more that broadcast together; None if unsure."""
    name, target = op.name.removeprefix("stablehlo."), graph.dtype(op.result)
    source = dtypes.from_numpy(arrays[0].dtype)
    if name == "select":
        return np.where(arrays[0], arrays[1], arrays[2])
    if name == "convert":
        return convert(arrays[0], target)
    if source.is_complex or target.is_complex:
        return None
    if name == "bitcast_convert":
        return arrays[0].view(target.numpy) if source.bits == target.bits else None
    function: _Function | None
    if name == "composite":
        function = _COMPOSITES.get(views.composite_name(op))
    elif name == "compare":
        function = _COMPARISONS[views.comparison_direction(op)]
        if source.is_float and views.is_total_order(op):
            return None if source.bits == 8 else function(*map(_total_order_key, arrays))
    else:
        table = _ON_FLOATS if source.is_float else _ON_BOOLS if source.is_bool else _ON_INTEGERS
        function = table.get(name)
    if function is None:
        return None
    with np.errstate(all="ignore"):
        if source.is_narrow_float:
            arrays = [array.astype(np.float32) for array in arrays]
        return convert(function(*arrays), target)


def convert(array: Array, target: DType) -> Array | None:
    """What `stablehlo.convert` makes of `array`; None where NumPy may differ from run time."""
    source = dtypes.from_numpy(array.dtype)
    if source is target:
        return array
    if source.is_complex and not target.is_complex:
        return None if target.is_bool else convert(array.real, target)
    with np.errstate(all="ignore"):
        if source.is_narrow_float:
            array = array.astype(np.float32)
        elif source.is_integer and source.bits < 8:
            # ml_dtypes has no casts between most of these.
            array = array.astype(np.int8)
        if source.is_float and target.is_integer:
            return _saturate(array.astype(np.float64), target)
        if target.is_narrow_float:
            return _narrow(array, target)
        return array.astype(target.numpy)


def _saturate(array: Array, target: DType) -> Array:
    least, greatest = target.limits
    # The maximum of a 64-bit type is no f64, but the power of two above it is.
    high, low = array >= float(greatest + 1), array <= float(least)
    result = np.where(high | low | np.isnan(array), 0, array).astype(target.numpy)
    result[high], result[low] = greatest, least
    return result


def _narrow(array: Array, target: DType) -> Array | None:
    single = array.astype(np.float32)
    result = single.astype(target.numpy)
    # The 8-bit formats disagree on overflow, and one of them has no zero or sign.
    if target.bits == 8 and not np.isfinite(result.astype(np.float32)).all():
        return None
    if target.name == "f8E8M0FNU" and not (result.astype(np.float64) == array).all():
        return None
    # Going by way of f32 rounds twice, which shows only where the first step lands on a tie.
    inexact = (single.astype(array.dtype) != array) & np.isfinite(single)
    below, above = (
        np.nextafter(single, np.float32(end)).astype(target.numpy) for end in (-np.inf, np.inf)
    )
    return None if (inexact & (below != above)).any() else result


def _total_order_key(x: Array) -> Array:
    bits = _signed(x)
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def _broadcast_in_dim(op: Operation, x: Array) -> Array:
    dimensions, shape = graph.integers(op, "broadcast_dimensions"), graph.shape(op.result)
    ordered = x.transpose(sorted(range(x.ndim), key=dimensions.__getitem__))
    added = tuple(d for d in range(len(shape)) if d not in dimensions)
    return np.broadcast_to(np.expand_dims(ordered, added), shape)


def _reshape(op: Operation, x: Array) -> Array:
    return x.reshape(graph.shape(op.result))


def _reverse(op: Operation, x: Array) -> Array:
    return np.flip(x, graph.integers(op, "dimensions"))


def _transpose(op: Operation, x: Array) -> Array:
    return x.transpose(graph.integers(op, "permutation"))


def _concatenate(op: Operation, *inputs: Array) -> Array:
    return np.concatenate(inputs, graph.integer(op, "dimension"))


def _slice(op: Operation, x: Array) -> Array:
    bounds = (graph.integers(op, name) for name in ("start_indices", "limit_indices", "strides"))
    return x[tuple(map(slice, *bounds))]


def _window(x: Array, starts: Sequence[Array], sizes: Sequence[int]) -> tuple[slice, ...]:
    clamped = (
        min(max(int(start), 0), extent - size)
        for start, extent, size in zip(starts, x.shape, sizes, strict=True)
    )
    return tuple(slice(start, start + size) for start, size in zip(clamped, sizes, strict=True))


def _dynamic_slice(op: Operation, x: Array, *starts: Array) -> Array:
    return x[_window(x, starts, graph.shape(op.result))]


def _dynamic_update_slice(op: Operation, x: Array, update: Array, *starts: Array) -> Array:
    result = x.copy()
    result[_window(x, starts, update.shape)] = update
    return result


def _pad(op: Operation, x: Array, padding_value: Array) -> Array:
    result = np.full(graph.shape(op.result), padding_value, x.dtype)
    low, interior = graph.integers(op, "edge_padding_low"), graph.integers(op, "interior_padding")
    sources, targets = [], []
    for d, extent in enumerate(result.shape):
        step = interior[d] + 1
        # Negative padding cuts elements off either end.
        start, stop = max(-(low[d] // step), 0), min(-((low[d] - extent) // step), x.shape[d])
        if start >= stop:
            return result
        sources.append(slice(start, stop))
        targets.append(slice(low[d] + start * step, low[d] + (stop - 1) * step + 1, step))
    result[tuple(targets)] = x[tuple(sources)]
    return result


def _gather(op: Operation, x: Array, indices: Array) -> Array:
    dims, sizes = views.GatherDims.of(op), graph.integers(op, "slice_sizes")
    shape = graph.shape(op.result)
    grid = np.indices(shape, sparse=True)
    batch = [axis for d, axis in enumerate(grid) if d not in dims.offset_dims]
    if dims.index_vector_dim == indices.ndim:
        indices = indices[..., None]
    vectors = np.moveaxis(indices, dims.index_vector_dim, -1)
    index = [np.zeros(shape, np.int64) for _ in sizes]
    for k, d in enumerate(dims.start_index_map):
        starts = np.maximum(vectors[(*batch, k)], 0).astype(np.uint64)
        index[d] += np.minimum(starts, x.shape[d] - sizes[d]).astype(np.int64)
    for d, b in zip(dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True):
        index[d] += batch[b - (b > dims.index_vector_dim)]
    dropped = (*dims.collapsed_slice_dims, *dims.operand_batching_dims)
    kept = (d for d in range(x.ndim) if d not in dropped)
    for d, offset in zip(kept, dims.offset_dims, strict=True):
        index[d] += grid[offset]
    return np.broadcast_to(x[tuple(index)], shape)


_MOVES: dict[str, _Function] = {
    "stablehlo.broadcast_in_dim": _broadcast_in_dim,
    "stablehlo.concatenate": _concatenate,
    "stablehlo.dynamic_slice": _dynamic_slice,
    "stablehlo.dynamic_update_slice": _dynamic_update_slice,
    "stablehlo.gather": _gather,
    "stablehlo.pad": _pad,
    "stablehlo.reshape": _reshape,
    "stablehlo.reverse": _reverse,
    "stablehlo.slice": _slice,
    "stablehlo.transpose": _transpose,
}


def _constant(op: Operation) -> Array | None:
    return constants.read(op) if constants.is_dense(op) else None


def _iota(op: Operation) -> Array | None:
    shape = graph.shape(op.result)
    counts = np.indices(shape, sparse=True)[graph.integer(op, "iota_dimension")]
    converted = convert(counts, graph.dtype(op.result))
    return None if converted is None else np.broadcast_to(converted, shape)


_SOURCES = {"stablehlo.constant": _constant, "stablehlo.iota": _iota}
EVALUATED = ELEMENTWISE.union(_MOVES, _SOURCES)


def evaluate(op: Operation, arrays: Sequence[Array]) -> Array | None:
    """The result of an op in `EVALUATED` from the elements of its operands; None if unsure."""
    if op.name in _SOURCES:
        return _SOURCES[op.name](op)
    if op.name in _MOVES:
        is_void = op.name == "stablehlo.gather" and 0 in graph.integers(op, "slice_sizes")
        return None if is_void else np.asarray(_MOVES[op.name](op, *arrays))
    result = elementwise(op, [np.atleast_1d(array) for array in arrays])
    return None if result is None else result.reshape(graph.shape(op.result))
