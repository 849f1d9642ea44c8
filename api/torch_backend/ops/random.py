"""Random ops. Their bits come from a key that each call draws from PyTorch's generator."""

import math
from typing import Any

import numpy as np

from hloom.dialect import dtypes, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend.errors import CheckError
from hloom.torch_backend.ops.casts import cast, widened
from hloom.torch_backend.ops.definition import Call, lowers
from hloom.transforms.normalize.expression import Expr, where

_DIGITS = {dtypes.BF16: 8, dtypes.F16: 11, dtypes.F32: 24, dtypes.F64: 53}
# A probability below this is off by more than a thousandth when drawn with 24 bits.
_RARE = 2.0**-14


def _uniform(call: Call, dtype: DType) -> Expr:
    """Numbers in [0, 1) that `dtype` holds exactly, so that none rounds up to 1."""
    if dtype.is_complex:
        return Expr(hlo.complex_(*(_uniform(call, dtype.part).value for _ in range(2))))
    if dtype not in _DIGITS:
        raise UnsupportedError(f"it draws numbers of type {dtype}")
    width, digits = widened(dtype).bits, _DIGITS[dtype]
    bits = Expr(call.effects.random_bits(call.shape, dtypes.unsigned(width))) >> width - digits
    return bits.convert(dtypes.signed(width)).convert(widened(dtype)) * 2.0**-digits


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise CheckError(reason)


@lowers("rand", "rand_like")
def rand(call: Call, *_: Any, **__: Any) -> Value:
    return _uniform(call, call.dtype).value


@lowers("uniform", "prims.uniform")
def uniform(call: Call, like: Any, low: float = 0, high: float = 1, **_: Any) -> Value:
    _require(low <= high, f"its range must not be empty, but is from {low} to {high}")
    dtype = call.dtype.part

    def draw() -> Value:
        x = Expr(cast((_uniform(call, widened(dtype)) * (high - low) + low).value, dtype))
        first, end = (Expr(call.operand(bound, dtype)) for bound in (low, high))
        # What rounds up to the end stands for the half of the first step that lies below the range.
        return where(x >= end, first, x).value

    return hlo.complex_(draw(), draw()) if call.dtype.is_complex else draw()


@lowers("randn", "randn_like")
def randn(call: Call, *_: Any, **__: Any) -> Value:
    """The Box-Muller transform."""
    first, second = (_uniform(call, widened(call.dtype.part)) for _ in range(2))
    square, angle = -(1 - first).log(), second * math.tau
    if call.dtype.is_complex:
        return hlo.complex_(*((square.sqrt() * x).value for x in (angle.cos(), angle.sin())))
    return ((square * 2).sqrt() * angle.cos()).value


@lowers("normal")
def normal(call: Call, mean: Any, std: Any = 1, *_: Any, **__: Any) -> Value:
    if call.dtype.is_complex and isinstance(mean, int | float):
        # Eager fills both parts alike.
        mean = complex(mean, mean)
    return hlo.add(hlo.multiply(randn(call), call.unrounded(std)), call.unrounded(mean))


def _exponential(call: Call) -> Expr:
    """In f64, as in eager: one f32 in 2^24 is zero, and callers divide by these or take logs."""
    return -(-_uniform(call, dtypes.F64)).log1p()


@lowers("exponential")
def exponential(call: Call, like: Value, rate: float = 1, **_: Any) -> Value:
    _require(rate > 0, f"its rate must be above 0, not {rate}")
    return (_exponential(call) / rate).value


@lowers("geometric")
def geometric(call: Call, like: Value, p: float, **_: Any) -> Value:
    _require(0 < p < 1, f"a probability must be above 0 and below 1, not {p}")
    return ((_exponential(call) / -math.log1p(-p)).floor() + 1).value


@lowers("normal_functional", "prims.normal")
def normal_like(call: Call, like: Any, mean: float = 0, std: float = 1, **_: Any) -> Value:
    return normal(call, mean, std)


@lowers("bernoulli")
def bernoulli(call: Call, x: Value, p: Any = None, **_: Any) -> Value:
    is_fine = call.dtype is dtypes.F64 or (isinstance(p, float) and min(p, 1 - p) < _RARE)
    draws = _uniform(call, dtypes.F64 if is_fine else dtypes.F32)
    return (draws < Expr(call.operand(x if p is None else p, draws.dtype))).value


def _integer_range(dtype: DType) -> range:
    """The integers that `dtype` holds, without a gap."""
    if dtype.is_integer:
        return range(int(np.iinfo(dtype.numpy).min), int(np.iinfo(dtype.numpy).max) + 1)
    return range(2) if dtype.is_bool else range(-(1 << _DIGITS[dtype]), (1 << _DIGITS[dtype]) + 1)


def _integers(call: Call, *bounds: int) -> Value:
    low, high = (0, *bounds)[-2:]
    _require(low < high, f"its range must not be empty, but is from {low} to {high}")
    held = _integer_range(call.dtype)
    fits = call.dtype.is_float or (low in held and high - 1 in held)
    _require(fits, f"{call.dtype} does not hold the range from {low} to {high}")
    bits = call.effects.random_bits(call.shape, dtypes.U64)
    if call.dtype.is_float and (low not in held or high - 1 not in held):
        low, high = _representable(call.dtype, low, high)
    offsets = (
        bits if high - low == 1 << 64 else hlo.remainder(bits, hlo.full_like(bits, high - low))
    )
    return (Expr(offsets).bitcast(dtypes.I64) + low).value


def _representable(dtype: DType, low: int, high: int) -> tuple[int, int]:
    """The widest range within this one from which no integer rounds to a float outside it."""

    def step(n: int) -> int:
        return 1 << max(abs(n).bit_length() - _DIGITS[dtype], 0)

    return low + -low % step(low), high - (high - 1) % step(high - 1)


@lowers("random")
def random(call: Call, like: Value, *bounds: int | None, **_: Any) -> Value:
    end = _integer_range(call.dtype).stop
    return _integers(call, *(end if bound is None else bound for bound in bounds or [None]))


@lowers("randint")
def randint(call: Call, *bounds_and_shape: Any, **_: Any) -> Value:
    return _integers(call, *bounds_and_shape[:-1])


@lowers("randint_like.default", "randint_like.low_dtype")
def randint_like(call: Call, like: Value, *bounds: int, **_: Any) -> Value:
    return _integers(call, *bounds)


@lowers("randperm")
def randperm(call: Call, *_: Any, **__: Any) -> Value:
    operands = [
        call.effects.random_bits(call.shape, dtypes.U64),
        hlo.iota(call.shape, 0, dtypes.I64),
    ]
    return hlo.sort(operands, 0, lambda a, b, *_: hlo.compare("LT", a, b))[1]
