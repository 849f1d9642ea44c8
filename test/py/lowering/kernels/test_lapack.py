"""Linear algebra through LAPACK, against XLA on the same JAX function."""

import sys
from ctypes import CFUNCTYPE, c_int
from functools import partial

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jsl
import numpy as np
import pytest
import traced
from jax import lax

import hloom
from hloom.runtime.lapack import thread_functions

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


@pytest.fixture(autouse=True)
def wide_types():
    with jax.enable_x64():
        yield


def random(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def check(function, *arguments, **options):
    actual = hloom.jit(function, **options)(*arguments)
    expected = jax.jit(function)(*arguments)
    tolerance = 2000 * np.finfo(arguments[0].dtype).eps
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        got, wanted = np.asarray(got), np.asarray(wanted)
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale, strict=True)


def solvers(a, b):
    a = a + 8 * jnp.eye(a.shape[-1], dtype=a.dtype)
    factor = jnp.linalg.cholesky(a @ adjoint(a))
    triangular = [
        lax.linalg.triangular_solve(a, b, left_side=True, transpose_a=True, conjugate_a=True),
        lax.linalg.triangular_solve(a, b.mT, lower=True, unit_diagonal=True),
    ]
    return jnp.linalg.solve(a, b), jnp.linalg.inv(a), jnp.linalg.slogdet(a), factor, triangular


def spectra(a, b):
    return jnp.linalg.eigh(a + adjoint(a)), jnp.linalg.eig(a), jnp.linalg.eigvals(a)


def rarer(a, b):
    left = lax.linalg.eig(a, compute_right_eigenvectors=False)
    upper = lax.linalg.eigh(a, lower=False, symmetrize_input=False)
    banded = lax.linalg.tridiagonal_solve(a[..., 0], 5 + a[..., -1], a[..., 0, :], b)
    reduced = jsl.hessenberg(a, calc_q=True), lax.linalg.tridiagonal(a + adjoint(a))
    return left, upper, banded, reduced, jsl.schur(a), jnp.linalg.det(a)


def factorizations(a):
    svds = [jnp.linalg.svd(a, full_matrices=full) for full in (True, False)]
    qrs = [jnp.linalg.qr(a, mode) for mode in ("reduced", "complete")]
    return lax.linalg.lu(a), svds, jnp.linalg.svdvals(a), qrs


def least_squares(a):
    by_qr = lax.linalg.svd(a, algorithm=lax.linalg.SvdAlgorithm.QR)
    reflectors, taus = jnp.linalg.qr(a, "raw")
    applied = lax.linalg.ormqr(reflectors.mT, taus, a, transpose=True)
    fit = jnp.vectorize(lambda a: jnp.linalg.lstsq(a, a[:, 0])[0], signature="(m,n)->(n)")(a)
    return jnp.linalg.pinv(a), fit, by_qr, jsl.qr(a, pivoting=True), applied


def cases(functions, shapes):
    """Every combination. Each function has one quick case, and the dtypes take turns in those."""
    return [
        pytest.param(
            function,
            shape,
            dtype,
            marks=() if (s, d) == (0, (f + len(functions)) % 4) else pytest.mark.slow,
        )
        for f, function in enumerate(functions)
        for s, shape in enumerate(shapes)
        for d, dtype in enumerate(DTYPES)
    ]


@pytest.mark.parametrize(
    ("function", "shape", "dtype"), cases([solvers, spectra, rarer], [(2, 3, 5), (1,), (19,)])
)
def test_square_matrices(function, shape, dtype):
    check(function, random((*shape, shape[-1]), dtype), random((*shape, 2), dtype, seed=1))


@pytest.mark.parametrize(
    ("function", "shape", "dtype"),
    cases([factorizations, least_squares], [(2, 7, 3), (3, 7), (1, 1), (90, 20), (20, 90)]),
)
def test_rectangular_matrices(function, shape, dtype):
    check(function, random(shape, dtype))


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty_matrices(shape):
    a = random(shape, np.float32)
    check(lambda a: (jnp.linalg.cholesky(a), jnp.linalg.qr(a), jnp.linalg.eigh(a)), a)


