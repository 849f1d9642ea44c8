"""The complex exponential and logarithm, and the functions made of them."""

import math
from collections.abc import Sequence

from hloom.transforms.normalize.complex import arithmetic
from hloom.transforms.normalize.complex.arithmetic import Complex, choose, in_f64
from hloom.transforms.normalize.expression import Expr, where
from hloom.transforms.normalize.hyperbolic import EXP_LIMIT, factored_sinh_cosh


def exp(z: Complex) -> Complex:
    x, y = z
    # exp(x) may overflow where its product with a sine does not.
    large = x > EXP_LIMIT[x.dtype.bits]
    first = where(large, x * 0.5, x).exp()
    second = where(large, first, 1)
    result = Complex(first * y.cos() * second, where(y.eq(0), y, first * y.sin() * second))
    return choose(x.is_inf() & ~y.is_finite(), (first, where(large, math.nan, first)), result)


@in_f64
def expm1(z: Complex) -> Complex:
    x, y = z
    whole, half_sine = exp(z), (y * 0.5).sin()
    near = x.expm1() * y.cos() - 2 * half_sine * half_sine
    return Complex(where(abs(x) < 1, near, whole.re - 1), whole.im)


def _compensated_sum(terms: Sequence[Expr]) -> Expr:
    """The sum as if in twice the precision. Products among `terms` must be exact."""
    total, errors = terms[0], []
    for term in terms[1:]:
        previous, total = total, total + term
        taken = total - previous
        errors.append((previous - (total - taken)) + (term - taken))
    return total + sum(errors[1:], errors[0])


def _norm_squared_plus(z: Complex, offset: Expr) -> Expr:
    """`|z|^2 + offset`, accurate where the two cancel."""
    x, y = z.re.leading_half(), z.im.leading_half()
    dx, dy = z.re - x, z.im - y
    return _compensated_sum([offset, x * x, y * y, 2 * x * dx, 2 * y * dy, dx * dx + dy * dy])


def log_magnitude(z: Complex) -> Expr:
    """`log|z|` for f64 parts, with only a small absolute error near the unit circle."""
    norm, scale = arithmetic.scaled_magnitude(z)
    shift = 600 * math.log(2)
    return norm.log() + where(scale < 1, shift, where(scale > 1, -shift, norm.like(0)))


def _log(z: Complex, norm_squared_minus_one: Expr) -> Complex:
    near = abs(norm_squared_minus_one) < 0.75
    re = where(near, 0.5 * norm_squared_minus_one.log1p(), log_magnitude(z))
    return Complex(re, z.im.atan2(z.re))


@in_f64
def log(z: Complex) -> Complex:
    return _log(z, _norm_squared_plus(z, z.re.like(-1)))


@in_f64
def log1p(z: Complex) -> Complex:
    return _log(Complex(z.re + 1, z.im), _norm_squared_plus(z, z.re + z.re))


@in_f64
def power(z: Complex, w: Complex) -> Complex:
    def product(a: Expr, b: Expr) -> Expr:
        # A part that is zero adds nothing, even against the infinite logarithm of 0 or infinity.
        return where(a.eq(0) | b.eq(0), 0, a * b)

    radius, angle = log(z)
    re = product(w.re, radius) - product(w.im, angle)
    return exp(Complex(re, product(w.re, angle) + product(w.im, radius)))


@in_f64
def cbrt(z: Complex) -> Complex:
    norm, scale = arithmetic.scaled_magnitude(z)
    radius = norm.cbrt() * where(scale < 1, 2.0**200, where(scale > 1, 2.0**-200, scale))
    angle = z.im.atan2(z.re) / 3
    return Complex(radius * angle.cos(), where(angle.eq(0), angle, radius * angle.sin()))


@in_f64
def logistic(z: Complex) -> Complex:
    negative = z.re < 0
    small = exp(choose(negative, z, arithmetic.negate(z)))
    one = Complex(z.re.like(1), z.re.like(0))
    return arithmetic.divide(choose(negative, small, one), Complex(small.re + 1, small.im))


@in_f64
def atan2(y: Complex, x: Complex) -> Complex:
    """`-i log((x + iy) / sqrt(x^2 + y^2))`, and the real function where both are real."""
    scale = arithmetic.safe_scale(x.larger_part().max(y.larger_part()))
    (a, b), (c, d) = x.scaled(scale), y.scaled(scale)
    plus, minus = Complex(a - d, b + c), Complex(a + d, b - c)
    root = arithmetic.sqrt(arithmetic.multiply(plus, minus))
    angle = arithmetic.multiply(plus, Complex(root.re, -root.im))
    # |minus|^2 - |plus|^2 without the cancellation, over the smaller of the two.
    excess = 4 * (a * d - b * c)
    smaller = choose(excess < 0, minus, plus)
    ratio = abs(excess) / (smaller.re * smaller.re + smaller.im * smaller.im)
    result = Complex(angle.im.atan2(angle.re), (0.25 * ratio.log1p()).copysign(excess))
    return choose(x.im.eq(0) & y.im.eq(0), (y.re.atan2(x.re), 0), result)


def sinh(z: Complex) -> Complex:
    x, y = z
    odd, even, factor = factored_sinh_cosh(x)
    re = where((x.eq(0) | x.is_inf()) & ~y.is_finite(), x, odd * y.cos() * factor)
    return Complex(re, where(y.eq(0), y, even * y.sin() * factor))


def cosh(z: Complex) -> Complex:
    x, y = z
    odd, even, factor = factored_sinh_cosh(x)
    re = where(x.is_inf() & ~y.is_finite(), math.inf, even * y.cos() * factor)
    im = where(y.eq(0), y * x.like(1).copysign(x), odd * y.sin() * factor)
    return Complex(re, where(x.eq(0) & ~y.is_finite(), 0, im))


@in_f64
def tanh(z: Complex) -> Complex:
    """Kahan's formula, from "Branch Cuts for Complex Elementary Functions"."""
    x, y = z
    tangent = y.tan()
    secant_squared = 1 + tangent * tangent
    odd, even, _ = factored_sinh_cosh(x)
    divisor = 1 + secant_squared * odd * odd
    near = Complex(secant_squared * even * odd / divisor, tangent / divisor)
    unit = x.like(1).copysign(x)
    far = (where(y.is_finite(), unit, math.nan), 4 * tangent / secant_squared * (-2 * abs(x)).exp())
    re, im = choose(x.is_inf() & ~y.is_finite(), (unit, 0), choose(abs(x) > 22, far, near))
    return Complex(where(x.eq(0), x, re), where(y.eq(0), y, im))


def sin(z: Complex) -> Complex:
    return sinh(z.swapped()).swapped()


def cos(z: Complex) -> Complex:
    return cosh(Complex(-z.im, z.re))


def tan(z: Complex) -> Complex:
    return tanh(z.swapped()).swapped()
