"""Substitution and the Cholesky factorisation. Neither reads the other triangle's values."""

from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.lowering.kernels.linear_algebra.matrices import Matrix, Reals, note_failure
from hloom.lowering.kernels.linear_algebra.numbers import Sum, in_lanes, root, where
from hloom.lowering.kernels.statements import Position, loop, when


def solve(a: Matrix, b: Matrix, is_lower: bool, is_unit: bool, height: int) -> None:
    """Replace `b` by the solution of `a x = b`."""
    if not is_lower:
        a, b = a.reversed(), b.upside_down()
    with loop(0, b.shape[1]) as j:
        _substitute(a, b.column(j), len(a), is_unit, height)


def _substitute(a: Matrix, x: Matrix, count: Position, is_unit: bool, height: int) -> None:
    """Solve for the first `count` rows. Blocks of `height` rows share the loads of those above."""

    def finish(first: Position, end: Position) -> None:
        with loop(first, end) as i:
            _eliminate(a, x, i, 1, first, i)
            if not is_unit:
                x[i] = x[i] / a[i, i]

    if height == 1:
        finish(0, count)
        return
    # The block that is not whole comes first, since it has no rows above it.
    blocks = (count + (height - 1)) // height
    with loop(0, blocks) as block:
        end = (block + 1 - blocks) * height + count
        first = (end - height).max(0)
        with when(first > 0):
            _eliminate(a, x, first, height, 0, first)
        finish(first, end)


def _eliminate(
    a: Matrix, x: Matrix, row: Var, height: int, start: Position, stop: Position
) -> None:
    """From `height` rows of `x`, take what the rows from `start` to `stop` add to them."""
    block, rows = (m.transposed().viewed(lambda p: p.columns(row, height)) for m in (a, x))
    totals = [Sum(rows[0, i]) for i in range(height)]
    with loop(start, stop) as k:
        known = -x[k]
        for i, total in enumerate(totals):
            total.add(known, block[k, i])
    for i, total in enumerate(totals):
        rows[0, i] = total.get()


def cholesky(a: Matrix, status: Matrix) -> None:
    """Replace the lower triangle by its factor."""
    n = len(a)
    with loop(0, n) as k:
        column = a.column(k)
        column[k] = pivot = _root_of_pivot(column.real[k], k, status)
        inverse = 1 / pivot
        with loop(k + 1, n) as i:
            column[i] = column[i] * inverse
        with loop(k + 1, n) as j:
            weight, later = column[j].conjugate(), a.column(j)
            with loop(j, n) as i:
                later[i] = later[i].minus(column[i], weight)


def cholesky_panel(
    u: Matrix, x: Matrix, first: Var, saved: Matrix, status: Matrix, height: int
) -> None:
    """Find the columns from `first` on of the upper factor `u`, which has those before them.

    The lanes of `x` hold these columns of the matrix, and then of the factor.
    """
    lanes = len(saved)

    def by_lane(part: Reals) -> Reals:
        pointer = native.offset(part.pointer, -first, part.element)
        return replace(part, pointer=pointer, lanes=None, strides=(1, part.strides[0]))

    # The rows that the panel adds to the adjoint of the factor.
    adjoint = x.viewed(by_lane).conjugated()
    with loop(0, lanes) as i:
        saved[i] = x[first + i]
    _substitute(u.transposed().conjugated(), x, first, False, height)
    with loop(0, lanes // height) as block:
        top = first + block * height
        _eliminate(adjoint, x, top, height, 0, top)
        with loop(top, top + height) as i:
            _eliminate(adjoint, x, i, 1, top, i)
            row, pivot = x[i], _root_of_pivot(adjoint.real[i, i], i, status)
            column = native.const_vector(range(lanes), native.int_type(32))
            diagonal = in_lanes(i - first, column)
            left = where(
                column.eq(diagonal), row.like(native.splat(pivot, lanes)), saved[i - first]
            )
            x[i] = where(column > diagonal, row / pivot, left)


def _root_of_pivot(pivot: Var, step: Var, status: Matrix) -> Var:
    # As in the LAPACK that JAX calls, NaN is no failure: it spreads to the later columns.
    note_failure(status, pivot <= 0, step)
    return root(pivot)
