"""Random LAPACK calls whose results are not unique, or need more ops to make sense.

The program multiplies the factors together again, which cancels their signs and their order.
"""

from functools import reduce

import numpy as np

from fuzz import contractions, factorizations, movement, reductions, structure
from fuzz.factorizations import hermitian, matrices, of_each
from fuzz.values import COMPLEX, F64, I32, Value


class _Algebra:
    """Builds ops on matrices that have the batch and the type of `a`, whose order is `n`."""

    def __init__(self, b, a):
        self.b, self.batch, self.n, self.dtype = b, a.shape[:-2], a.shape[-1], a.dtype
        self.real, self._row = np.finfo(a.dtype).dtype, a.rank - 2

    def call(self, routine, operands, *results, **flags):
        """A result is its sizes beyond the batch, and then its type if that is another."""

        def sample(result):
            if result and isinstance(result[-1], np.dtype):
                return Value(np.zeros([*self.batch, *result[:-1]], result[-1]))
            return sample((*result, self.dtype))

        samples = list(map(sample, results))
        return factorizations.lapack(self.b, routine, operands, lambda *_: samples, **flags)

    def product(self, *factors):
        def times(x, y):
            batch, inner = list(range(self._row)), ([self._row + 1], [self._row])
            return contractions.dot(self.b, x, y, (batch, batch), inner, widen=False)

        return reduce(times, factors)

    def conjugate(self, x):
        apply = self.b.apply
        if x.dtype not in COMPLEX:
            return x
        return apply("complex", apply("real", x), apply("negate", apply("imag", x)))

    def adjoint(self, x):
        return self.b.transpose(self.conjugate(x), [*range(self._row), self._row + 1, self._row])

    def part(self, x, *slices):
        ranges = [*map(range, self.batch)]
        ranges += [range(n)[s] for n, s in zip(x.shape[self._row :], slices, strict=True)]
        starts, limits = [r.start for r in ranges], [r.stop for r in ranges]
        return movement.box(self.b, x, starts, limits, [1] * x.rank)

    def band(self, x, low, high):
        """Zeros but for the diagonals from `low` to `high`."""
        b, ones = self.b, np.ones(x.shape[-2:], bool)
        kept = b.constant(np.triu(np.tril(ones, high), low))
        kept = b.broadcast(kept, x.shape, [self._row, self._row + 1])
        return b.apply("select", kept, x, b.full(x.shape, 0, x.dtype))

    def columns(self, vector, rows):
        """A matrix with an element of `vector` all down each column."""
        shape = [*self.batch, rows, vector.shape[-1]]
        return self.b.broadcast(vector, shape, [*range(self._row), self._row + 1])

    def scaled(self, x, vector):
        weights = self.columns(self.b.convert(vector, x.dtype), x.shape[-2])
        return self.b.apply("multiply", x, weights)


def _checked(b, operands, build, function):
    """`function` gives the results of `build` for one matrix, in any type."""
    dtypes = []

    def body(a, *others):
        results = build(_Algebra(b, a), a, *others)
        dtypes.extend(x.dtype for x in results)
        return results

    return structure.opaque(b, operands, body, of_each(function, dtypes))


def _rectangle(b, a):
    """The sizes of a corner of `a`, and the slices that cut it out."""
    sizes = b.shuffled([a.shape[-1], b.choose([a.shape[-1], b.between(1, a.shape[-1])])])
    return *sizes, tuple(map(slice, sizes))


def qr(b, x):
    a = matrices(b, x)
    (m, n, corner), form = _rectangle(b, a), b.choose(["orgqr", "left", "right", "geqp3"])
    k = min(m, n)

    def build(f, a):
        a = f.part(a, *corner)
        if form == "geqp3":
            free = b.full([*f.batch, n], 0, I32)
            both, order, taus = f.call("geqp3", [a, free], (m, n), (n, I32), (k,))
        else:
            both, taus = f.call("geqrf", [a], (m, n), (k,))
        r = f.band(both, 0, n)
        if form == "left":
            return f.call("ormqr", [both, taus, r], (m, n), left=True, transpose=False)
        if form == "right":
            operands = [both, taus, f.adjoint(r)]
            return [f.adjoint(*f.call("ormqr", operands, (n, m), left=False, transpose=True))]
        (q,) = f.call("orgqr", [f.part(both, slice(m), slice(k)), taus], (m, k))
        factors = [q, f.part(r, slice(k), slice(n))]
        if form == "geqp3":
            places = f.columns(b.apply("subtract", order, b.full(order.shape, 1, I32)), n)
            is_moved = b.compare("EQ", places, b.iota(places.shape, a.rank - 2, I32))
            factors.append(f.adjoint(b.convert(is_moved, a.dtype)))
        return [f.product(*factors)]

    return _checked(b, [a], build, lambda a: [a[corner]])


