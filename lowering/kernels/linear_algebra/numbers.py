"""Real and complex numbers with the same operators, a lane for each matrix or column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.lowering.kernels.statements import Position, Variable


def limits(x: Var) -> Any:
    return np.finfo(f"f{x.bits // 8}")


def root(x: Var) -> Var:
    return x.apply("math.sqrt")


def fma(a: Var, b: Var, c: Var) -> Var:
    return native.multiply_add(*_alike(a, b, c))


def in_lanes(position: Position, like: Var) -> Var:
    """As one of LAPACK's integers, in as many lanes as `like` has."""
    if isinstance(position, int):
        return native.const(position, native.vector_of(native.int_type(32), like.lanes))
    return native.splat(position.resize(32), like.lanes)


def scales(largest: Var, exponent: int = 0) -> tuple[Var, Var]:
    """The power of two that brings `largest` nearest to `2 ** exponent`, and its inverse."""
    digits, bias = limits(largest).nmant, limits(largest).maxexp - 1
    biased = ((largest.to_bits() >> digits) - exponent).max(1).min(2 * bias - 1)
    down, up = ((x << digits).bitcast(largest.element) for x in (2 * bias - biased, biased))
    return down, up


def _alike(*xs: Var) -> list[Var]:
    lanes = next((x.lanes for x in xs if x.lanes), None)
    return [native.splat(x, lanes) for x in xs]


@dataclass(frozen=True)
class Number:
    """One part if it is real, and two if it is complex. A scalar stands for every lane."""

    parts: tuple[Var, ...]

    @property
    def real(self) -> Var:
        return self.parts[0]

    def like(self, real: Var | float) -> "Number":
        return Number((self.real.like(real), *(x.like(0) for x in self.parts[1:])))

    def conjugate(self) -> "Number":
        return Number((self.real, *(-x for x in self.parts[1:])))

    def magnitude(self) -> Var:
        """The measure by which LAPACK chooses pivots."""
        return sum(map(abs, self.parts[1:]), abs(self.real))

    def is_zero(self) -> Var:
        return self.magnitude().eq(0)

    def __neg__(self) -> "Number":
        return Number(tuple(-x for x in self.parts))

    def __sub__(self, other: "Number") -> "Number":
        return self._each(other.parts, Var.__sub__)

    def __mul__(self, other: "Number | Var") -> "Number":
        if isinstance(other, Var):
            return self._each((other, other), Var.__mul__)
        return (self * other.real)._plus_imaginary(self, other)

    def __truediv__(self, other: "Number | Var") -> "Number":
        if isinstance(other, Var):
            return self._each((other, other), Var.__truediv__)
        if len(other.parts) == 1:
            return self / other.real
        # Smith's method squares neither part.
        re, im = other.parts
        is_steep = abs(im) > abs(re)
        larger, smaller = native.select(is_steep, im, re), native.select(is_steep, re, im)
        ratio = smaller / larger
        turn = Number((native.select(is_steep, ratio, 1), -native.select(is_steep, 1, ratio)))
        return self * turn / fma(smaller, ratio, larger)

    def plus(self, a: "Number", b: "Number") -> "Number":
        """This plus the product of the two."""
        return self._each(a.parts, lambda x, y: fma(y, b.real, x))._plus_imaginary(a, b)

    def minus(self, a: "Number", b: "Number") -> "Number":
        return self.plus(-a, b)

    def _plus_imaginary(self, a: "Number", b: "Number") -> "Number":
        if len(b.parts) == 1:
            return self
        return self._each((-a.parts[1], a.real), lambda x, y: fma(y, b.parts[1], x))

    def _each(self, others: tuple[Var, ...], op: Callable[[Var, Var], Var]) -> "Number":
        return Number(tuple(op(*_alike(x, y)) for x, y in zip(self.parts, others, strict=False)))


def where(mask: Var, on_true: Number, on_false: Number) -> Number:
    pairs = zip(on_true.parts, on_false.parts, strict=True)
    return Number(tuple(native.select(mask, *pair) for pair in pairs))


class Sum:
    """A sum of products that a loop adds to."""

    def __init__(self, first: Number) -> None:
        self._parts = [Variable(x) for x in first.parts]

    def get(self) -> Number:
        return Number(tuple(part.get() for part in self._parts))

    def add(self, a: Number, b: Number) -> None:
        for part, x in zip(self._parts, self.get().plus(a, b).parts, strict=True):
            part.set(x)
