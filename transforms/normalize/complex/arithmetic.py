"""Algebraic functions and the order of complex numbers, as formulas in their parts.

Special values follow Annex G of C99, except in products, which are the plain four multiplies.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

from hloom.dialect.dtypes import F32, F64, DType
from hloom.transforms.normalize.expression import Expr, Operand, where


class Complex(NamedTuple):
    re: Expr
    im: Expr

    def convert(self, part: DType) -> "Complex":
        return Complex(self.re.convert(part), self.im.convert(part))

    def scaled(self, factor: Operand) -> "Complex":
        return Complex(self.re * factor, self.im * factor)

    def swapped(self) -> "Complex":
        return Complex(self.im, self.re)

    def larger_part(self) -> Expr:
        return abs(self.re).max(abs(self.im))

    def is_zero(self) -> Expr:
        return self.re.eq(0) & self.im.eq(0)

    def is_inf(self) -> Expr:
        return self.re.is_inf() | self.im.is_inf()

    def is_nan(self) -> Expr:
        return self.re.is_nan() | self.im.is_nan()

    def is_finite(self) -> Expr:
        return self.re.is_finite() & self.im.is_finite()


def choose(pred: Expr, on_true: tuple[Operand, Operand], on_false: Complex) -> Complex:
    return Complex(where(pred, on_true[0], on_false.re), where(pred, on_true[1], on_false.im))


def in_f64(formula: Callable[..., Complex]) -> Callable[..., Complex]:
    """Make a formula for f64 parts take f32 parts too."""

    @functools.wraps(formula)
    def widened(*operands: Complex) -> Complex:
        return formula(*(z.convert(F64) for z in operands)).convert(operands[0].re.dtype)

    return widened


def add(z: Complex, w: Complex) -> Complex:
    return Complex(z.re + w.re, z.im + w.im)


def subtract(z: Complex, w: Complex) -> Complex:
    return Complex(z.re - w.re, z.im - w.im)


def negate(z: Complex) -> Complex:
    return Complex(-z.re, -z.im)


def multiply(z: Complex, w: Complex) -> Complex:
    # An FMA would leave a rounding error as the imaginary part of z * conj(z).
    return Complex(z.re * w.re - z.im * w.im, (z.re * w.im).rounded() + (z.im * w.re).rounded())


def square(z: Complex) -> Complex:
    x, y = z
    # The sum or the difference may overflow where the other is zero.
    return Complex(where(x.is_finite() & abs(x).eq(abs(y)), 0, (x - y) * (x + y)), x * y * 2)


def safe_scale(larger: Expr) -> Expr:
    """An even power of two that brings an f64 to where its square is normal."""
    return where(larger > 2.0**500, 2.0**-600, where(larger < 2.0**-500, 2.0**600, larger.like(1)))


def _norm(z: Complex) -> Expr:
    return (z.re * z.re + z.im * z.im).sqrt()


def scaled_magnitude(z: Complex) -> tuple[Expr, Expr]:
    """`|z| * scale`, which neither overflows nor is subnormal, and `scale`. The parts are f64."""
    scale = safe_scale(z.larger_part())
    return where(z.is_inf(), math.inf, _norm(z.scaled(scale))), scale


def magnitude(z: Complex) -> Expr:
    """In the parts' own type, scaled by a power of two so that the squares are normal."""
    limit, scale = (2.0**50, 2.0**90) if z.re.dtype is F32 else (2.0**450, 2.0**600)
    size = abs(z.re) + abs(z.im)
    is_large, is_small = size > limit, size < 1 / limit

    def factor(if_small: float) -> Expr:
        return where(is_large, 1 / if_small, where(is_small, if_small, size.like(1)))

    return where(z.is_inf(), math.inf, _norm(z.scaled(factor(scale))) * factor(1 / scale))


@in_f64
def sign(z: Complex) -> Complex:
    unit = z.scaled(safe_scale(z.larger_part()))
    norm = _norm(unit)
    return choose(norm.eq(0), z, Complex(unit.re / norm, unit.im / norm))


def _times_conjugate(z: Complex, w: Complex) -> Complex:
    return Complex(z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im)


