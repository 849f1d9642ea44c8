"""Random ops. Their bits come from a key that each call draws from PyTorch's generator."""

import math
from typing import Any

from hloom.dialect import dtypes, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend.ops.definition import Call, lowers, widened
from hloom.transforms.normalize.expression import Expr

_DIGITS = {dtypes.BF16: 8, dtypes.F16: 11, dtypes.F32: 24, dtypes.F64: 53}


def _uniform(call: Call, dtype: DType) -> Expr:
    """Numbers in [0, 1) that `dtype` holds exactly, so that none rounds up to 1."""
    if dtype not in _DIGITS:
        raise UnsupportedError(f"it draws numbers of type {dtype}")
    width, digits = widened(dtype).bits, _DIGITS[dtype]
    bits = Expr(call.trace.random_bits(call.shape, dtypes.unsigned(width))) >> width - digits
    return bits.convert(dtypes.signed(width)).convert(widened(dtype)) * 2.0**-digits


@lowers("rand", "rand_like")
def rand(call: Call, *_: Any, **__: Any) -> Value:
    return _uniform(call, call.dtype).value


@lowers("uniform", "prims.uniform")
def uniform(call: Call, like: Any, low: float = 0, high: float = 1, **_: Any) -> Value:
    return (_uniform(call, call.dtype) * (high - low) + low).value


@lowers("randn", "randn_like")
def randn(call: Call, *_: Any, **__: Any) -> Value:
    """The Box-Muller transform."""
    first, second = (_uniform(call, widened(call.dtype)) for _ in range(2))
    return (((1 - first).log() * -2).sqrt() * (second * math.tau).cos()).value


@lowers("normal")
def normal(call: Call, mean: Any, std: Any = 1, *_: Any, **__: Any) -> Value:
    return hlo.add(hlo.multiply(randn(call), call.operand(std)), call.operand(mean))


@lowers("normal_functional", "prims.normal")
def normal_like(call: Call, like: Any, mean: float = 0, std: float = 1, **_: Any) -> Value:
    return normal(call, mean, std)


@lowers("bernoulli")
def bernoulli(call: Call, x: Value, p: Any = None, **_: Any) -> Value:
    draws = _uniform(call, dtypes.F64 if call.dtype is dtypes.F64 else dtypes.F32)
    return (draws < Expr(call.operand(x if p is None else p, draws.dtype))).value


def _integers(call: Call, *bounds: int) -> Value:
    low, high = (0, *bounds)[-2:]
    bits = call.trace.random_bits(call.shape, dtypes.U64)
    offsets = hlo.remainder(bits, hlo.full_like(bits, high - low))
    return (Expr(offsets).bitcast(dtypes.I64) + low).value


@lowers("randint")
def randint(call: Call, *bounds_and_shape: Any, **_: Any) -> Value:
    return _integers(call, *bounds_and_shape[:-1])


@lowers("randint_like.default", "randint_like.low_dtype")
def randint_like(call: Call, like: Value, *bounds: int, **_: Any) -> Value:
    return _integers(call, *bounds)


@lowers("randperm")
def randperm(call: Call, *_: Any, **__: Any) -> Value:
    operands = [call.trace.random_bits(call.shape, dtypes.U64), hlo.iota(call.shape, 0, dtypes.I64)]
    return hlo.sort(operands, 0, lambda a, b, *_: hlo.compare("LT", a, b))[1]
