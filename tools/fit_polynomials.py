"""Fit the polynomials of lowering/math, and write them to lowering/math/coefficients.py.

Each is a weighted minimax fit by the Remez exchange. Coefficients are rounded to the float type
one at a time, lowest degree first, and the rest are fitted again to make up for each rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp

mp.mp.prec = 200
GRID_POINTS = 400
PRECISION = {32: 24, 64: 53}


@dataclass(frozen=True)
class Fit:
    """`function` on `interval`, with the error multiplied by `weight`, in `terms[bits]` terms."""

    name: str
    meaning: str
    function: Callable
    weight: Callable
    interval: tuple
    terms: dict[int, int]


def odd_series(name, meaning, function, limit, terms):
    """P such that `function(r) = r + r^3 P(r^2)` for `|r| <= limit`, to a relative error."""
    return Fit(
        name,
        meaning,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        (0, limit**2),
        terms,
    )


def erf_tail(bits, limit, terms):
    """The eighth root of erfc, which unlike erfc itself is close to a polynomial of low degree."""
    # The floor on the weight keeps erfc(limit) so small that erf rounds to 1 there.
    floor = 64 * 2.0 ** -PRECISION[bits]
    return Fit(
        f"ERF_FAR_{bits}",
        f"erf(x) = 1 - P(x - 1)^8, from 1 to {limit}",
        lambda t: mp.root(mp.erfc(t + 1), 8),
        lambda t: 8 * mp.erfc(t + 1) ** 0.875 + floor * 8,
        (0, limit - 1),
        {bits: terms},
    )


HALF_LN2 = mp.log(2) / 2 * 1.0001
LOG_LIMIT = 2 * (3 - mp.sqrt(8)) * 1.0001

FITS = [
    Fit(
        "EXP",
        "exp(r) = 1 + r P(r)",
        lambda r: mp.expm1(r) / r,
        lambda r: abs(r) / mp.exp(r),
        (-HALF_LN2, HALF_LN2),
        {32: 5, 64: 11},
    ),
    odd_series("TANH", "tanh(r) = r + r^3 P(r^2)", mp.tanh, HALF_LN2 / 2, {32: 2, 64: 6}),
    odd_series(
        "LOG",
        "2 atanh(s / 2) = s + s^3 P(s^2)",
        lambda s: 2 * mp.atanh(s / 2),
        LOG_LIMIT,
        {32: 3, 64: 7},
    ),
    Fit(
        "EXPM1",
        "exp(r) = 1 + r + r^2 P(r)",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r / mp.expm1(r),
        (-HALF_LN2, HALF_LN2),
        {32: 6, 64: 11},
    ),
    Fit(
        "POW_LOG",
        "2 atanh(s / 2) = s + s^3 / 12 + s^5 P(s^2)",
        lambda z: (2 * mp.atanh(mp.sqrt(z) / 2) / mp.sqrt(z) - 1 - z / 12) / z**2,
        lambda z: z**2,
        (0, LOG_LIMIT**2),
        {64: 7},
    ),
    odd_series(
        "SINGLE_POW_LOG",
        "2 atanh(s / 2) = s + s^3 P(s^2), enough for an f32 power",
        lambda s: 2 * mp.atanh(s / 2),
        LOG_LIMIT,
        {64: 4},
    ),
    Fit(
        "SINGLE_POW_EXP",
        "exp(r) = 1 + r P(r), enough for an f32 power",
        lambda r: mp.expm1(r) / r,
        lambda r: abs(r) / mp.exp(r),
        (-HALF_LN2, HALF_LN2),
        {64: 6},
    ),
    # The margins are for the rounding of x / pi, which picks the period.
    odd_series("SIN", "sin(r) = r + r^3 P(r^2)", mp.sin, mp.pi / 2 * 1.02, {32: 4, 64: 8}),
    odd_series("TAN", "tan(r) = r + r^3 P(r^2)", mp.tan, mp.pi / 4 * 1.02, {32: 7, 64: 15}),
    odd_series("ATAN", "atan(r) = r + r^3 P(r^2)", mp.atan, 1, {32: 8, 64: 20}),
    Fit(
        "CBRT",
        "cbrt(m) = P(m), as a first guess",
        mp.cbrt,
        lambda m: 1 / mp.cbrt(m),
        (mp.sqrt(0.5), mp.sqrt(2)),
        {32: 3, 64: 3},
    ),
    Fit(
        "ERF_NEAR",
        "erf(x) = x + x P(x^2), below 1",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0, 1),
        {32: 6, 64: 12},
    ),
    erf_tail(32, limit=4, terms=7),
    erf_tail(64, limit=6, terms=19),
]


def alternating_peaks(errors, count):
    """The positions of `count` extremes of `errors` whose signs alternate."""
    peaks = [0]
    for i, error in enumerate(errors):
        if (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(xs, ys, weights, terms):
    """The polynomial with the least greatest weighted error at the points."""
    peaks = [int((i + 0.6) * len(xs) / (terms + 1.1)) for i in range(terms + 1)]
    attempts = []
    for _ in range(12):
        rows = [
            [xs[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]]
            for row, i in enumerate(peaks)
        ]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), [ys[i] for i in peaks])
        errors = [
            (mp.polyval(coefficients[::-1], x) - y) * weight
            for x, y, weight in zip(xs, ys, weights, strict=True)
        ]
        worst = max(map(abs, errors))
        attempts.append((worst, coefficients))
        peaks = alternating_peaks(errors, terms + 1)
        if worst < 1.001 * abs(level) or len(peaks) <= terms:
            break
    # The exchange can cycle on an interval around zero, where the weight vanishes.
    return min(attempts)[1]


def solve(fit, bits):
    """The rounded coefficients, lowest degree first, and their greatest weighted error."""
    low, high = fit.interval
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    xs = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    ys, weights = [fit.function(x) for x in xs], [fit.weight(x) for x in xs]
    coefficients = []
    for terms in range(fit.terms[bits], 0, -1):
        lowest = remez(xs, ys, weights, terms)[0]
        with mp.workprec(PRECISION[bits]):
            lowest = +lowest
        coefficients.append(float(lowest))
        ys = [(y - lowest) / x for x, y in zip(xs, ys, strict=True)]
        weights = [weight * abs(x) for x, weight in zip(xs, weights, strict=True)]
    return coefficients, max(abs(y * weight) for y, weight in zip(ys, weights, strict=True))


def main():
    lines = [
        '"""Polynomials by float width, lowest degree first, from tools/fit_polynomials.py."""'
    ]
    for fit in FITS:
        lines += ["", f"# {fit.meaning}", f"{fit.name} = {{"]
        for bits in fit.terms:
            coefficients, error = solve(fit, bits)
            print(f"{fit.name} f{bits}: {float(error * 2 ** PRECISION[bits]):.3f} roundings")
            lines += [f"    {bits}: (  # error {float(error):.1e}"]
            lines += [f"        {coefficient!r}," for coefficient in coefficients]
            lines += ["    ),"]
        lines += ["}"]
    path = Path(__file__).parents[1] / "lowering/math/coefficients.py"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
