"""Into which passes of butterflies a Fourier transform is cut."""

import math
from functools import cache

# The code of a prime's butterfly grows with its square.
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23)
# With a stride of a power of two, the points of a butterfly all fall in one set of the cache. The
# last pass has neighbouring points, so only the registers limit it.
_MAX_STRIDED_RADIX = 10
# What a pass adds to the arithmetic of a point: loads, stores and their misses.
_PASS_INSTRUCTIONS = 4
_PRODUCT_INSTRUCTIONS = 4


def of_transform(points: int, lags: int, registers: int) -> tuple[int, ...]:
    """Factors of `points`, or if one is a large prime, those of a length of at least `lags`.

    That is the length of the circular convolution by which Bluestein computes the transform.
    """
    if (direct := _cheapest(points, registers)) is not None:
        return direct
    lengths = (odd << ((lags - 1) // odd).bit_length() for odd in range(1, 64, 2))
    options = (_cheapest(length, registers) for length in lengths)
    return min((x for x in options if x and max(x) <= 16), key=instructions)


def instructions(radices: tuple[int, ...]) -> float:
    """About how many vector instructions the passes take."""
    twiddles = sum(_PRODUCT_INSTRUCTIONS * (1 - 1 / radix) for radix in radices[:-1])
    each = sum(_butterfly(radix) / radix + _PASS_INSTRUCTIONS for radix in radices)
    return math.prod(radices) * (each + twiddles)


@cache
def _cheapest(points: int, registers: int) -> tuple[int, ...] | None:
    if points == 1:
        return ()
    if points <= registers // 2 or points in _PRIMES:
        return (points,)
    composites = range(4, min(_MAX_STRIDED_RADIX, registers // 2) + 1)
    firsts = sorted({radix for radix in (*composites, *_PRIMES) if points % radix == 0})[::-1]
    rests = ((radix, _cheapest(points // radix, registers)) for radix in firsts)
    options = [(radix, *rest) for radix, rest in rests if rest is not None]
    return min(options, key=lambda x: round(instructions(x)), default=None)


def split(radix: int) -> tuple[int, int] | None:
    """The two butterflies that make up a composite one. Coprime ones need no twiddle factors."""
    pairs = [(n, radix // n) for n in range(2, math.isqrt(radix) + 1) if radix % n == 0]
    return max(pairs, key=lambda pair: (math.gcd(*pair) == 1, pair[0]), default=None)


def _butterfly(radix: int) -> int:
    if (pair := split(radix)) is None:
        return 4 if radix == 2 else (radix - 1) * (radix + 3)
    a, b = pair
    turns = (j * k for j in range(a) for k in range(b) if math.gcd(a, b) > 1)
    products = sum(4 * turn % radix != 0 for turn in turns)
    return b * _butterfly(a) + a * _butterfly(b) + _PRODUCT_INSTRUCTIONS * products
