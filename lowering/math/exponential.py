"""exp, exp2, expm1 and tanh."""

import math

from hloom.dialect.native import Var, fma, select
from hloom.lowering.math import coefficients
from hloom.lowering.math.floats import (
    clamp,
    exponent_bias,
    from_bits,
    horner,
    mantissa_bits,
    nearest_integer,
    power_of_two,
)

LN2 = math.log(2)
# What the nearest float to ln 2 falls short by.
LN2_LOW = {32: -1.904654299957768e-09, 64: 2.3190468138462996e-17}
# Beyond these, exp rounds to 0 or overflows.
_EXP_RANGE = {32: (-105.0, 90.0), 64: (-746.0, 711.0)}
# Beyond these, expm1 rounds to -1 or overflows.
_EXPM1_RANGE = {32: (-20.0, 89.0), 64: (-40.0, 710.0)}
# Beyond this, tanh rounds to 1.
_TANH_LIMIT = {32: 10.0, 64: 20.0}


def exp(x: Var) -> Var:
    """`2^n exp(r)`, where `x = n ln 2 + r`."""
    x = clamp(x, *_EXP_RANGE[x.bits])
    shifted, r = _reduce(x, _zero_bias(x))
    series = [c * _headroom(x) for c in (1, *coefficients.EXP[x.bits])]
    return _scale(horner(r, series), shifted)


def exp2(x: Var) -> Var:
    """`2^n exp(r ln 2)`, where `x = n + r`. It is exact for a whole `x`."""
    x = clamp(x, *(round(limit / LN2) for limit in _EXP_RANGE[x.bits]))
    shifted, n = nearest_integer(x, 1, _zero_bias(x))
    series = [c * _headroom(x) for c in (1, *coefficients.EXP[x.bits])]
    return _scale(horner((x - n) * LN2, series), shifted)


def exp_of_sum(high: Var, low: Var) -> Var:
    """`exp(high + low)` for a tiny `low`, with little error besides the last rounding."""
    x = clamp(high, *_EXP_RANGE[high.bits])
    shifted, n = nearest_integer(x, 1 / LN2, _zero_bias(x))
    r = fma(n, -LN2, x)
    r_low = fma(n, -LN2_LOW[x.bits], select(x.eq(high), low, 0))
    head = r + 1
    tail = fma(r * r, horner(r, coefficients.EXPM1[x.bits]), (1 - head) + r)
    return _scale((head + fma(r_low, head + tail, tail)) * _headroom(x), shifted)


def expm1(x: Var) -> Var:
    """`2^n expm1(r) + 2^n - 1`, computed at half its size because `2^n` alone may overflow."""
    shifted, r = _reduce(clamp(x, *_EXPM1_RANGE[x.bits]), exponent_bias(x) - 1)
    half = power_of_two(shifted)
    result = fma(half, fma(r * r, horner(r, coefficients.EXPM1[x.bits]), r), half - 0.5)
    return select(abs(x) < 2.0**-60, x, result + result)


def tanh(x: Var) -> Var:
    """The addition formula on `x = n ln(2) / 2 + r`, with `tanh(n ln(2) / 2) = (s - 1) / (s + 1)`.

    Here `s = 2^n`. It takes fewer multiplications than one rational function for the whole range,
    and the numerator never passes the denominator, so the result needs no clamp.
    """
    x = clamp(x, -_TANH_LIMIT[x.bits], _TANH_LIMIT[x.bits])
    shifted, n = nearest_integer(x, 2 / LN2, exponent_bias(x))
    # The error of a one-part ln 2 grows with n, but tanh flattens faster.
    r = fma(n, -LN2 / 2, x)
    t = r * horner(r * r, (1, *coefficients.TANH[x.bits]))
    s = power_of_two(shifted)
    # Unlike s - 1, this is -0 at zero, and so keeps the sign of x.
    below, above = -(1 - s), s + 1
    return fma(above, t, below) / fma(below, t, above)


def _reduce(x: Var, bias: int) -> tuple[Var, Var]:
    """For `x = n ln 2 + r`, a float with `n + bias` in its low bits, and `r`."""
    shifted, n = nearest_integer(x, 1 / LN2, bias)
    return shifted, fma(n, -LN2_LOW[x.bits], fma(n, -LN2, x))


def _zero_bias(x: Var) -> int:
    """The bias that makes a factor of `_scale` zero for every `n` at which exp rounds to zero.

    Masked softmax is full of exp(-inf), and multiplying by zero is faster than underflowing to it.
    """
    return exponent_bias(x) + mantissa_bits(x) + 2


def _headroom(x: Var) -> float:
    """What the factors of `_scale` fall short of `2^n` by."""
    return 2.0 ** (2 * exponent_bias(x) - _zero_bias(x))


def _scale(x: Var, shifted: Var) -> Var:
    """`x 2^n / headroom`, given `n` plus the zero bias. Two factors reach subnormal results."""
    bits, width = shifted.to_bits(), mantissa_bits(x)
    half = (bits << (width - 1)) & -(1 << width)
    return x * from_bits(half) * from_bits((bits << width) - half)
