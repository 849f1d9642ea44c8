"""Hyperbolic functions and their inverses, in f32 and f64."""

import math

from hloom.transforms.normalize.expression import Expr, where

# By float width, an argument a little below the one where exp overflows.
EXP_LIMIT = {32: 88, 64: 709}
# Beyond this, 1 is nothing beside the argument, whose square is still finite in f32.
_HUGE = 2.0**54


def factored_sinh_cosh(x: Expr) -> tuple[Expr, Expr, Expr]:
    """`sinh(x) / f`, `cosh(x) / f` and a factor `f`, which is 1 unless exp overflows."""
    large = abs(x) > EXP_LIMIT[x.dtype.bits]
    grown = where(large, abs(x) * 0.5, abs(x)).expm1()
    half, shrunk = 0.5 * grown, 0.5 * grown / (grown + 1)
    odd = where(large, half, half + shrunk)
    even = where(large, half, 1 + grown * shrunk)
    # Halving a subnormal would round it.
    return where(abs(x) < 1 / _HUGE, x, odd.copysign(x)), even, where(large, grown, 1)


def sinh(x: Expr) -> Expr:
    odd, _, factor = factored_sinh_cosh(x)
    return odd * factor


def cosh(x: Expr) -> Expr:
    large = abs(x) > EXP_LIMIT[x.dtype.bits]
    grown = where(large, abs(x) * 0.5, abs(x)).exp()
    return where(large, 0.5 * grown * grown, 0.5 * (grown + 1 / grown))


def _log1p_or_log_of_double(x: Expr, moderate: Expr) -> Expr:
    huge = x > _HUGE
    return where(huge, x, moderate).log1p() + where(huge, math.log(2), x.like(0))


def asinh(x: Expr) -> Expr:
    size, square = abs(x), x * x
    return _log1p_or_log_of_double(size, size + square / (1 + (1 + square).sqrt())).copysign(x)


def acosh(x: Expr) -> Expr:
    excess = x - 1
    result = _log1p_or_log_of_double(excess, excess + (excess * (x + 1)).sqrt())
    return where(x < 1, math.nan, result)


def atanh(x: Expr) -> Expr:
    size = abs(x)
    return (0.5 * ((size + size) / (1 - size)).log1p()).copysign(x)
