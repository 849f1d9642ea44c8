"""Fit the polynomials of erfc, and write them to transforms/normalize/erfc_coefficients.py."""

from pathlib import Path

import mpmath as mp

mp.mp.prec = 120
# By float width: the shift K, where erfc has rounded to zero, and the number of terms.
FITS = {32: (2, 10.1, 11), 64: (4, 27.3, 23)}


def fit(shift, limit, terms):
    def scaled_erfc(v):
        t = shift * (1 + v) / (1 - v)
        return mp.erfc(t) * mp.exp(t * t) * (t + shift)

    return mp.chebyfit(scaled_erfc, [-1, (limit - shift) / (limit + shift)], terms)[::-1]


def main():
    lines = [
        '"""erfc(t) = exp(-t^2) P((t - K) / (t + K)) / (t + K), from tools/fit_erfc.py."""',
        "",
        "# By float width: K, the t where erfc has rounded to zero, and P, lowest degree first.",
        "ERFC: dict[int, tuple[int, float, tuple[float, ...]]] = {",
    ]
    for bits, (shift, limit, terms) in FITS.items():
        lines += [f"    {bits}: (", f"        {shift},", f"        {limit},", "        ("]
        lines += [f"            {float(c)!r}," for c in fit(shift, limit, terms)]
        lines += ["        ),", "    ),"]
    path = Path(__file__).parents[1] / "transforms/normalize/erfc_coefficients.py"
    path.write_text("\n".join([*lines, "}", ""]))


if __name__ == "__main__":
    main()