def singular_values(b, x):
    a = matrices(b, x)
    (m, n, corner), mode = _rectangle(b, a), b.choose("ANSS")
    k = min(m, n)

    def build(f, a):
        sides = [(m, k), (k, n)] if mode == "S" else [(m, m), (n, n)]
        routine, results = b.choose(["gesdd", "gesvd"]), [(m, n), (k, f.real), *sides, (I32,)]
        _, s, u, v, status = f.call(routine, [f.part(a, *corner)], *results, mode=mode)
        if mode == "N":
            return [status, s]
        u, v = f.part(u, slice(m), slice(k)), f.part(v, slice(k), slice(n))
        return [status, s, f.product(f.scaled(u, s), v)]

    def expected(a):
        return [0, np.linalg.svd(a[corner], compute_uv=False), *[a[corner]] * (mode != "N")]

    return _checked(b, [a], build, expected)


def hermitian_eigenvalues(b, x):
    mode, uplo = b.choose("NVV"), b.choose("LU")

    def build(f, a):
        results = (f.n, f.n), (f.n, f.real), (I32,)
        v, w, status = f.call("syevd", [a], *results, mode=mode, uplo=uplo)
        return [status, w] + ([f.product(f.scaled(v, w), f.adjoint(v))] if mode == "V" else [])

    def expected(a):
        a = hermitian(a if uplo == "L" else a.conj().T)
        return [0, np.linalg.eigvalsh(a), *[a] * (mode == "V")]

    return _checked(b, [matrices(b, x)], build, expected)


def eigenvectors(b, x):
    """Adding `a v - v w` to `a`, and scaling by the squared length of each `v`, changes nothing."""

    def build(f, a):
        n, dtype, is_left = f.n, COMPLEX[f.real == F64], b.chance(0.5)
        flags = {"compute_left": "NV"[is_left], "compute_right": "VN"[is_left]}
        results = [*[(n,)] * (1 + (a.dtype != dtype)), *[(n, n, dtype)] * 2, (I32,)]
        *parts, left, right, status = f.call("geev", [a], *results, **flags)
        w, a = b.apply("complex", *parts) if parts[1:] else parts[0], b.convert(a, dtype)
        # Left vectors are the right ones of the adjoint, whose eigenvalues are the conjugates.
        matrix, v, w = (f.adjoint(a), left, f.conjugate(w)) if is_left else (a, right, w)
        residual = b.apply("subtract", f.product(matrix, v), f.scaled(v, w))
        squares = reductions.reduced(b, b.apply("multiply", v, f.conjugate(v)), "add", [a.rank - 2])
        return [status, f.scaled(b.apply("add", a, residual), squares)]

    return _checked(b, [matrices(b, x)], build, lambda a: [0, a])


def schur(b, x):
    def build(f, a):
        values = [(f.n,)] * (1 + (a.dtype not in COMPLEX))
        results = [*[(f.n, f.n)] * 2, *values, (I32,), (I32,)]
        t, z, *_, status = f.call("gees", [a], *results, mode="V", sort="N")
        return [status, f.product(z, f.band(t, -(a.dtype not in COMPLEX), f.n), f.adjoint(z))]

    return _checked(b, [matrices(b, x)], build, lambda a: [0, a])


def hessenberg(b, x):
    """The reflections leave the first row and column alone, so they give back the rest."""
    a, is_hermitian, rest = matrices(b, x), b.chance(0.5), slice(1, None)
    if a.shape[-1] == 1:
        return schur(b, a)

    def build(f, a):
        n = f.n
        if is_hermitian:
            results = (n, n), (n, f.real), (n - 1, f.real), (n - 1,), (I32,)
            both, d, e, taus, status = f.call("sytrd", [a], *results, uplo="L")
            d, e = (f.columns(b.convert(y, a.dtype), n - 1) for y in (f.part(d, rest), e))
            above = f.band(e, 1, 1)
            h = b.apply("add", f.band(d, 0, 0), b.apply("add", above, f.adjoint(above)))
        else:
            both, taus, status = f.call("gehrd", [a], (n, n), (n - 1,), (I32,), low=1, high=n)
            h = f.band(f.part(both, rest, rest), -1, n)
        (q,) = f.call("orgqr", [f.part(both, rest, slice(-1)), taus], (n - 1, n - 1))
        return [status, f.product(q, h, f.adjoint(q))]

    return _checked(b, [a], build, lambda a: [0, (hermitian(a) if is_hermitian else a)[1:, 1:]])


def tridiagonal_solve(b, x):
    swaps = b.between(0, 1)
    a = matrices(b, x, lambda rows: [min(i ^ swaps, rows[-1]) for i in rows])

    def build(f, a, y):
        diagonals = (
            reductions.reduced(b, f.band(a, k, k), "add", [a.rank - 1]) for k in (-1, 0, 1)
        )
        *_, z, status = f.call("gtsv", [*diagonals, y], *[(f.n,)] * 3, y.shape[-2:], (I32,))
        return [status, z]

    def solve(a, y):
        a = np.triu(np.tril(a, 1), -1)
        return [0, np.linalg.solve(a, y)] if np.linalg.cond(a) < 4 else [np.nan, y * np.nan]

    return _checked(b, [a, b.like([*a.shape[:-1], b.choose([1, 2, 3, 17])], a.dtype)], build, solve)
