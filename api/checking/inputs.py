"""The inputs on which two programs are compared."""

import math
from collections.abc import Sequence
from functools import cache

import ml_dtypes
import numpy as np

from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType
from hloom.runtime import TensorSpec

_EXHAUSTIVE_BITS = 16
# Each kind of input gets about this many elements, within the limits on calls.
_ELEMENTS = 16384
_MIN_CALLS, _MAX_CALLS = 4, 256
_MAX_GRID_CALLS = 2048
# Arguments larger than this together get only a few calls, or a whole model would not fit.
_MANY_ELEMENTS = 2**18


def for_arguments(specs: Sequence[TensorSpec], well_scaled: bool, seed: int) -> list[Array]:
    """For each argument, its value in every call, stacked along a new first dimension."""
    rng = np.random.default_rng(seed)
    dtypes = [spec.dtype for spec in specs]
    sizes = [math.prod(spec.shape) for spec in specs]
    width = max([1, *sizes])
    calls = min(max(_ELEMENTS // width, _MIN_CALLS), _MAX_CALLS)
    is_exhaustive = not well_scaled and sum(dtype.bits for dtype in dtypes) <= _EXHAUSTIVE_BITS
    if width * len(specs) > _MANY_ELEMENTS and not is_exhaustive:
        return [_large(spec, well_scaled, rng) for spec in specs]
    if well_scaled:
        # Positive calls keep a sum of logarithms or roots from being NaN every time.
        parts = [[scaled(d, (calls, width), rng, signs) for d in dtypes] for signs in (False, True)]
    elif is_exhaustive:
        parts = [_crossed([_every(d) for d in dtypes], width, 2**_EXHAUSTIVE_BITS, rng)]
        parts.append([_ordinary(d, (calls, width), rng) for d in dtypes])
    else:
        parts = [_crossed([special(d) for d in dtypes], width, _MAX_GRID_CALLS, rng)]
        for draw in (_ordinary, _wild, mixed):
            parts.append([draw(d, (calls, width), rng) for d in dtypes])
        parts += _swept(dtypes, width, rng)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return [
        np.ascontiguousarray(column[:, :size]).reshape(len(column), *spec.shape)
        for column, size, spec in zip(columns, sizes, specs, strict=True)
    ]


@cache
def special(dtype: DType) -> Array:
    """The values at which identities tend to break."""
    if dtype.is_bool:
        return _every(dtype)
    if dtype.is_complex:
        parts = special(dtype.part).reshape(2, -1)[:, :6].ravel()
        return np.stack(np.meshgrid(parts, parts), -1).view(dtype.numpy).ravel()
    if dtype.is_integer:
        (low, high), bits = dtype.limits, dtype.bits
        whole = {*range(-3, 5), 7, 8, bits - 1, bits, bits + 1, 2 ** (bits // 2), 2**24 + 1}
        whole |= {low, low + 1, high // 2, high // 2 + 1, high - 1, high}
        return np.array(sorted(n for n in whole if low <= n <= high), dtype.numpy)
    info = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]
    large, tiny, eps = float(info.max), float(info.smallest_normal), float(info.eps)
    numbers = [0.0, 1.0, math.inf, math.nan, large, float(info.smallest_subnormal), tiny, 0.5, 2.0]
    numbers += [3.0, 0.1, 1.5, 2.5, 1 + eps, 1 - eps / 2, eps, 1 / eps, 2 * large**0.5, tiny**0.6]
    return _cast(np.array([*numbers, *(-n for n in numbers)]), dtype)


@cache
def edges(dtype: DType) -> Array:
    """The constants at which rules tend to break, those that break most first."""
    if dtype.is_complex:
        return edges(dtype.part).astype(dtype.numpy)
    if dtype.is_bool:
        return _every(dtype)
    if dtype.is_integer:
        low, high = dtype.limits
        whole = dict.fromkeys([low, high, 0, -1, 1, dtype.bits, high // 2 + 1, low + 1])
        return np.array([n for n in whole if n >= low], dtype.numpy)
    info = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]
    least, large, tiny = map(float, (info.smallest_subnormal, info.max, info.smallest_normal))
    numbers = [least, large, -0.0, math.nan, math.inf, 0.0, -large, tiny, -least, -math.inf, -1, 1]
    return _cast(np.array(numbers), dtype)


def scaled(dtype: DType, shape: Sequence[int], rng: np.random.Generator, signs: bool) -> Array:
    """Floats whose magnitude is near 1, and small integers."""
    if dtype.is_complex:
        return scaled(dtype.part, (*shape, 2), rng, signs).view(dtype.numpy)[..., 0]
    if not dtype.is_float:
        return _ordinary(dtype, shape, rng)
    sign = rng.choice([-1, 1], shape) if signs else 1
    return _cast(sign * 2 ** rng.uniform(-1, 1, shape), dtype)


def mixed(dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
    """Special, ordinary and wild values side by side."""
    kinds = [rng.choice(special(dtype), shape), _ordinary(dtype, shape, rng)]
    stacked = np.stack([*kinds, _wild(dtype, shape, rng)])
    picks = rng.choice(3, (1, *shape), p=[0.45, 0.4, 0.15])
    return np.take_along_axis(stacked, picks, 0)[0, ...]


def _large(spec: TensorSpec, well_scaled: bool, rng: np.random.Generator) -> Array:
    dtype, shape = spec.dtype, spec.shape
    draws = [scaled(dtype, shape, rng, signs) for signs in (False, True)]
    if dtype.is_float and dtype.bits > 8 and len(shape) > 1 and 0 not in shape:
        # As with the weights of a network, a chain of products then neither grows nor dies out.
        draws[1] = _cast(draws[1] * math.prod(shape) ** -0.25, dtype)
    if not well_scaled:
        draws += [_ordinary(dtype, shape, rng), mixed(dtype, shape, rng)]
    return np.stack(draws)


def _swept(dtypes: Sequence[DType], width: int, rng: np.random.Generator) -> list[list[Array]]:
    """Calls in which each narrow argument takes its every value, if few calls can hold them."""
    narrow = [d for d in dtypes if 8 <= d.bits <= _EXHAUSTIVE_BITS]
    calls = -(-(2 ** max([0, *(d.bits for d in narrow)])) // width)
    if not narrow or calls > _MAX_CALLS:
        return []
    shape = calls, width
    return [
        [
            np.resize(rng.permutation(_every(d)), shape) if d in narrow else mixed(d, shape, rng)
            for d in dtypes
        ]
    ]


def _crossed(
    pools: Sequence[Array], width: int, max_calls: int, rng: np.random.Generator
) -> list[Array]:
    """Every combination of one value from each pool, or a sample if there are too many."""
    count = math.prod(map(len, pools))
    if count > min(max_calls * width, 2**18):
        calls = max(1, min(max_calls, 2**16 // width))
        return [rng.choice(pool, (calls, width)) for pool in pools]
    # In order, an argument that is smaller than the others would see few of its values.
    rest = np.resize(rng.permutation(count), (-(-count // width), width))
    columns = []
    for pool in pools:
        rest, index = np.divmod(rest, len(pool))
        columns.append(pool[index])
    return columns


def _every(dtype: DType) -> Array:
    return np.arange(2**dtype.bits).astype(f"u{dtype.bytes}").view(dtype.numpy)


def _ordinary(dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
    if dtype.is_complex:
        return _ordinary(dtype.part, (*shape, 2), rng).view(dtype.numpy)[..., 0]
    if dtype.is_float:
        return _cast(rng.normal(0, 3, shape), dtype)
    return _cast(
        rng.integers(-4 if dtype.is_signed else 0, 2 if dtype.is_bool else 12, shape), dtype
    )


def _wild(dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
    if dtype.bits < 8:
        return rng.choice(_every(dtype), shape)
    return np.frombuffer(rng.bytes(math.prod(shape) * dtype.bytes), dtype.numpy).reshape(shape)


def _cast(array: Array, dtype: DType) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(array).astype(dtype.numpy)
