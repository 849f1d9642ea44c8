"""The Hermitian eigenproblem: reflections to a tridiagonal matrix, then the implicit QL method.

The signs of eigenvectors follow from every rotation on the way. So the directions, shifts and tests
of convergence are those that LAPACK takes on a matrix too small to divide and conquer.
"""

import math
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.native import Var, select
from hloom.lowering.kernels.linear_algebra import householder
from hloom.lowering.kernels.linear_algebra.matrices import (
    Matrix,
    Reals,
    bring_up_greatest,
    swap_rows,
)
from hloom.lowering.kernels.linear_algebra.numbers import fma, in_lanes, limits, root, scales
from hloom.lowering.kernels.statements import Variable, backwards, loop, when

# After this many sweeps for each eigenvalue, LAPACK reports a failure.
_MAX_SWEEPS = 30
# Eigenvalues are at most `2 * order` times the largest element, and their squares must be finite.
_HEADROOM_BITS = 4


def eigh(
    z: Matrix, values: Matrix, status: Matrix, work: Matrix, is_lower: bool, is_classic: bool
) -> None:
    """Replace `z` by its eigenvectors. `work` has five columns more."""
    n, d = len(z), values.real
    a = work.viewed(lambda part: part.columns(0, n))
    taus, w, e, forward, backward = (work.column(n + j) for j in range(5))
    up = _copy_scaled(z if is_lower else z.reversed(), a)
    beside = replace(e.real, shape=(n - 1, 1))
    diagonals = (d, beside) if is_lower else (d.upside_down(), beside.upside_down())
    householder.tridiagonalize(a, *diagonals, taus, w)
    householder.set_identity(z)
    vectors = z.real.transposed()
    _Iteration(d, e.real, vectors, status.real, is_classic).run(forward.real, backward.real)
    with loop(0, n - 1) as k:
        bring_up_greatest([d, vectors], k, lambda i: -d[i])
    with loop(0, n) as i:
        d[i] = d[i] * up
    with backwards(0, n - 1) as k:
        householder.reflect(a.column(k), k + 1, taus[k], z if is_lower else z.upside_down(), 0)


