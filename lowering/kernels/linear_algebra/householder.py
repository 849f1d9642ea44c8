"""Reflections `1 - tau v v*`, with LAPACK's signs, and the factorisations that are made of them.

The first element of `v` is 1, and is not stored. Where `tau` is zero a reflection changes nothing,
so that an element that is not finite stays where it is.
"""

from hloom.dialect.native import Var
from hloom.lowering.kernels.linear_algebra.matrices import Matrix, Reals
from hloom.lowering.kernels.linear_algebra.numbers import Number, Sum, fma, root, scales, where
from hloom.lowering.kernels.statements import Position, Variable, backwards, loop


def qr(a: Matrix, taus: Matrix) -> None:
    with loop(0, len(taus)) as k:
        v = a.column(k)
        taus[k] = tau = _reflector(v, k)
        reflect(v, k, tau.conjugate(), a, k + 1)


def multiply_reflections(a: Matrix, taus: Matrix) -> None:
    """Replace the reflections that `qr` left in `a` by the first columns of their product."""
    set_identity(a, len(taus))
    with backwards(0, len(taus)) as k:
        v, tau = a.column(k), taus[k]
        reflect(v, k, tau, a, k + 1)
        with loop(0, k) as i:
            v[i] = 0
        v[k] = tau.like(1) - tau
        with loop(k + 1, len(a)) as i:
            v[i] = v[i] * -tau


def set_identity(a: Matrix, first_column: int = 0) -> None:
    with loop(first_column, a.shape[1]) as j:
        with loop(0, len(a)) as i:
            a[i, j] = 0
        a[j, j] = 1


def tridiagonalize(a: Matrix, diagonal: Reals, beside: Reals, taus: Matrix, w: Matrix) -> None:
    """Reflect the Hermitian matrix whose lower triangle is in `a`, which then holds the `v`s."""
    n = len(a)
    with loop(0, n - 1) as k:
        v, first = a.column(k), k + 1
        taus[k] = tau = _reflector(v, first)
        beside[k], v[first], zero = v.real[first], 1, tau.like(0)
        with loop(first, n) as i:
            w[i] = 0
        curvature = Sum(zero)
        with loop(first, n) as j:
            column, weight = a.column(j), v[j]
            total = Sum(w[j].plus(weight, zero.like(column.real[j])))
            with loop(j + 1, n) as i:
                element = column[i]
                w[i] = w[i].plus(element, weight)
                total.add(element.conjugate(), v[i])
            w[j] = product = where(tau.is_zero(), zero, tau * total.get())
            curvature.add(product.conjugate(), weight)
        shift = tau * curvature.get() * zero.real.like(0.5)
        with loop(first, n) as i:
            w[i] = w[i].minus(shift, v[i])
        with loop(first, n) as j:
            column, v_j, w_j = a.column(j), v[j].conjugate(), w[j].conjugate()
            with loop(j, n) as i:
                column[i] = column[i].minus(v[i], w_j).minus(w[i], v_j)
    with loop(0, n) as i:
        diagonal[i] = a.real[i, i]


def reflect(v: Matrix, first: Var, tau: Number, a: Matrix, first_column: Position) -> None:
    """Apply a reflection to the rows of `a` from `first` on."""
    m, n = a.shape
    is_idle = tau.is_zero()
    with loop(first_column, n) as j:
        column = a.column(j)
        total = Sum(column[first])
        with loop(first + 1, m) as i:
            total.add(v[i].conjugate(), column[i])
        weight = where(is_idle, tau, tau * total.get())
        column[first] = column[first] - weight
        with loop(first + 1, m) as i:
            column[i] = column[i].minus(v[i], weight)


def _reflector(x: Matrix, first: Var) -> Number:
    """The `tau` that clears `x` after `first`. `x` gets the real number that is left, and `v`."""
    alpha, end = x[first], len(x)
    largest = Variable(abs(alpha.real))
    is_clear = Variable(alpha.like(0).is_zero())

    def measure(parts: tuple[Var, ...]) -> None:
        for part in parts:
            largest.set(abs(part).max(largest.get()))
            is_clear.set(is_clear.get() & part.eq(0))

    measure(alpha.parts[1:])
    with loop(first + 1, end) as i:
        measure(x[i].parts)
    down, up = scales(largest.get())
    squares = Variable(down.like(0))
    with loop(first, end) as i:
        for part in (x[i] * down).parts:
            squares.set(fma(part, part, squares.get()))
    scaled = alpha * down
    beta = -root(squares.get()).copysign(scaled.real)
    gap, one = scaled - scaled.like(beta), alpha.like(1)
    inverse = where(is_clear.get(), one, one / gap)
    with loop(first + 1, end) as i:
        x[i] = x[i] * down * inverse
    x[first] = where(is_clear.get(), alpha, alpha.like(beta * up))
    return where(is_clear.get(), alpha.like(0), -gap / beta)
