"""Conversions between element types, as eager makes them on this CPU."""

import platform
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import _disable_current_modes

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import DType
from hloom.transforms.normalize.expression import Expr, where

# Eager leaves a float that no integer holds to the instruction: x86 gives the least integer, and
# Arm saturates, as StableHLO's `convert` does.
_SATURATES = platform.machine() != "x86_64"
_THROUGH_32_BITS = (dtypes.I8, dtypes.I16, dtypes.U16, dtypes.I32)
_E4M3FN, _E8M0FNU = dtypes.DTYPES["f8E4M3FN"], dtypes.DTYPES["f8E8M0FNU"]
_E4M3FN_MAX = 448


def cast(x: Value, dtype: DType) -> Value:
    source = graph.dtype(x)
    if source is dtype:
        return x
    if source.is_complex and dtype.is_bool:
        return hlo.or_(cast(hlo.real(x), dtype), cast(hlo.imag(x), dtype))
    if source.is_complex and not dtype.is_complex:
        return cast(hlo.real(x), dtype)
    if dtype.is_narrow_float:
        is_direct = source is dtypes.F64 and _rounds_once()
        return _narrowed(Expr(x).convert(source if is_direct else dtypes.F32), dtype).value
    if source.is_float and dtype.is_integer:
        return _truncated(Expr(widen(x)), dtype).value
    return hlo.convert(x, dtype)


@cache
def _rounds_once() -> bool:
    """Whether eager narrows an f64 directly, as PyTorch 2.16 does. 2.13 goes through f32."""
    with _disable_current_modes():
        past_a_tie = torch.tensor(1 + 2**-8 + 2**-40, dtype=torch.float64, device="cpu")
        return bool(past_a_tie.bfloat16().item() > 1)


def _single(number: Any) -> np.float32:
    """The f32 that narrows to what eager makes of `number`."""
    with np.errstate(over="ignore"):
        near = np.float32(number)
        if isinstance(number, float) and _rounds_once() and float(near) != number:
            other = np.nextafter(near, np.float32(np.inf if number > float(near) else -np.inf))
            return near if near.view(np.uint32) & 1 else other
    return near


def _narrowed(x: Expr, dtype: DType) -> Expr:
    if dtype is _E8M0FNU:
        # The sign is dropped, and a tie rounds up unless it is subnormal.
        size = abs(x.convert(dtypes.F64))
        exponent = ((size.to_bits() + (1 << 51)) >> 52) - (1023 - 127)
        exponent = where(size < 2.0**-126, (size > 2.0**-127).convert(dtypes.I64), exponent)
        return exponent.min(255).convert(dtypes.U8).bitcast(dtype)
    return (x.max(-_E4M3FN_MAX).min(_E4M3FN_MAX) if dtype is _E4M3FN else x).convert(dtype)


def _truncated(x: Expr, dtype: DType) -> Expr:
    """A narrow integer is cut from a wider one, so it wraps."""
    wide = dtypes.I32 if dtype in _THROUGH_32_BITS else dtypes.I64
    limit, whole = 1 << wide.bits - 1, x.convert(wide)
    if not _SATURATES:
        whole = where(abs(x) < float(limit), whole, -limit)
    if dtype is dtypes.U64:
        return where(x > 0, x.convert(dtype), whole.convert(dtype))
    return whole.convert(dtype)


def splat(shape: Sequence[int], number: Any, dtype: DType) -> Value:
    if dtype in dtypes.FLOAT8:
        return cast(hlo.full(shape, _single(number), dtypes.F32), dtype)
    with np.errstate(over="ignore"):
        return hlo.full(shape, _single(number) if dtype.is_narrow_float else number, dtype)


def widened(dtype: DType) -> DType:
    """PyTorch computes each op on narrow floats in f32, and rounds once."""
    return dtypes.F32 if dtype.is_narrow_float else dtype


def widen(x: Value) -> Value:
    return hlo.convert(x, widened(graph.dtype(x)))
