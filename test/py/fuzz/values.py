"""What the oracle knows of a tensor: its elements, and how far a right answer may be from them."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

BOOL, I32, F32, F64 = map(np.dtype, ("?", "i4", "f4", "f8"))
INTEGERS = [np.dtype(kind + size) for kind in "iu" for size in "1248"]
FLOATS = [np.dtype(ml_dtypes.bfloat16), np.dtype("f2"), F32, F64]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
F8 = {
    np.dtype(getattr(ml_dtypes, f"float8_{name.lower()}")): f"f8{name}"
    for name in ("E4M3FN", "E5M2", "E4M3FNUZ", "E3M4")
}
NAMES = {
    BOOL: "i1",
    **{dtype: f"{'u' * (dtype.kind == 'u')}i{8 * dtype.itemsize}" for dtype in INTEGERS},
    **dict(zip(FLOATS, ("bf16", "f16", "f32", "f64"), strict=True)),
    **dict(zip(COMPLEX, ("complex<f32>", "complex<f64>"), strict=True)),
    **F8,
}
UNKNOWN = np.inf


@dataclass
class Value:
    """A tensor, as the oracle computes it.

    Attributes:
        error: A bound on each element's absolute error, or None if all are exact. Where it is
            `UNKNOWN`, any answer is right.
        signed: Whether the signs of its zeros are promised. Those of a sum are not.
    """

    array: np.ndarray
    error: np.ndarray | None = None
    signed: bool = True

    def __post_init__(self):
        self.array = np.asarray(self.array)
        self.signed = self.signed or is_discrete(self.array.dtype)
        if self.error is not None:
            error = np.broadcast_to(np.where(np.isnan(self.error), UNKNOWN, self.error), self.shape)
            self.error = error if error.any() else None

    @property
    def shape(self):
        return self.array.shape

    @property
    def errors(self):
        return np.zeros(self.shape) if self.error is None else self.error

    @property
    def wide(self):
        return self.array.astype("c16" if self.array.dtype in COMPLEX else F64)

    @property
    def unsure_bits(self):
        """Where the bits are not promised, although the number may be."""
        return (self.errors > 0) | np.isnan(self.wide) | ((self.wide == 0) & (not self.signed))

    def unknown_where(self, mask):
        return Value(self.array, np.where(mask, UNKNOWN, self.errors), self.signed)


def is_discrete(dtype):
    return dtype == BOOL or dtype in INTEGERS


def is_float(dtype):
    return dtype in FLOATS or dtype in F8


def rounded(array, dtype):
    """`array` as a `dtype`, rounded once."""
    array = np.asarray(array)
    if array.dtype == dtype or not is_float(dtype) or dtype.itemsize > 2:
        return array.astype(dtype)
    # Rounding to odd in f32 leaves the second rounding all that it needs to know.
    exact = array.astype(np.longdouble if array.dtype in INTEGERS else F64)
    near = exact.astype(F32)
    bits = near.view("u4") - (np.abs(near) > np.abs(exact))
    return np.asarray(bits | ((near != exact) & ~np.isnan(near))).view(F32).astype(dtype)


def approximate(result, dtype, error, ulps, signed):
    """`result`, whose operands' errors move it by `error`, rounded with `ulps` more."""
    info, size = ml_dtypes.finfo(dtype), np.abs(result)
    inexact = (error != 0) | ((ulps != 0) & np.isfinite(result))
    spacing = float(info.eps) * (size + error) + float(info.smallest_normal)
    bound = error + np.maximum(ulps, 1) * spacing
    bound = np.where(size + bound < float(info.max), bound, UNKNOWN)
    if dtype in COMPLEX:
        inexact = inexact | ~np.isfinite(result)
    return Value(rounded(result, dtype), np.where(inexact, bound, 0), signed)


def moved(function, count=None):
    """The oracle of an op that rearranges its first `count` operands as the others say."""

    def oracle(*operands):
        data = operands[:count]
        indices = [x.array for x in operands[len(data) :]]
        array, error = function(*(x.array for x in data), *indices), None
        if any(x.error is not None for x in operands[len(data) :]):
            error = UNKNOWN
        elif any(x.error is not None for x in data):
            error = function(*(x.errors for x in data), *indices)
        return Value(array, error, all(x.signed for x in data))

    return oracle


def rearranged(function, *values):
    return moved(function)(*values)


def quantum(array):
    """The largest power of two, up to 1, that divides every finite element."""
    parts = np.stack([array.real, array.imag]) if array.dtype in COMPLEX else array
    parts = parts[np.isfinite(parts)]
    if (parts == np.rint(parts)).all():
        return 1.0
    fraction, exponent = np.frexp(parts[parts != 0])
    digits = np.ldexp(fraction, 53).astype("i8")
    return float(np.ldexp((digits & -digits).astype(F64), exponent - 53).min())


def summed(function, operands, dtype, terms, is_product=False, accumulator=None):
    """The result of `function`, which adds `terms` elements, or products of them, in any order."""
    has_error = any(x.error is not None for x in operands)
    if is_discrete(dtype):
        array = np.asarray(function(*(x.array.astype("i8") for x in operands))).astype(dtype)
        return Value(array, UNKNOWN if has_error else None)
    arrays = [x.wide for x in operands]
    result = function(*arrays)
    size, error = function(*map(np.abs, arrays)), 0.0
    if has_error:
        error = function(*(np.abs(x.wide) + x.errors for x in operands)) - size
        error = error + (error != 0) * size * terms * 2.0**-52
    steps = list(map(quantum, arrays))
    step = np.prod(steps) if is_product else min(steps)
    info, inner = ml_dtypes.finfo(dtype), ml_dtypes.finfo(accumulator or dtype)
    # No partial sum is rounded if all are multiples of `step`, and few enough of them.
    limit = min(step * 2 / float(inner.eps), float(inner.max))
    is_exact = (size <= limit) & (step >= float(inner.smallest_normal)) & (error == 0)
    growth = np.expm1(min(50, (terms + 2) * float(inner.eps)))
    slack = growth * (size + error) + terms * float(inner.smallest_normal)
    error = np.where(is_exact, 0, np.where(size < float(info.max), error + slack, UNKNOWN))
    if not has_error and not np.isfinite(size).all():
        finite = function(*(np.where(np.isfinite(a), np.abs(a), 0) for a in arrays))
        error = np.where(~np.isfinite(size) & (finite < float(info.max) / 2), 0, error)
    return approximate(result, dtype, error, 0, signed=False)


def mismatches(array, expected):
    """Where `array` is not a right answer."""
    if is_discrete(array.dtype):
        bits = array.view("u1") if array.dtype == BOOL else array
        return (bits != expected.array) & (expected.errors == 0)
    got, want = Value(array).wide, expected.wide
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    if expected.signed and array.dtype not in COMPLEX:
        same &= (want != 0) | (np.signbit(got) == np.signbit(want))
    close = (expected.errors > 0) & (np.abs(got - want) <= expected.errors)
    return ~(same | close | (expected.errors == UNKNOWN))
