"""The oracle of elementwise ops, from the specification and docs/numerics.md."""

import itertools
from functools import partial

import numpy as np

from fuzz.values import (
    BOOL,
    COMPLEX,
    F32,
    F64,
    INTEGERS,
    UNKNOWN,
    Value,
    approximate,
    is_discrete,
    rounded,
    summed,
)


def unsigned(a):
    return a.view(f"u{a.dtype.itemsize}")


def _signed(a):
    return a.view(f"i{a.dtype.itemsize}")


def _remainder(a, b):
    return np.where(b == 0, a, np.fmod(a, np.where(b == 0, 1, b)))


def _quotient(a, b):
    return np.where(b == 0, ~np.zeros_like(a), (a - _remainder(a, b)) // np.where(b == 0, 1, b))


def _power(a, b):
    power = np.power(unsigned(a), unsigned(b)).astype(a.dtype)
    return np.where((b < 0) & (a != 1) & (a != -1), 0, power)


def _leading_zeros(a):
    bits = unsigned(a)
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits | (bits >> shift)
    return np.bitwise_count(~bits)


def maximum(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def minimum(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


# NumPy's shifts, like hloom's, saturate at the width.
ON_INTEGERS = {
    "not": np.invert,
    "negate": np.negative,
    "abs": np.abs,
    "sign": np.sign,
    "popcnt": lambda a: np.bitwise_count(unsigned(a)),
    "count_leading_zeros": _leading_zeros,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "divide": _quotient,
    "remainder": _remainder,
    "power": _power,
    "shift_left": lambda a, b: unsigned(a) << unsigned(b),
    "shift_right_logical": lambda a, b: unsigned(a) >> unsigned(b),
    "shift_right_arithmetic": lambda a, b: _signed(a) >> _signed(b),
    "clamp": lambda low, a, high: np.minimum(np.maximum(a, low), high),
}
# These round correctly, and move by no more than their operands do.
STABLE = {
    "negate": np.negative,
    "abs": np.abs,
    "add": np.add,
    "subtract": np.subtract,
    "maximum": maximum,
    "minimum": minimum,
    "clamp": lambda low, a, high: minimum(maximum(a, low), high),
}
DISCONTINUOUS = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_nearest_even": np.rint,
    "round_nearest_afz": lambda a: np.trunc(a) + np.trunc(2 * np.modf(a)[0]),
    "sign": lambda a: np.copysign(np.sign(a), a),
    "remainder": np.fmod,
}
SMOOTH = {
    "exponential": np.exp,
    "exponential_minus_one": np.expm1,
    "tanh": np.tanh,
    "logistic": lambda a: 1 / (1 + np.exp(-a)),
    "sine": np.sin,
    "cosine": np.cos,
    "tan": np.tan,
    "log_plus_one": np.log1p,
}
# These are smooth away from zero.
SINGULAR = {
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "cbrt": np.cbrt,
    "log": np.log,
    "divide": np.divide,
    "power": lambda a, b: np.power(a.astype(np.longdouble), b).astype(F64),
    "atan2": np.arctan2,
}
# The documented 4 ULP, the oracle's own, and room for rewrites at the level of rounding.
_ULPS = 8


def oracle(name):
    return _SPECIAL.get(name) or partial(_elementwise, name)


def _inexact(operands):
    return sum(x.errors for x in operands) > 0


def _elementwise(name, *operands):
    dtype, signed = operands[0].array.dtype, all(x.signed for x in operands)
    if is_discrete(dtype):
        array = np.asarray(ON_INTEGERS[name](*(x.array for x in operands))).astype(dtype)
        return Value(array).unknown_where(_inexact(operands))
    arrays = [x.wide for x in operands]
    if name == "multiply":
        return _multiply(*operands)
    if name in STABLE:
        error = sum(x.errors for x in operands)
        return approximate(STABLE[name](*arrays), dtype, error, 0, signed and dtype not in COMPLEX)
    if name in DISCONTINUOUS:
        result = Value(rounded(DISCONTINUOUS[name](*arrays), dtype), None, signed)
        return result.unknown_where(_inexact(operands))
    function = SMOOTH.get(name) or SINGULAR[name]
    result, error, ulps = function(*arrays), 0.0, _ULPS
    if _inexact(operands).any():
        for corner in itertools.product(
            *((x.wide - x.errors, x.wide + x.errors) for x in operands)
        ):
            error = np.maximum(error, 2 * np.abs(function(*corner) - result))
        error = np.where(_inexact(operands), error + 2.0**-50 * np.abs(result) + 1e-300, 0)
    if name in ("sine", "cosine"):
        error = operands[0].errors
    if name == "tan":
        error = np.where(operands[0].errors > 0, UNKNOWN, 0)
    if name == "power":
        ulps = _ULPS + np.minimum(np.nan_to_num(np.abs(arrays[1])), 64)
        error = np.where((operands[1].errors > 0) & ~(arrays[0] > 0), UNKNOWN, error)
    if name in SINGULAR:
        for x in operands[name == "divide" :]:
            near_zero = (x.errors > np.abs(x.wide) / 4) | ((x.wide == 0) & (not x.signed))
            error = np.where(near_zero, UNKNOWN, error)
    for x, a in zip(operands, arrays, strict=True):
        error = np.where(x.errors == UNKNOWN, UNKNOWN, error)
        # An overflow in the oracle's f64 may be a near miss.
        if name not in ("divide", "log", "rsqrt"):
            error = np.where(np.isinf(result) & np.isfinite(a), UNKNOWN, error)
    # Narrow floats compute in f32, so only their last rounding counts.
    return approximate(result, dtype, error, ulps if dtype.itemsize > 2 else 2, signed)


def _multiply(x, y):
    dtype, a, b = x.array.dtype, x.wide, y.wide
    if dtype in COMPLEX:
        return summed(np.multiply, [x, y], dtype, 2, is_product=True)
    product = a * b
    error = x.errors * (np.abs(b) + y.errors) + y.errors * np.abs(a)
    error = np.where(_inexact([x, y]), error + 1e-300, 0)
    # A product that is rounded may be fused into an add instead.
    is_exact = rounded(product, dtype).astype(F64) == product
    if dtype == F64:
        is_exact = (a.astype(F32) == a) & (b.astype(F32) == b)
        error = np.where(np.isinf(product) & np.isfinite(a) & np.isfinite(b), UNKNOWN, error)
    return approximate(product, dtype, error, ~is_exact, x.signed and y.signed)


def total_order(a):
    """Integers that are in the total order of the floats `a`."""
    bits = np.asarray(a.astype(F64)).view("i8")
    return np.where(bits < 0, bits ^ np.iinfo("i8").max, bits)


def comparison(direction, total):
    function = {
        **{"EQ": np.equal, "NE": np.not_equal, "LT": np.less},
        **{"LE": np.less_equal, "GT": np.greater, "GE": np.greater_equal},
    }[direction]

    def compare(x, y):
        if total:
            result = Value(function(total_order(x.array), total_order(y.array)))
            return result.unknown_where(x.unsure_bits | y.unsure_bits)
        if is_discrete(x.array.dtype):
            return Value(function(x.array, y.array)).unknown_where(_inexact([x, y]))
        is_clear = np.abs(x.wide - y.wide) > x.errors + y.errors
        return Value(function(x.wide, y.wide)).unknown_where(_inexact([x, y]) & ~is_clear)

    return compare


def convert(x, dtype):
    source = x.array.dtype
    if is_discrete(source):
        return Value(rounded(x.array, dtype)).unknown_where(x.errors > 0)
    a = x.wide if dtype in COMPLEX else x.wide.real
    if not is_discrete(dtype):
        return approximate(a, dtype, x.errors, 0, x.signed and source not in COMPLEX)
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        a = np.clip(np.nan_to_num(a).astype(np.longdouble), info.min, info.max)
    return Value(a != 0 if dtype == BOOL else a.astype(dtype)).unknown_where(x.errors > 0)


def reduce_precision(exponent_bits, mantissa_bits, x):
    fraction, exponent = np.frexp(x.wide)
    a = np.ldexp(np.rint(np.ldexp(fraction, mantissa_bits + 1)), exponent - mantissa_bits - 1)
    bias = 2 ** (exponent_bits - 1) - 1
    a = np.where(np.abs(a) >= 2.0 ** (bias + 1), a * np.inf, a)
    is_subnormal = (a != 0) & (np.abs(a) < 2.0 ** (1 - bias))
    result = Value(a.astype(x.array.dtype), None, x.signed)
    return result.unknown_where((x.errors > 0) | is_subnormal)


def bitcast(x, dtype):
    return Value(x.array.view(dtype)).unknown_where(x.unsure_bits)


def _select(mask, x, y):
    error = np.where(mask.array, x.errors, y.errors)
    result = Value(np.where(mask.array, x.array, y.array), error, x.signed and y.signed)
    return result.unknown_where(mask.errors > 0)


def _complex(x, y):
    dtype = COMPLEX[x.array.dtype == F64]
    return approximate(x.wide + 1j * y.wide, dtype, x.errors + y.errors, 0, signed=False)


_SPECIAL = {
    "select": _select,
    "complex": _complex,
    "real": lambda x: Value(x.array.real, x.error, signed=False),
    "imag": lambda x: Value(x.array.imag, x.error, signed=False),
    "is_finite": lambda x: Value(np.isfinite(x.wide)).unknown_where(x.errors == UNKNOWN),
}
