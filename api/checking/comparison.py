"""What each class of exactness allows a result to become."""

import ml_dtypes
import numpy as np

from hloom.dialect import dtypes
from hloom.dialect.constants import Array
from hloom.transforms.simplify import Exactness

MAX_ULP = 4


@np.errstate(all="ignore")
def violations(before: Array, after: Array, exactness: Exactness) -> Array:
    """Where `after` is further from `before` than `exactness` allows."""
    dtype = dtypes.from_numpy(before.dtype)
    if dtype.is_complex:
        # The error of a complex number is relative to its larger part.
        size = np.maximum(abs(before.real), abs(before.imag))
        real = _float_violations(before.real, after.real, size, exactness)
        return np.asarray(real | _float_violations(before.imag, after.imag, size, exactness))
    if dtype.is_float:
        return _float_violations(before, after, before, exactness)
    return np.asarray(before != after)


def _float_violations(before: Array, after: Array, size: Array, exactness: Exactness) -> Array:
    info = ml_dtypes.finfo(before.dtype)  # type: ignore[no-untyped-call]
    eps, tiny = float(info.eps), float(info.smallest_normal)
    old, new, size = (array.astype(np.float64) for array in (before, after, size))
    same = (old == new) & (np.signbit(old) == np.signbit(new)) | np.isnan(old) & np.isnan(new)
    error = abs(new - old)
    if exactness is Exactness.ROUNDING:
        ulp = np.ldexp(eps / 2, np.frexp(np.maximum(abs(size), tiny))[1])
        # Equal numbers that are not the same are zeros of opposite sign.
        same |= (error > 0) & (error <= MAX_ULP * ulp)
    elif exactness is Exactness.FAST_MATH:
        tolerance = max(eps**0.5, 16 * eps) * np.maximum(abs(size), 1)
        same |= ~np.isfinite(old) | (error <= tolerance)
    return np.asarray(~same)
