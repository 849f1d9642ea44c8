"""erf."""

from hloom.dialect.native import Var, fma, select
from hloom.lowering.math import coefficients
from hloom.lowering.math.floats import bits_of, from_bits, horner

# Where erf has rounded to 1, and the polynomial up to there.
_FAR = {32: (4, coefficients.ERF_FAR_32[32]), 64: (6, coefficients.ERF_FAR_64[64])}


def erf(x: Var) -> Var:
    """An odd polynomial below 1. Above, 1 minus a polynomial's eighth power, so never over 1."""
    limit, series = _FAR[x.bits]
    magnitude = abs(x)
    near = fma(x, horner(x * x, coefficients.ERF_NEAR[x.bits]), x)
    # An integer minimum leaves the multipliers free. It loses NaN, which `near` keeps.
    root = horner(from_bits(magnitude.to_bits().min(bits_of(limit, x))) - 1, series)
    square = root * root
    fourth = square * square
    return select(magnitude >= 1, fma(-fourth, fourth, 1).copysign(x), near)
