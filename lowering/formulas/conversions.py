"""How a kernel holds an element, and conversions between element types."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hloom.dialect.bindings import Type
from hloom.dialect.dtypes import F32, F64, DType
from hloom.dialect.native import Var, const, f32, fma, int_type, select
from hloom.lowering.formulas.narrow_floats import add_rounding_bias, float_info, narrow, widen


def scalar_type(dtype: DType) -> Type:
    """f32, f64 or a signless integer. Narrower floats are held as their bits."""
    return dtype.mlir if dtype in (F32, F64) else int_type(dtype.bits)


def scalar_constant(element: Any, dtype: DType) -> Var:
    """A constant with the very bits of `element`, a NumPy scalar or an array of rank 0."""
    array = np.asarray(element, dtype.numpy)
    if dtype in (F32, F64) and not np.isnan(array):
        return const(float(array), dtype.mlir)
    bits = const(int(array.view(f"u{dtype.bytes}")), int_type(dtype.bits))
    return bits.bitcast(scalar_type(dtype))


def convert(x: Var, source: DType, target: DType) -> Var:
    """`stablehlo.convert`: floats round once, to nearest even, and saturate to integers."""
    if source is target:
        return x
    x = widen(x, source)
    if target.is_bool:
        return x.ne(0)
    if target.is_integer:
        return _saturate(x, target) if x.is_float else x.resize(target.bits, source.is_signed)
    if not target.is_narrow_float:
        return _to_float(x, source, target.mlir)
    if x.is_float:
        return narrow(_round_to_odd(x) if source is F64 else x, target)
    # f32 holds every integer up to 2^24, and most narrow types overflow before that.
    if source.bits > 24 and float(float_info(target).max) > 2**24:
        x = _with_sticky_bit(x, source)
        if source.bits == 64:
            return narrow(_round_to_odd(_to_float(x, source, F64.mlir)), target)
    return narrow(_to_float(x, source, f32()), target, short_nan=True)


def fused_multiply_add(operands: Sequence[Var], dtype: DType) -> Var:
    """`a * b + c` with one rounding."""
    if not dtype.is_narrow_float:
        return fma(*operands)
    # In f64 the product is exact, and the sum rounded to odd can be rounded again.
    a, b, c = (convert(x, dtype, F64) for x in operands)
    product = a * b
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    bits = total.to_bits()
    is_rounded_up = (error.to_bits() ^ bits).shrui(63)
    odd = ((bits - is_rounded_up) | 1).bitcast(total.element)
    return convert(select(abs(error) > 0, odd, total), F64, dtype)


def reduce_precision(x: Var, dtype: DType, exponent_bits: int, mantissa_bits: int) -> Var:
    """Round the mantissa; then what leaves the normal range becomes infinity or zero.

    A format with no mantissa has no NaN, and takes +infinity for it.
    """
    info = float_info(dtype)
    if dtype.bits == 8:
        exponent_bits = exponent_bits if exponent_bits < info.nexp else 8
        return narrow(reduce_precision(widen(x, dtype), F32, exponent_bits, mantissa_bits), dtype)
    bits = x.to_bits()
    sign = bits & (1 << (dtype.bits - 1))
    magnitude = reduced = bits ^ sign
    infinity = ((1 << info.nexp) - 1) << info.nmant
    if mantissa_bits < info.nmant:
        dropped = info.nmant - mantissa_bits
        reduced = add_rounding_bias(reduced, dropped) & -(1 << dropped)
    if exponent_bits < info.nexp:
        bias, reduced_bias = info.maxexp - 1, (1 << (exponent_bits - 1)) - 1
        overflows = reduced >= (bias + reduced_bias + 1) << info.nmant
        underflows = reduced < (bias - reduced_bias + 1) << info.nmant
        reduced = select(overflows, infinity, select(underflows, 0, reduced))
    return select(
        magnitude > infinity, bits if mantissa_bits else infinity, reduced | sign
    ).bitcast(x.element)


def _to_float(x: Var, source: DType, element: Type) -> Var:
    if not x.is_float:
        return x.cast("arith.sitofp" if source.is_signed else "arith.uitofp", element)
    if x.element == element:
        return x
    return x.cast("arith.extf" if x.bits == 32 else "arith.truncf", element)


def _round_to_odd(x: Var) -> Var:
    """An f64 cut to f32 with the last bit set if inexact, so a second rounding is still right."""
    nearest = x.cast("arith.truncf", f32())
    back = nearest.cast("arith.extf", x.element)
    towards_zero = nearest.to_bits() + (abs(back) > abs(x)).resize(32)
    return (towards_zero | back.ne(x).resize(32, signed=False)).bitcast(f32())


def _with_sticky_bit(x: Var, dtype: DType) -> Var:
    """An integer rounded to odd, so that the float of its own width holds it exactly."""
    precision = 24 if dtype.bits == 32 else 53
    low = (1 << (dtype.bits - precision)) - 1
    exact = (abs(x) if dtype.is_signed else x).ult(1 << precision)
    return select(exact, x, (x | ((x & low) + low)) & ~low)


def _saturate(x: Var, target: DType) -> Var:
    limits = np.iinfo(target.numpy)
    # The greatest integer of the target that the float holds: conversion beyond it is poison.
    dropped = max(0, int(limits.max).bit_length() - (24 if x.bits == 32 else 53))
    greatest = limits.max >> dropped << dropped
    clamped = x.max(limits.min).min(greatest)
    if target.is_signed:
        clamped = select(x.is_nan(), 0, clamped)
    name = "arith.fptoui" if target.is_unsigned and target.bits >= 32 else "arith.fptosi"
    result = clamped.cast(name, int_type(max(32, target.bits))).resize(target.bits)
    return select(x > greatest, limits.max, result) if dropped else result
