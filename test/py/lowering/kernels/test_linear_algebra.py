"""The generated and the blocked routines against SciPy's LAPACK, called matrix by matrix."""

from dataclasses import replace
from functools import partial

import lapack_calls as calls
import numpy as np
import pytest
import traced
from scipy.linalg import blas, lapack
from single_op import normal

import hloom
from hloom.dialect import target
from hloom.lowering.schedule.choices import Choice

DTYPES = [np.float32, np.complex128, np.float64, np.complex64]
FAMILIES = [target.AVX2, target.AVX512, target.NEON]
# What is forced and what is disabled, and the range of orders.
STRATEGIES = [
    ({Choice.GENERATE_SMALL_ROUTINES}, {Choice.SOLVE_ACROSS_COLUMNS}, (1, 12)),
    ({Choice.GENERATE_SMALL_ROUTINES, Choice.SOLVE_ACROSS_COLUMNS}, set(), (2, 25)),
    ({Choice.FACTOR_IN_PANELS}, {Choice.GENERATE_SMALL_ROUTINES}, (60, 200)),
]


class Case:
    def __init__(self, seed):
        self.rng, self.dtype = np.random.default_rng(seed), DTYPES[seed % 4]
        forced, self.disable, self.orders = STRATEGIES[seed % 3]
        self.target = replace(FAMILIES[self.rng.integers(3)], forced=frozenset(forced))
        self.batch = self.rng.choice([1, 2, 3] if self.orders[1] > 100 else [1, 3, 8, 21])

    def size(self):
        return int(self.rng.integers(*self.orders, endpoint=True))

    def random(self, *shape):
        return normal((self.batch, *shape), self.dtype, self.rng.integers(1 << 30))

    def letter(self, choices):
        return str(self.rng.choice(list(choices)))

    def routine(self, name, library=lapack):
        prefix = {"f": "s", "d": "d", "F": "c", "D": "z"}[np.dtype(self.dtype).char]
        if prefix in "cz":
            name = {"orgqr": "ungqr", "syevd": "heevd"}.get(name, name)
        return getattr(library, prefix + name)

    def run(self, function, *arguments):
        options = {"target": self.target, "disable": self.disable, "threads": 3}
        results = traced.run(function, *arguments, **options)
        return results if isinstance(results, tuple) else (results,)

    def close(self, got, want):
        tolerance = 40 * max(want.shape) * np.finfo(self.dtype).eps
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * scale)


each_case = traced.seeds(6, 48)


@each_case
def test_lu(seed):
    case = Case(seed)
    a = case.random(case.size(), case.size())
    a[-1, :, case.rng.integers(a.shape[2])] = 0
    for x, lu, pivots, status in zip(a, *case.run(calls.getrf, a), strict=True):
        want, rows, info = case.routine("getrf")(x)
        np.testing.assert_array_equal(pivots, rows + 1)
        assert status == info
        case.close(lu, want)