def test_failures_give_what_jax_gives_and_spare_the_rest_of_the_batch(capfd):
    good = np.array([[2, 1], [1, 3]], np.float32)
    a = np.stack([np.ones_like(good), -good, good * np.nan, good])
    check(lambda a: (jnp.linalg.inv(a), jnp.linalg.cholesky(a), jnp.linalg.svdvals(a)), a)
    a = random((2, 4, 4), np.float32)
    a[0, 0, 0] = np.inf
    for values in hloom.jit(lambda a: (jnp.linalg.svd(a).S, jnp.linalg.eigvals(a)))(a):
        assert np.isnan(values[0]).all() and np.isfinite(values[1]).all()
    assert capfd.readouterr() == ("", "")


def test_in_a_loop_and_under_grad():
    def loss(a, b):
        a = a @ a.T + jnp.eye(4)
        x = lax.fori_loop(0, 3, lambda i, x: jnp.linalg.solve(a + i * jnp.eye(4), x) + b, b)
        return x.sum() + jnp.linalg.slogdet(a)[1] + jnp.linalg.eigvalsh(a)[0]

    check(jax.value_and_grad(loss, (0, 1)), random((4, 4), np.float64), random((4,), np.float64))


def test_constant_and_repeated_operands():
    solve = partial(lax.linalg.triangular_solve, left_side=True)
    check(lambda a: (solve(a, a), solve(a, jnp.ones_like(a))), random((3, 3), np.float64))


def test_threads_share_a_batch_without_changing_a_bit():
    a = random((301, 6, 6), np.float32)
    before = a.copy()
    text = traced.module(jnp.linalg.svd, a)
    serial, threaded = (hloom.compile(text, threads=threads)(a) for threads in (1, 3))
    for one, many in zip(serial, threaded, strict=True):
        np.testing.assert_array_equal(one, many)
    u, s, vt = threaded
    np.testing.assert_allclose(u * s[:, None] @ vt, before, atol=2e-5)
    np.testing.assert_array_equal(a, before)


def test_symbolic_shapes():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, n, n"), np.float64)
    function = jax.jit(lambda a: (jnp.linalg.inv(a), jnp.linalg.svdvals(a)))
    executable = hloom.compile(jax.export.export(function)(spec))
    a = random((2, 5, 5), np.float64)
    inverse, values = executable(a)
    np.testing.assert_allclose(inverse, np.linalg.inv(a), atol=1e-10)
    np.testing.assert_allclose(values, np.linalg.svdvals(a), atol=1e-10)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("uplo = 76", "uplo = 88", "uplo must be one of the letters LU"),
        ("uplo = 76", "other = 76", "needs the integer option uplo"),
        ("spotrf", "dpotrf", "is given tensor<3x3xf32> where it takes tensor<3x3xf64>"),
        ("spotrf", "sgetrf", "must have 3 results"),
        ("spotrf", "strsm", "is invalid"),
        ("dense<[0, 1]>", "dense<[1, 0]>", r"operand_layouts are \[0, 1\]"),
    ],
)
def test_a_malformed_call_is_refused(old, new, message):
    text = traced.module(jnp.linalg.cholesky, np.eye(3, dtype=np.float32))
    with pytest.raises(hloom.CompileError, match=message):
        hloom.compile(text.replace(old, new))


def test_missing_scipy_names_the_install_command(monkeypatch):
    text = traced.module(jnp.linalg.svdvals, np.eye(3))
    monkeypatch.setitem(sys.modules, "scipy.linalg.cython_blas", None)
    with pytest.raises(hloom.CompileError, match=r"dgesdd.*pip install 'hloom\[jax\]'"):
        hloom.compile(text)


def test_the_library_has_one_thread_during_a_call_and_its_own_count_after():
    get, set_ = (
        type_(address)
        for type_, address in zip(
            (CFUNCTYPE(c_int), CFUNCTYPE(None, c_int)), thread_functions(), strict=True
        )
    )
    seen, before = [], get()

    def program(a):
        jax.debug.callback(lambda _: seen.append(get()), values := jnp.linalg.svdvals(a))
        return values

    set_(3)
    try:
        hloom.jit(program)(np.eye(3)).block_until_ready()
        assert (seen, get()) == ([1], 3)
    finally:
        set_(before)


def test_more_threads_than_the_library_has_buffers_for():
    a = random((384, 40, 40), np.float32)
    values = traced.run(jnp.linalg.svdvals, a, threads=192)
    np.testing.assert_allclose(values, np.linalg.svdvals(a), atol=1e-4)
