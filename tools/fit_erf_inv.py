"""Fit the polynomials of erf_inv, into transforms/normalize/erf_inv_coefficients.py."""

from pathlib import Path

import mpmath as mp

mp.mp.prec = 200
# By float width: the end of each piece, and its number of terms. The first piece starts at s = 1,
# and the last ends past the s of the greatest float below 1.
FITS = {32: [(4.125, 16)], 64: [(2.5, 27), (6.125, 30)]}

HEADER = '''\
"""erf_inv(x) = x s P(s - C), with s = sqrt(1 - log(1 - x^2)), from tools/fit_erf_inv.py."""

# By float width, for each piece: the s where it starts, C, and P, lowest degree first.
ERF_INV: dict[int, list[tuple[float, float, tuple[float, ...]]]] = {'''


def fit(start, end, terms):
    center = (start + end) / 2

    def scaled_erf_inv(offset):
        s = center + offset
        x = mp.sqrt(-mp.expm1(1 - s * s))
        return mp.erfinv(x) / (x * s)

    return center, mp.chebyfit(scaled_erf_inv, [start - center, end - center], terms)[::-1]


def main():
    lines = [HEADER]
    for bits, pieces in FITS.items():
        lines.append(f"    {bits}: [")
        start = 1
        for end, terms in pieces:
            center, coefficients = fit(start, end, terms)
            lines += [
                "        (",
                f"            {start},",
                f"            {center},",
                "            (",
            ]
            lines += [f"                {float(c)!r}," for c in coefficients]
            lines += ["            ),", "        ),"]
            start = end
        lines.append("    ],")
    path = Path(__file__).parents[1] / "transforms/normalize/erf_inv_coefficients.py"
    path.write_text("\n".join([*lines, "}", ""]))


if __name__ == "__main__":
    main()
