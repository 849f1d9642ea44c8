"""Patterns with no operands: wildcards, variables and constants."""

import math
from collections.abc import Sequence
from typing import Any

from hloom.dialect import dtypes, folding
from hloom.dialect.bindings import Value
from hloom.dialect.patterns.core import Capture, Match, Pattern, Wildcard

ANY: Pattern = Wildcard()


class Constant(Capture):
    roots = folding.CONSTANT_PRODUCERS


def var(name: str) -> Pattern:
    """Any value, captured as `name`. Every use of one name must be the same value."""
    return Capture(name, lambda value: value)


def scalar(name: str) -> Pattern:
    """Any splat constant. Its element is captured as a NumPy scalar of the value's own type."""
    return Constant(name, folding.splat_element)


def array(name: str) -> Pattern:
    """Any constant. Its elements are captured as an array of the value's own shape and type."""
    return Constant(name, folding.elements)


def splat(*numbers: complex) -> Pattern:
    """A constant whose every element is exactly one and the same of `numbers`.

    Floats compare by sign too: 0 and 0.0 are +0, -0.0 is -0, and either is an integer's zero.
    NaN matches NaN. A number is never rounded or wrapped to fit the value's type.
    """
    if not numbers:
        raise TypeError("splat() needs a number. To match any splat, use scalar(name).")
    return Splat(numbers)


class Splat(Pattern):
    roots = folding.CONSTANT_PRODUCERS

    def __init__(self, numbers: Sequence[complex]) -> None:
        self.numbers = numbers

    def extend(self, value: Value, match: Match) -> list[Match]:
        element = folding.splat_element(value)
        fits = element is not None and any(_is_number(element, number) for number in self.numbers)
        return [match] if fits else []


def _is_number(element: Any, number: complex) -> bool:
    dtype = dtypes.from_numpy(element.dtype)
    if dtype.is_integer or dtype.is_bool:
        return int(element) == number
    held = complex(element) if dtype.is_complex else float(element)
    return _is_same_float(held.real, number.real) and _is_same_float(held.imag, number.imag)


def _is_same_float(first: float, second: float) -> bool:
    if math.isnan(first):
        return math.isnan(second)
    return first == second and math.copysign(1, first) == math.copysign(1, second)


ZERO = splat(0.0, -0.0)
ONE = splat(1)
