"""Powers and roots."""

import math

from hloom.dialect.native import Var, f32, f64, fma, select, while_
from hloom.lowering.math import coefficients
from hloom.lowering.math.exponential import LN2, LN2_LOW, exp_of_sum
from hloom.lowering.math.floats import clamp, exponent_bias, horner, nearest_integer, power_of_two
from hloom.lowering.math.logarithm import decompose

# ln 2 in 42 bits, so that its product with any exponent is exact, and the rest of it.
_LN2_SHORT = round(LN2 * 2**42) / 2**42
_LN2_REST = LN2 - _LN2_SHORT + LN2_LOW[64]
# What the nearest f64 to 1/12 falls short by.
_TWELFTH_LOW = 2.0**-56 / 3


def powf(x: Var, y: Var) -> Var:
    """`exp(y log |x|)` in extra precision, with the signs and special cases of IEEE 754."""
    exponent, mantissa = decompose(abs(x))
    result = (_single_power if x.bits == 32 else _double_power)(exponent, mantissa, y)
    half = y * 0.5
    whole = y.apply("math.floor").eq(y)
    result = select(whole & half.apply("math.floor").ne(half), result.copysign(x), result)
    result = select(~whole & (x < 0) & (x > -math.inf), math.nan, result)
    return select(y.eq(0) | x.eq(1) | (x.eq(-1) & abs(y).eq(math.inf)), 1, result)


def ipowi(x: Var, y: Var) -> Var:
    """Square and multiply, until every lane has used up its exponent."""

    def step(rest: Var, square: Var, product: Var) -> list[Var]:
        return [rest.shrui(1), square * square, select((rest & 1).eq(0), product, product * square)]

    return while_(lambda rest, *_: rest.ne(0).any(), step, [y, x, x.like(1)])[2]


def rsqrt(x: Var) -> Var:
    return 1 / x.apply("math.sqrt")


def cbrt(x: Var) -> Var:
    """`2^n cbrt(a)`, where `|x| = 2^(3n) a`, by Halley's iteration from a guess good to 10 bits."""
    exponent, mantissa = decompose(abs(x))
    shifted, n = nearest_integer(exponent, 1 / 3, exponent_bias(x))
    rest = fma(n, -3, exponent)
    a = mantissa * _power_of_unit(2, rest)
    root = horner(mantissa, coefficients.CBRT[x.bits]) * _power_of_unit(math.cbrt(2), rest)
    for _ in range(x.bits // 32):
        square = root * root
        root = fma(root, fma(-square, root, a) / fma(square, root + root, a), root)
    return select(abs(exponent) < math.inf, (root * power_of_two(shifted)).copysign(x), x)


def _power_of_unit(base: float, k: Var) -> Var:
    """`base^k` for `k` of -1, 0 or 1: the parabola through those three points."""
    return horner(k, (1, (base - 1 / base) / 2, (base + 1 / base) / 2 - 1))


def _single_power(exponent: Var, mantissa: Var, y: Var) -> Var:
    exponent, mantissa, y = (v.cast("arith.extf", f64()) for v in (exponent, mantissa, y))
    s = (mantissa - 1) / fma(mantissa, 0.5, 0.5)
    log = fma(s, horner(s * s, (1, *coefficients.SINGLE_POW_LOG[64])), exponent * LN2)
    product = clamp(y * log, -110, 110)
    shifted, n = nearest_integer(product, 1 / LN2, exponent_bias(y))
    result = horner(fma(n, -LN2, product), (1, *coefficients.SINGLE_POW_EXP[64]))
    return (result * power_of_two(shifted)).cast("arith.truncf", f32())


def _double_power(exponent: Var, mantissa: Var, y: Var) -> Var:
    log, log_low = _extended_log(exponent, mantissa)
    product, product_low = _exact_product(y, select(abs(exponent) < math.inf, log, exponent))
    return exp_of_sum(product, fma(y, log_low, product_low))


def _extended_log(exponent: Var, mantissa: Var) -> tuple[Var, Var]:
    """The logarithm as a sum of two f64, good to 64 bits, since `y` can magnify its error 2^10."""
    f = mantissa - 1
    reciprocal = 1 / fma(mantissa, 0.5, 0.5)
    s = f * reciprocal
    s_low = fma(s, f * -0.5, f - s) * reciprocal
    z, z_low = _exact_product(s, s)
    cube, cube_low = _exact_product(z, s)
    term, low = _exact_product(cube, s.like(1 / 12))
    low = fma(fma(z_low, s, cube_low), 1 / 12, low)
    low = fma(s_low, horner(z, (1, 1 / 4, 1 / 16)), low)
    low = fma(cube, horner(z, (_TWELFTH_LOW, *coefficients.POW_LOG[64])), low)
    series, series_low = _exact_sum(s, term)
    log, log_low = _exact_sum(exponent * _LN2_SHORT, series)
    return _exact_sum(log, fma(exponent, _LN2_REST, low + series_low + log_low))


def _exact_product(a: Var, b: Var) -> tuple[Var, Var]:
    product = a * b
    return product, fma(a, b, -product)


def _exact_sum(larger: Var, smaller: Var) -> tuple[Var, Var]:
    total = larger + smaller
    return total, (larger - total) + smaller
