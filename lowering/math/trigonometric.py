"""sin, cos, tan and atan2."""

import math

from hloom.dialect.native import Var, fma, select
from hloom.lowering.math import coefficients
from hloom.lowering.math.floats import amend_by_libm, from_bits, horner, nearest_integer, shifter

# pi as a sum of three floats. Each is positive, so subtracting zero times them keeps -0.
_PI = {
    32: (3.141592502593994, 1.5099578831723193e-07, 1.0780605906948477e-14),
    64: (3.141592653589793, 1.224646799147353e-16, 2.165713347843828e-32),
}
# Up to here, three parts of pi leave an accurate remainder even next to a multiple of pi.
_REDUCTION_LIMIT = {32: 2.0**18, 64: 2.0**30}


def sin(x: Var) -> Var:
    shifted, n = nearest_integer(x, 1 / math.pi)
    return _amend_huge(x, _signed_sine(_subtract_pi(x, n), shifted), "math.sin")


def cos(x: Var) -> Var:
    """`(-1)^n sin(r)`, where `|x| = (n - 1/2) pi + r`."""
    magnitude = abs(x)
    shifted = fma(magnitude, 1 / math.pi, 0.5) + shifter(x)
    r = _subtract_pi(magnitude, shifted - shifter(x) - 0.5)
    return _amend_huge(x, _signed_sine(r, shifted), "math.cos")


def tan(x: Var) -> Var:
    shifted, n = nearest_integer(x, 2 / math.pi)
    r = _subtract_pi(x, n * 0.5)
    t = _odd_series(r, coefficients.TAN[x.bits]).copysign(r)
    return _amend_huge(x, select(_parity(shifted) < 0, -1 / t, t), "math.tan")


def atan2(y: Var, x: Var) -> Var:
    width, height = abs(x), abs(y)
    steep = height > width
    ratio = select(steep, width, height) / select(steep, height, width)
    # 0 / 0 counts as 0, and infinity / infinity as 1.
    ratio = select(width.eq(height), select(width.eq(0), 0, x.like(1)), ratio)
    angle = _odd_series(ratio, coefficients.ATAN[x.bits])
    angle = select(steep, math.pi / 2 - angle, angle)
    return select(x.to_bits() < 0, math.pi - angle, angle).copysign(y)


def _subtract_pi(x: Var, n: Var) -> Var:
    for part in _PI[x.bits]:
        x = fma(n, -part, x)
    return x


def _odd_series(r: Var, series: tuple[float, ...]) -> Var:
    z = r * r
    return fma(r * z, horner(z, series), r)


def _parity(shifted: Var) -> Var:
    """The sign bit, if the integer in the low bits of `shifted` is odd."""
    return shifted.to_bits() << (shifted.bits - 1)


def _signed_sine(r: Var, shifted: Var) -> Var:
    """`(-1)^n sin(r)`, with `n` in the low bits of `shifted`."""
    magnitude = r.like(1).min(_odd_series(abs(r), coefficients.SIN[r.bits]))
    return magnitude.copysign(from_bits(r.to_bits() ^ _parity(shifted)))


def _amend_huge(x: Var, result: Var, name: str) -> Var:
    return amend_by_libm(abs(x) > _REDUCTION_LIMIT[x.bits], result, name, x)