def _smith_quotient(z: Complex, w: Complex) -> Complex:
    """Smith's division, on operands moved away from both ends of the range of f64."""

    def scale(larger: Expr) -> Expr:
        tiny = where(larger < 2.0**-900, 2.0**200, larger.like(1))
        return where(larger > 2.0**1022, 0.25, tiny)

    z_scale, w_scale = scale(z.larger_part()), scale(w.larger_part())
    z, w = z.scaled(z_scale), w.scaled(w_scale)
    steep = abs(w.re) < abs(w.im)
    # Turning both by a right angle makes the real part of the divisor its larger.
    a, b = choose(steep, (z.im, -z.re), z)
    c, d = choose(steep, (w.im, -w.re), w)
    ratio = d / c
    divisor = c + d * ratio
    quotient = Complex((a + b * ratio) / divisor, (b - a * ratio) / divisor)
    return quotient.scaled(w_scale / z_scale)


def _direction(z: Complex) -> Complex:
    """1 for an infinite part and 0 for any other, with the part's sign."""
    return Complex(*(part.is_inf().convert(part.dtype).copysign(part) for part in z))


def divide(z: Complex, w: Complex) -> Complex:
    if z.re.dtype is F32:
        # In f64 these products are exact, and far from overflow.
        wide = w.convert(F64)
        inverse = 1 / (wide.re * wide.re + wide.im * wide.im)
        quotient = _times_conjugate(z.convert(F64), wide).scaled(inverse).convert(F32)
    else:
        quotient = _smith_quotient(z, w)
    infinity = z.re.like(math.inf)
    grows, vanishes = z.is_inf() & w.is_finite(), w.is_inf() & z.is_finite()
    limit = _times_conjugate(choose(grows, _direction(z), z), choose(grows, w, _direction(w)))
    limit = choose(grows, limit.scaled(infinity), Complex(*map(z.re.like(0).copysign, limit)))
    lost = quotient.re.is_nan() & quotient.im.is_nan()
    quotient = choose(lost & (grows | vanishes), limit, quotient)
    return choose(w.is_zero(), z.scaled(infinity.copysign(w.re)), quotient)


@in_f64
def remainder(z: Complex, w: Complex) -> Complex:
    """`z - d w`, where each part of `d` is that of `z / w` rounded towards zero."""
    d = Complex(*(abs(part).floor().copysign(part) for part in divide(z, w)))
    return choose(d.is_zero(), z, subtract(z, multiply(d, w)))


@in_f64
def sqrt(z: Complex) -> Complex:
    x, y = z
    norm, scale = scaled_magnitude(z)
    larger = where(y.is_inf(), math.inf, ((abs(x) * scale + norm) * 0.5).sqrt() / scale.sqrt())
    smaller = where(y.is_inf() | larger.eq(0), larger, abs(y) / (larger + larger))
    larger = where(x.is_inf(), math.inf, larger)
    re, im = choose(x < 0, (smaller, larger), Complex(larger, smaller))
    return Complex(re, im.copysign(y))


@in_f64
def rsqrt(z: Complex) -> Complex:
    root = sqrt(z)
    norm, scale = scaled_magnitude(z)
    reduced = norm / scale.sqrt()
    result = Complex(root.re / reduced, -root.im / reduced).scaled(scale.sqrt())
    result = choose(z.is_inf(), (0, z.im.like(0).copysign(-z.im)), result)
    return choose(norm.eq(0), (math.inf, math.nan), result)


def compare(
    direction: str, z: Complex, w: Complex, order: Callable[[str, Expr, Expr], Expr]
) -> Expr:
    """The lexicographic extension of `order`, which compares two parts."""
    re, im = order(direction, z.re, w.re), order(direction, z.im, w.im)
    if direction in ("EQ", "NE"):
        return re & im if direction == "EQ" else re | im
    return where(order("EQ", z.re, w.re), im, re)


def _exceeds(z: Complex, w: Complex) -> Expr:
    return where(z.re.eq(w.re), z.im > w.im, z.re > w.re)


def maximum(z: Complex, w: Complex) -> Complex:
    return choose(z.is_nan() | (_exceeds(z, w) & ~w.is_nan()), z, w)


def minimum(z: Complex, w: Complex) -> Complex:
    return choose(z.is_nan() | (_exceeds(w, z) & ~w.is_nan()), z, w)
