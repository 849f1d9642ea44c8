"""Small Fourier transforms in registers, on vectors that hold one point of many signals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hloom.dialect.native import Number, Var, multiply_add
from hloom.lowering.schedule.fft import radices
from hloom.transforms.fourier import roots


class Point(NamedTuple):
    re: Var
    im: Var

    def plus(self, other: "Point") -> "Point":
        return Point(self.re + other.re, self.im + other.im)

    def minus(self, other: "Point") -> "Point":
        return Point(self.re - other.re, self.im - other.im)

    def swapped(self) -> "Point":
        """A forward transform between two swaps is an inverse one, less its division."""
        return Point(self.im, self.re)


def product(z: Point, re: Number, im: Number) -> Point:
    return Point(multiply_add(z.re, re, -(z.im * im)), multiply_add(z.im, re, z.re * im))


def transform(x: Sequence[Point]) -> list[Point]:
    size = len(x)
    if (pair := radices.split(size)) is None:
        return [x[0].plus(x[1]), x[0].minus(x[1])] if size == 2 else _of_odd_prime(x)
    a, b = pair
    if math.gcd(a, b) == 1:
        # Good and Thomas: by its remainders, each index is a place in a matrix.
        columns = [transform([x[(i * b + j * a) % size] for i in range(a)]) for j in range(b)]
        rows = list(map(transform, zip(*columns, strict=True)))
        return [rows[k % a][k % b] for k in range(size)]
    columns = [
        [_turned(z, j * k, size) for k, z in enumerate(transform(x[j::b]))] for j in range(b)
    ]
    rows = list(map(transform, zip(*columns, strict=True)))
    return [rows[k % a][k // a] for k in range(size)]


def _turned(z: Point, power: int, order: int) -> Point:
    if 4 * power % order:
        root = roots(np.array(power), order)
        return product(z, float(root.real), float(root.imag))
    for _ in range(4 * power // order):
        z = Point(z.im, -z.re)
    return z


def _of_odd_prime(x: Sequence[Point]) -> list[Point]:
    """Frequencies `k` and `-k` share their sums of cosines and of sines."""
    size, half = len(x), range(1, len(x) // 2 + 1)
    table = roots(np.arange(size), size)
    cosines, sines = ([x[0].re.like(float(n)) for n in ns] for ns in (table.real, table.imag))
    sums, differences = [x[j].plus(x[-j]) for j in half], [x[j].minus(x[-j]) for j in half]

    def added(total: Point, points: Sequence[Point], weights: Sequence[Var]) -> Point:
        for z, weight in zip(points, weights, strict=True):
            total = Point(*map(multiply_add, z, [weight] * 2, total))
        return total

    y = [x[0]] * size
    for k in half:
        even = added(x[0], sums, [cosines[j * k % size] for j in half])
        first, *rest = (sines[j * k % size] for j in half)
        odd = added(Point(*(part * first for part in differences[0])), differences[1:], rest)
        y[0] = y[0].plus(sums[k - 1])
        y[k] = Point(even.re - odd.im, even.im + odd.re)
        y[-k] = Point(even.re + odd.im, even.im - odd.re)
    return y
