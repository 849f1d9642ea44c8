"""Gaussian elimination with partial pivoting, of full and of tridiagonal matrices."""

from hloom.dialect import native
from hloom.lowering.kernels.linear_algebra.matrices import Matrix, bring_up_greatest, note_failure
from hloom.lowering.kernels.linear_algebra.numbers import limits, where
from hloom.lowering.kernels.statements import backwards, loop, when


def lu(a: Matrix, pivots: Matrix, status: Matrix) -> None:
    """A zero pivot is noted, and the factorisation goes on."""
    m, n = a.shape
    with loop(0, min(m, n)) as k:
        column = a.column(k)
        pivots[k] = bring_up_greatest(a.parts, k, lambda i: column[i].magnitude()) + 1
        pivot = column[k]
        is_zero, one, info = pivot.is_zero(), pivot.like(1), limits(pivot.real)
        note_failure(status, is_zero, k)
        # The reciprocal of a subnormal number may overflow.
        boost = native.select(pivot.magnitude() < 2 * info.tiny, 4 / info.eps, one.real)
        inverse = one / where(is_zero, one, pivot * boost)
        with loop(k + 1, m) as i:
            column[i] = column[i] * boost * inverse
        with loop(k + 1, n) as j:
            later = a.column(j)
            weight = later[k]
            with loop(k + 1, m) as i:
                later[i] = later[i].minus(column[i], weight)


def tridiagonal_solve(
    below: Matrix, diagonal: Matrix, above: Matrix, b: Matrix, status: Matrix
) -> None:
    """Each diagonal is indexed by its row. Swaps fill a second one above, kept in `below`."""
    n, columns = b.shape
    with loop(0, n - 1) as i:
        upper, lower = (diagonal[i], above[i]), (below[i + 1], diagonal[i + 1])
        stays = upper[0].magnitude() >= lower[0].magnitude()
        pivot, beside = (where(stays, x, y) for x, y in zip(upper, lower, strict=True))
        left, right = (where(stays, y, x) for x, y in zip(upper, lower, strict=True))
        note_failure(status, pivot.is_zero(), i)
        factor = left / pivot
        diagonal[i], above[i], diagonal[i + 1] = pivot, beside, right.minus(factor, beside)
        with when(i < n - 2):
            far = above[i + 1]
            below[i + 1] = where(stays, far.like(0), far)
            above[i + 1] = where(stays, far, -factor * far)
        with loop(0, columns) as j:
            x, y = b[i, j], b[i + 1, j]
            b[i, j] = kept = where(stays, x, y)
            b[i + 1, j] = where(stays, y, x).minus(factor, kept)
    note_failure(status, diagonal[n - 1].is_zero(), n - 1)
    with loop(0, columns) as j:
        z = b.column(j)
        z[n - 1] = z[n - 1] / diagonal[n - 1]
        if n > 1:
            z[n - 2] = z[n - 2].minus(above[n - 2], z[n - 1]) / diagonal[n - 2]
        with backwards(0, n - 2) as i:
            z[i] = z[i].minus(below[i + 1], z[i + 2]).minus(above[i], z[i + 1]) / diagonal[i]
