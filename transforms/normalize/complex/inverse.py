"""Complex inverse trigonometric and hyperbolic functions, with the branch cuts of C99.

The formulas are Kahan's, from "Branch Cuts for Complex Elementary Functions".
"""

import math

from hloom.transforms.normalize import hyperbolic
from hloom.transforms.normalize.complex import arithmetic
from hloom.transforms.normalize.complex.arithmetic import Complex, choose, in_f64
from hloom.transforms.normalize.complex.exponential import log_magnitude
from hloom.transforms.normalize.expression import Expr, where


def _is_huge(z: Complex) -> Expr:
    """Whether the first term of the expansion at infinity is all that shows."""
    return (z.larger_part() > 2.0**100) | z.is_inf()


def _roots(z: Complex) -> tuple[Complex, Complex, Expr]:
    """`sqrt(1 - z)`, `sqrt(1 + z)`, and the imaginary part of `asin(z)`."""
    minus = arithmetic.sqrt(Complex(1 - z.re, -z.im))
    plus = arithmetic.sqrt(Complex(1 + z.re, z.im))
    near = hyperbolic.asinh(minus.re * plus.im - minus.im * plus.re)
    return minus, plus, where(_is_huge(z), log_magnitude(z) + math.log(2), near).copysign(z.im)


@in_f64
def asin(z: Complex) -> Complex:
    minus, plus, im = _roots(z)
    adjacent = where(_is_huge(z), abs(z.im), minus.re * plus.re - minus.im * plus.im)
    return Complex(where(z.re.eq(0), z.re, z.re.atan2(adjacent)), im)


@in_f64
def acos(z: Complex) -> Complex:
    minus, plus, im = _roots(z)
    huge = _is_huge(z)
    angle = where(huge, abs(z.im), minus.re).atan2(where(huge, z.re, plus.re))
    return Complex(where(z.re.eq(0), math.pi / 2, where(huge, angle, angle + angle)), -im)


def asinh(z: Complex) -> Complex:
    return asin(z.swapped()).swapped()


def acosh(z: Complex) -> Complex:
    re, im = acos(z)
    return Complex(abs(im), re.copysign(z.im))


@in_f64
def atanh(z: Complex) -> Complex:
    x, y = abs(z.re), abs(z.im)
    gap = 1 - x
    re = 0.25 * (4 * x / (gap * gap + y * y)).log1p()
    # Beside the pole, the square of y underflows.
    re = where(gap.eq(0) & (y < 2.0**-100), 0.5 * (math.log(2) - y.log()), re)
    near = Complex(re, 0.5 * (y + y).atan2(gap * (1 + x) - y * y))
    norm, scale = arithmetic.scaled_magnitude(z)
    far_re = where(z.is_inf(), 0, x * scale / norm / norm * scale)
    re, im = choose(_is_huge(z), (far_re, where(y.is_nan(), y, math.pi / 2)), near)
    return Complex(where(x.eq(0), x, re).copysign(z.re), im.copysign(z.im))


def atan(z: Complex) -> Complex:
    return atanh(z.swapped()).swapped()
