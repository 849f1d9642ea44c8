"""CHLO's special functions and the functions of complex numbers, against SciPy and NumPy in f64."""

import math
from functools import partial

import numpy as np
import scipy.special

from fuzz.values import COMPLEX, F32, F64, FLOATS, UNKNOWN, Value, approximate

# An error in the operand moves each of these by no more than it moves either end of its interval.
_ELEMENTARY = {
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asinh", "acosh", "atanh")},
    **{"sinh": np.sinh, "cosh": np.cosh, "erf": scipy.special.erf, "erf_inv": scipy.special.erfinv},
    # SciPy's loses hundreds of ULP in the tail.
    "erfc": np.vectorize(math.erfc, [F64]),
}
_WITHIN_ONE = ("asin", "acos", "atanh", "erf_inv")
# Sums of series, which are checked only on exact operands, away from their poles.
_SERIES = {
    "lgamma": scipy.special.gammaln,
    "digamma": scipy.special.digamma,
    "bessel_i1e": scipy.special.i1e,
    "polygamma": scipy.special.polygamma,
    "zeta": scipy.special.zeta,
}
_OF_COMPLEX = {
    **{"exponential": np.exp, "log": np.log, "sqrt": np.sqrt, "rsqrt": lambda z: 1 / np.sqrt(z)},
    **{"sine": np.sin, "cosine": np.cos, "tanh": np.tanh, "abs": np.abs, "divide": np.divide},
    **{"exponential_minus_one": np.expm1, "log_plus_one": np.log1p, "tan": np.tan},
    **{"sign": lambda z: z / np.abs(z), "chlo.square": np.square, "chlo.conj": np.conj},
    **{f"chlo.{name}": f for name, f in _ELEMENTARY.items() if not name.startswith("erf")},
}
# Over what docs/numerics.md gives for any of them, with room for the reference's own error.
_ULPS = 16
# In f64 the series cancel, so their error is not relative to a small result.
_SERIES_ERROR = 1e-11


def _ulps(dtype):
    """Narrow floats compute in f32, so only their last rounding counts."""
    return _ULPS if dtype.itemsize > 2 else 2


def _elementary(function, x):
    result, error = function(x.wide), 0.0
    if x.error is not None:
        ends = [np.abs(function(x.wide + sign * x.error) - result) for sign in (-1, 1)]
        error = np.where(x.error > 0, 2 * np.maximum(*ends) + 2.0**-48 * np.abs(result) + 1e-300, 0)
    # An overflow in the oracle's f64 may be a near miss.
    is_unknown = (x.errors == UNKNOWN) | (np.isinf(result) & (np.abs(x.wide) > 1))
    error = np.where(is_unknown, UNKNOWN, error)
    return approximate(result, x.array.dtype, error, _ulps(x.array.dtype), x.signed)


def _series(function, *operands):
    a, dtype = operands[-1].wide, operands[-1].array.dtype
    is_known = (sum(x.errors for x in operands) == 0) & (np.abs(a) < 1000)
    is_known &= (a > 1 / 8) | (np.abs(a - np.rint(a)) >= 1 / 8)
    result = function(*(x.wide for x in operands[:-1]), np.where(is_known, a, 1))
    # For a negative operand, the terms next to the poles may be large and cancel.
    terms = 1 + np.abs(result) + (a < 0) * 8.0**4 * (len(operands) - 1)
    error = np.where(is_known, _SERIES_ERROR * terms, UNKNOWN)
    return approximate(result, dtype, error, _ulps(dtype), signed=False)


def real_function(b, x):
    x = x if x.dtype in FLOATS else b.convert(x, b.choose(FLOATS))
    name = b.choose([*_ELEMENTARY, *_ELEMENTARY, *list(_SERIES) * x.is_exact])
    if name in _SERIES:
        x = b.apply("add", x, b.full(x.shape, b.choose([0.25, 0.5, 3.5]), x.dtype))
        orders = {"polygamma": [1, 2, 3], "zeta": [2, 3, 4]}.get(name)
        operands = [b.full(x.shape, b.choose(orders), x.dtype), x] if orders else [x]
        return b.op(f"chlo.{name}", operands, partial(_series, _SERIES[name]))
    if name in _WITHIN_ONE or b.chance(0.3):
        x = b.apply("multiply", x, b.full(x.shape, 2.0 ** -b.between(1, 7), x.dtype))
    return b.op(f"chlo.{name}", [x], partial(_elementary, _ELEMENTARY[name]))


def _of_complex(name, *operands):
    """The signs of zeros are not tracked, so the axes, where the branch cuts lie, go unchecked."""
    is_known = True
    for z in operands:
        parts = np.abs([z.wide.real, z.wide.imag])
        is_known &= (z.errors == 0) & (parts.min(0) > 0.1) & (parts.max(0) < 20)
    result, dtype = _OF_COMPLEX[name](*(z.wide for z in operands)), operands[0].array.dtype
    dtype = np.finfo(dtype).dtype if name == "abs" else dtype
    value = approximate(np.where(is_known, result, 0), dtype, 0, _ULPS, signed=False)
    return Value(value.array, np.where(is_known, value.errors, UNKNOWN), signed=False)


def complex_function(b, x):
    if not x.is_exact:
        return real_function(b, x)
    dtype = x.dtype if x.dtype in COMPLEX else COMPLEX[b.chance(0.5) and x.dtype != F32]
    name = b.choose(list(_OF_COMPLEX))
    operands = [b.convert(x, dtype), *[b.like(x.shape, dtype) for _ in range(name == "divide")]]
    offsets = (b.full(x.shape, complex(0.25, b.choose([-1.5, 0.75])), dtype) for _ in operands)
    operands = [b.apply("add", *pair) for pair in zip(operands, offsets, strict=True)]
    return b.op(name, operands, partial(_of_complex, name))
