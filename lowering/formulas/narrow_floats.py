"""f16, bf16 and the f8 types, held as their bits, to and from f32."""

from typing import Any

import ml_dtypes
import numpy as np

from hloom.dialect import dtypes
from hloom.dialect.dtypes import BF16, F16, DType
from hloom.dialect.native import Var, f32, select

# Powers of two only: no sign, no zero and no infinity.
E8M0 = dtypes.DTYPES["f8E8M0FNU"]

_INFINITY = 0x7F800000
_NAN = 0x7FC00000


def float_info(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]


def widen(x: Var, dtype: DType) -> Var:
    """The f32 that the bits `x` stand for. Any other type is returned as it is."""
    if not dtype.is_narrow_float:
        return x
    if dtype is F16:
        return x.bitcast(F16.mlir).cast("arith.extf", f32())
    code = x.resize(32, signed=False)
    if dtype is BF16:
        return (code << 16).bitcast(f32())
    if dtype is E8M0:
        return select(code.eq(0xFF), _NAN, (code << 23).max(1 << 22)).bitcast(f32())
    return decode(x, dtype)


def narrow(x: Var, dtype: DType, *, short_nan: bool = False) -> Var:
    """The bits of the `dtype` nearest to the f32 `x`. Any other type is returned as it is.

    `short_nan` promises that the low half of a NaN is zero. That holds for the result of one
    instruction on widened bf16 values, which passes on an operand's NaN or makes the default one.
    """
    if not dtype.is_narrow_float:
        return x
    if dtype is F16:
        return x.cast("arith.truncf", F16.mlir).to_bits()
    bits = x.to_bits()
    if dtype is BF16:
        rounded = add_rounding_bias(bits, 16)
        if not short_nan:
            rounded = select(x.is_nan(), _NAN, rounded)
        return rounded.shrui(16).resize(16)
    if dtype is E8M0:
        # Ties go up. The least value, 2^-127, is a subnormal f32 and has its own midpoint.
        code = select(bits < 3 << 21, 0, (bits + (1 << 22)).shrui(23))
        return select(x > 0, code, 0xFF).resize(8)
    return encode(x, dtype)


def narrow_exact(x: Var, dtype: DType) -> Var:
    """`narrow`, for an `x` that `dtype` holds exactly."""
    return x.to_bits().shrui(16).resize(16) if dtype is BF16 else narrow(x, dtype)


def add_rounding_bias(bits: Var, dropped: int) -> Var:
    """`bits`, such that clearing its low `dropped` bits rounds to nearest, ties to even."""
    return bits + ((1 << (dropped - 1)) - 1) + (bits.shrui(dropped) & 1)


def _code(number: float, dtype: DType) -> int:
    return int(np.array(number, np.float32).astype(dtype.numpy).view(f"u{dtype.bytes}"))


def decode(x: Var, dtype: DType) -> Var:
    """`widen` without conversion instructions, for a type with a sign and a shorter exponent."""
    code, sign = x.resize(32, signed=False), 1 << (dtype.bits - 1)
    info = float_info(dtype)
    magnitude = code & (sign - 1)
    normal = (magnitude << (23 - info.nmant)) + ((126 + info.minexp) << 23)
    subnormal = magnitude.cast("arith.sitofp", f32()) * float(info.smallest_subnormal)
    bits = select(magnitude < 1 << info.nmant, subnormal.to_bits(), normal)
    nan, infinity = _code(np.nan, dtype), _code(np.inf, dtype)
    if nan == sign:
        bits = select(code.eq(nan), _NAN, bits)
    else:
        bits = select(magnitude >= infinity, _NAN, bits)
    if infinity != nan:
        bits = select(magnitude.eq(infinity), _INFINITY, bits)
    return (bits | ((code & sign) << (32 - dtype.bits))).bitcast(f32())


def encode(x: Var, dtype: DType) -> Var:
    """`narrow` without conversion instructions, for a type with a sign and a shorter exponent."""
    sign = 1 << (dtype.bits - 1)
    info = float_info(dtype)
    dropped = 23 - info.nmant
    magnitude = abs(x)
    normal = add_rounding_bias(magnitude.to_bits(), dropped).shrui(dropped)
    normal = normal - ((126 + info.minexp) << info.nmant)
    # Adding a number whose last place is the smallest subnormal rounds to a multiple of that.
    shifter = x.like(float(info.smallest_subnormal) * 2.0**23)
    subnormal = (magnitude + shifter).to_bits() - shifter.to_bits()
    # A format with no infinity overflows to NaN, whose code also follows the largest number's.
    nan, infinity = _code(np.nan, dtype), _code(np.inf, dtype)
    code = select(magnitude < float(info.smallest_normal), subnormal, normal.min(infinity))
    if infinity != nan:
        code = select(x.is_nan(), nan, code)
    signed = code | (x.to_bits().shrui(32 - dtype.bits) & sign)
    # Where the code of -0 means NaN, zero has no sign.
    return (select(code.eq(0), 0, signed) if nan == sign else signed).resize(dtype.bits)
