"""log, log2 and log1p."""

import math

from hloom.dialect.native import Var, fma, select
from hloom.lowering.math import coefficients
from hloom.lowering.math.floats import (
    amend,
    bits_of,
    exponent_bias,
    from_bits,
    horner,
    mantissa_bits,
    smallest_normal,
)


def log(x: Var) -> Var:
    exponent, mantissa = decompose(x)
    return _log_of_parts(exponent, (mantissa - 1) / fma(mantissa, 0.5, 0.5))


def log2(x: Var) -> Var:
    """It is exact for a power of two."""
    exponent, mantissa = decompose(x)
    s = (mantissa - 1) / fma(mantissa, 0.5, 0.5)
    z, factor = s * s, 1 / math.log(2)
    tail = s * z * horner(z, [c * factor for c in coefficients.LOG[s.bits]])
    return fma(s, factor, tail) + exponent


def log1p(x: Var) -> Var:
    total = x + 1
    exponent, mantissa = decompose(total)
    # Where the logarithm is small, the rounding of x + 1 would show: scale x itself instead.
    scale = from_bits(mantissa.to_bits() - total.to_bits() + bits_of(1, x))
    f = select(abs(exponent) < 2, fma(x, scale, scale - 1), mantissa - 1)
    return select(x.eq(0), x, _log_of_parts(exponent, f / fma(f, 0.5, 1)))


def decompose(x: Var) -> tuple[Var, Var]:
    """`e` and `m` such that `x = 2^e m`, with `m` between sqrt(1/2) and sqrt(2).

    Where `x` is not positive and finite, `e` is its logarithm and `m` is some number in range.
    """
    width = mantissa_bits(x)
    offset = 2.0**width + exponent_bias(x)
    usual_offset = x.like(offset)

    def general() -> list[Var]:
        tiny = x < smallest_normal(x)
        special = select(x.eq(0), math.inf, select(x > 0, -x, math.nan))
        finite = select(tiny, offset + width, usual_offset)
        return [select(tiny, x * 2.0**width, x), select((x > 0) & (x < math.inf), finite, special)]

    least = bits_of(smallest_normal(x), x)
    # Adding one to the exponent makes infinity and NaN negative, so one comparison finds them all.
    normal, bias = amend(x.to_bits() + least < 2 * least, [x, usual_offset], general)
    root = bits_of(math.sqrt(0.5), x)
    bits = normal.to_bits() + (bits_of(1, x) - root)
    exponent = from_bits(bits.shrui(width) | bits_of(2.0**width, x)) - bias
    return exponent, from_bits((bits & (least - 1)) + root)


def _log_of_parts(exponent: Var, s: Var) -> Var:
    """`log(2^exponent m)`, given `s = 2 (m - 1) / (m + 1)`."""
    z = s * s
    return fma(exponent, math.log(2), fma(s * z, horner(z, coefficients.LOG[s.bits]), s))
