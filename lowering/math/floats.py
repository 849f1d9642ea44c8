"""The layout of f32 and f64, and the steps that several functions share."""

from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect.native import Number, Var, f32, f64, fma, if_


def mantissa_bits(x: Var) -> int:
    return 23 if x.bits == 32 else 52


def exponent_bias(x: Var) -> int:
    return 127 if x.bits == 32 else 1023


def smallest_normal(x: Var) -> float:
    return 2.0 ** (1 - exponent_bias(x))


def bits_of(number: float, like: Var) -> int:
    """The bits of `number` in the float type of `like`."""
    return int(np.array(number, f"f{like.bits // 8}").view(f"i{like.bits // 8}"))


def from_bits(bits: Var) -> Var:
    return bits.bitcast(f32() if bits.bits == 32 else f64())


def shifter(x: Var) -> float:
    """Adding this rounds a small float to an integer, and leaves that in the low bits."""
    return 1.5 * 2.0 ** mantissa_bits(x)


def clamp(x: Var, low: float, high: float) -> Var:
    """`x` within the bounds. NaN stays NaN."""
    return x.like(high).min(x.like(low).max(x))


def horner(x: Var, coefficients: Sequence[Number]) -> Var:
    """The polynomial with these coefficients, lowest degree first."""
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = fma(result, x, coefficient)
    return result


def amend(rare: Var, usual: Sequence[Var], general: Callable[[], Sequence[Var]]) -> list[Var]:
    """`usual`, or `general()` when any lane is `rare`.

    `general` must give the bits of `usual` in the other lanes, so that no lane's result depends on
    its neighbours.
    """
    return if_(rare.any(), general, lambda: usual, [x.type for x in usual])