@each_case
def test_cholesky(seed):
    case = Case(seed)
    n, uplo = case.size(), case.letter("LU")
    a = case.random(n, n)
    a = a @ a.mT.conj() + n * np.eye(n, dtype=a.dtype)
    if case.batch > 1:
        a[0, n // 2 :, n // 2 :] *= -1
    a = np.where(np.tri(n, dtype=bool) if uplo == "L" else np.tri(n, dtype=bool).T, a, np.nan)
    for x, factor, status in zip(a, *case.run(partial(calls.potrf, uplo=uplo), a), strict=True):
        want, info = case.routine("potrf")(x, lower=uplo == "L", clean=False)
        assert status == info
        if not info:
            case.close(factor, want)


@each_case
def test_triangular_solve(seed):
    case = Case(seed)
    side, uplo, form, diagonal = map(case.letter, ("LR", "LU", "NTC", "NU"))
    b = case.random(case.size(), case.size())
    n = b.shape[1 + (side == "R")]
    a = case.random(n, n) / n + np.eye(n, dtype=b.dtype) * 2
    is_read = np.tri(n, k=-(diagonal == "U"), dtype=bool)
    a = np.where(is_read if uplo == "L" else is_read.T, a, np.nan)
    (solved,) = case.run(
        partial(calls.trsm, side=side, uplo=uplo, trans_x=form, diag=diagonal), a, b
    )
    flags = side == "R", uplo == "L", "NTC".index(form), diagonal == "U"
    for x, y, got in zip(a, b, solved, strict=True):
        case.close(got, case.routine("trsm", blas)(1, x, y, *flags))


@each_case
def test_qr(seed):
    case = Case(seed)
    m, n = case.size(), case.size()
    a, columns = case.random(m, n), int(case.rng.integers(min(m, n), m, endpoint=True))
    a[-1, 1:, 0] = 0
    reflectors, taus = case.run(calls.geqrf, a)
    padded = np.pad(reflectors[:, :, :columns], [(0, 0), (0, 0), (0, max(0, columns - n))])
    (q,) = case.run(calls.orgqr, padded, taus)
    for i, x in enumerate(a):
        want, scales, *_ = case.routine("geqrf")(x)
        case.close(reflectors[i], want)
        case.close(taus[i], scales)
        case.close(q[i], case.routine("orgqr")(padded[i], taus[i])[0])


@traced.seeds(2, 24)
def test_eigenproblem(seed):
    case = Case(seed // 2 * 3 + seed % 2)
    n, uplo = case.size(), case.letter("LU")
    a = case.random(n, n)
    a = a + a.mT.conj()
    a[-1] = np.round(a[-1] / 4)  # repeated eigenvalues, and blocks that split
    results = case.run(partial(calls.syevd, uplo=uplo), a)
    for x, vectors, values, status in zip(a, *results, strict=True):
        assert status == 0
        case.close(values, case.routine("syevd")(x, lower=uplo == "L")[0])
        case.close(vectors * values @ vectors.T.conj(), x)
        case.close(vectors @ vectors.T.conj(), np.eye(n))


@traced.seeds(4, 24)
def test_tridiagonal_solve(seed):
    case = Case(seed // 2 * 3 + seed % 2)
    n = case.size() + 1
    diagonals, b = [case.random(n) for _ in range(3)], case.random(n, case.size())
    if case.batch > 1:
        diagonals[0][0, 1] = diagonals[1][0, 0] = 0
    *_, solved, status = case.run(calls.gtsv, *diagonals, b)
    for i, (below, diagonal, above) in enumerate(zip(*diagonals, strict=True)):
        assert status[i] == case.routine("gtsv")(below[1:], diagonal, above[:-1], b[i])[-1]
        matrix = np.diag(below[1:], -1) + np.diag(diagonal) + np.diag(above[:-1], 1)
        if not status[i]:
            bound = 20 * np.finfo(b.dtype).eps * abs(matrix).max() * abs(solved[i]).max()
            assert abs(matrix @ solved[i] - b[i]).max() <= bound


@pytest.mark.parametrize("name", ["getrf", "geqrf", "syevd", "potrf"])
def test_scale_and_values_that_are_not_finite_stay_in_their_matrix(name):
    a = normal((4, 4), np.float32)
    a = a @ a.T + np.eye(4, dtype="f4")
    scales = np.float32([1, 2.0**-120, 2.0**120, np.nan, np.inf, 1, 0, 1, 2.0**-80])
    with np.errstate(invalid="ignore"):
        results = traced.run(getattr(calls, name), a * scales[:, None, None])
    scaled = {"getrf": np.triu, "geqrf": np.triu, "potrf": lambda x: np.tril(x) ** 2}
    kept = results[1] if name == "syevd" else scaled[name](results[0].astype("f8"))
    for i in (1, 2, 5, 7, 8):
        np.testing.assert_allclose(kept[i] / scales[i].astype("f8"), kept[0], rtol=1e-5)
    assert not np.isfinite(kept[3]).all() and not np.isfinite(kept[4]).all()


@pytest.mark.parametrize("name", ["getrf", "potrf", "geqrf", "syevd"])
def test_a_large_matrix_has_the_same_bits_on_any_number_of_threads(name):
    a = normal((1, 530, 530), np.float32)
    a = a @ a.mT + np.eye(530, dtype="f4")
    text = traced.module(getattr(calls, name), a)
    serial, threaded = (hloom.compile(text, threads=threads)(a) for threads in (1, 5))
    for one, many in zip(serial, threaded, strict=True):
        np.testing.assert_array_equal(one, many)