def _copy_scaled(source: Matrix, a: Matrix) -> Var:
    """Copy the lower triangle, as large as is safe, and return the factor that undoes that."""
    n, largest = len(a), Variable(abs(source.real[0, 0]))
    with loop(0, n) as j:
        source[j, j] = source.real[j, j]
        with loop(j, n) as i:
            for part in source[i, j].parts:
                largest.set(abs(part).max(largest.get()))
    norm = largest.get()
    down, up = scales(norm, limits(norm).maxexp // 2 - n.bit_length() - _HEADROOM_BITS)
    # One infinity makes every eigenvalue NaN.
    is_infinite = norm.eq(math.inf) & (n > 1)
    down, up = select(is_infinite, 0, down), select(is_infinite, norm, up)
    with loop(0, n) as j, loop(j, n) as i:
        a[i, j] = source[i, j] * down
    return up


class _Iteration:
    """Diagonalises the matrix with `d` on its diagonal and `e` beside it, and turns `vectors`.

    Every lane works on the same eigenvalue at a time. One that has found it waits for the others.
    """

    def __init__(self, d: Reals, e: Reals, vectors: Reals, status: Reals, is_classic: bool) -> None:
        self._d, self._e, self._vectors, self._status = d, e, vectors, status
        self._n, self._is_classic = len(d), is_classic
        self._sweeps = Variable(in_lanes(0, d[0]))

    def run(self, forward: Reals, backward: Reals) -> None:
        """Blocks that converge from their ends are mirrored, in a second round if others do not."""
        e, n = self._e, self._n
        has_forward, has_backward = self._split(forward, backward)
        with loop(0, 2) as round_:
            is_first = native.splat(round_.eq(0), has_forward.lanes)
            is_mirrored = has_backward & (is_first ^ has_forward)
            is_plain = has_forward & is_first
            with when(is_mirrored | is_plain):
                with loop(0, n - 1) as i:
                    e[i] = select(is_mirrored, backward[n - 2 - i], select(is_plain, forward[i], 0))
                self._mirror(is_mirrored)
                with loop(0, n - 1) as top:
                    self._converge(top, is_mirrored)
                    self._status.set(0, self._status[0] + 1, e[top].ne(0))
                self._mirror(is_mirrored)

    def _split(self, forward: Reals, backward: Reals) -> tuple[Var, Var]:
        """Deal out `e` by block, so that each starts from its smaller end. Which have any?"""
        d, e, n = self._d, self._e, self._n
        first, last = Variable(abs(d[0])), Variable(abs(d[n - 1]))
        with loop(0, n - 1) as i:
            is_cut = self._is_negligible(i)
            e.set(i, 0, is_cut)
            forward[i] = first.get()
            first.set(abs(d[i + 1]), is_cut)
        has_forward, has_backward = (Variable(first.get() < 0) for _ in range(2))
        with backwards(0, n - 1) as i:
            last.set(abs(d[i]), e[i].eq(0))
            is_backward = last.get() < forward[i]
            forward[i], backward[i] = select(is_backward, 0, e[i]), select(is_backward, e[i], 0)
            has_forward.set(has_forward.get() | forward[i].ne(0))
            has_backward.set(has_backward.get() | backward[i].ne(0))
        return has_forward.get(), has_backward.get()

    def _is_negligible(self, i: Var) -> Var:
        x, info = self._e[i], limits(self._e[i])
        squared, tiny = float(info.eps / 2) ** 2, float(info.tiny)
        bound = abs(self._d[i]) * squared * abs(self._d[i + 1]) + tiny
        return x.eq(0) | (x * x <= bound)

    def _mirror(self, mask: Var) -> None:
        with when(mask), loop(0, self._n // 2) as i:
            swap_rows([self._d, self._vectors], i, self._n - 1 - i, mask)

    def _converge(self, top: Var, is_mirrored: Var) -> None:
        d, e, n = self._d, self._e, self._n
        # The last row of the block that starts at `top`, and its element of the diagonal.
        bottom, corner = Variable(in_lanes(0, is_mirrored)), Variable(d[top])

        def is_sweeping() -> Var:
            is_long = bottom.get() > in_lanes(top + 1, is_mirrored)
            return is_long & (self._sweeps.get() < _MAX_SWEEPS * n)

        def goes_on() -> Var:
            last = in_lanes(n - 1, is_mirrored)
            bottom.set(last)
            corner.set(d[n - 1])
            with loop(top, n - 1) as i:
                ends = bottom.get().eq(last) & self._is_negligible(i)
                e.set(i, 0, ends)
                bottom.set(in_lanes(i, ends), ends)
                corner.set(d[i], ends)
            return is_sweeping().any()

        native.while_(goes_on, lambda: self._sweep(top, bottom.get(), corner.get(), is_sweeping()))
        is_pair = bottom.get().eq(in_lanes(top + 1, is_mirrored))
        with when(is_pair):
            self._solve_pair(top, is_pair, is_mirrored)

    def _sweep(self, top: Var, bottom: Var, corner: Var, mask: Var) -> None:
        """One step with Wilkinson's shift, which chases a bulge from `bottom` up to `top`."""
        d, e = self._d, self._e
        self._sweeps.set(self._sweeps.get() + 1, mask)
        ratio = (d[top + 1] - d[top]) / (2 * e[top])
        one = ratio.like(1)
        lead = Variable(corner - d[top] + e[top] / (ratio + _hypot(ratio, one).copysign(ratio)))
        cosine, sine, change = Variable(one), Variable(one), Variable(one.like(0))
        with backwards(top, self._n - 1) as i:
            is_inside = mask & (in_lanes(i, mask) < bottom)
            with when(is_inside):
                kept = cosine.get() * e[i]
                c, s, length = _rotation(lead.get(), sine.get() * e[i], self._is_classic)
                e.set(i + 1, length, mask & (in_lanes(i + 1, mask) < bottom))
                lower = d[i + 1] - change.get()
                spread = fma(d[i] - lower, s, 2 * c * kept)
                d.set(i + 1, fma(s, spread, lower), is_inside)
                news = (c, s, s * spread, fma(c, spread, -kept))
                for variable, new in zip((cosine, sine, change, lead), news, strict=True):
                    variable.set(new, is_inside)
                self._rotate(i, c, -s, is_inside)
        d.set(top, d[top] - change.get(), mask)
        e.set(top, lead.get(), mask)

    def _solve_pair(self, top: Var, mask: Var, is_mirrored: Var) -> None:
        """A block of two, in closed form. The first row, unmirrored, gets the larger value."""
        d, b = self._d, self._e[top]
        a, c = select(is_mirrored, d[top + 1], d[top]), select(is_mirrored, d[top], d[top + 1])
        trace, gap, twice = a + c, a - c, b + b
        spread, is_ahead = _hypot(gap, twice), abs(a) > abs(c)
        larger = 0.5 * (trace + select(trace < 0, -spread, spread))
        smaller = select(is_ahead, a, c) / larger * select(is_ahead, c, a) - b / larger * b
        leg = gap + select(gap < 0, -spread, spread)
        length = _hypot(twice, leg).copysign(select(abs(leg) > abs(twice), leg, -twice))
        x, y, is_across = -twice / length, leg / length, (trace < 0) ^ (gap < 0)
        cosine, sine = select(is_across, x, -y), select(is_across, y, x)
        d.set(top, select(is_mirrored, smaller, larger), mask)
        d.set(top + 1, select(is_mirrored, larger, smaller), mask)
        self._e.set(top, 0, mask)
        self._rotate(top, cosine, select(is_mirrored, -sine, sine), mask)

    def _rotate(self, i: Var, cosine: Var, sine: Var, mask: Var) -> None:
        z = self._vectors
        with loop(0, self._n) as j:
            x, y = z[i, j], z[i + 1, j]
            z[i, j] = select(mask, fma(sine, y, cosine * x), x)
            z[i + 1, j] = select(mask, fma(-sine, x, cosine * y), y)


def _scaled(x: Var, y: Var) -> tuple[Var, Var, Var, Var]:
    """Both, scaled so that their squares are in range; their length; and the factor to undo it."""
    down, up = scales(abs(x).max(abs(y)))
    x, y = x * down, y * down
    return x, y, root(fma(x, x, y * y)), up


def _hypot(x: Var, y: Var) -> Var:
    *_, length, up = _scaled(x, y)
    return length * up


def _rotation(x: Var, y: Var, is_classic: bool) -> tuple[Var, Var, Var]:
    """The cosine and the sine that turn (x, y) into (r, 0), and that r.

    The cosine is never negative. By the classic rule it may be, if that keeps r positive and `x` is
    the smaller.
    """
    x, y, length, up = _scaled(x, y)
    is_negative = (x < 0) & (abs(x) > abs(y)) if is_classic else x < 0
    length, is_null = select(is_negative, -length, length), length.eq(0)
    return select(is_null, 1, x / length), select(is_null, 0, y / length), length * up
