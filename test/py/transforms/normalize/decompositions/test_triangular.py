from itertools import product

import ml_dtypes
import numpy as np
import pytest
from single_op import normal, run

TRANSPOSES = ["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]
VARIANTS = list(product([True, False], [True, False], TRANSPOSES, [True, False]))


def wide(x):
    return x.astype(np.complex128)


def triangle(order, lower, with_diagonal=True):
    mask = np.tri(order, k=0 if with_diagonal else -1, dtype=bool)
    return mask if lower else mask.T


def solve(a, b, left=True, lower=True, transpose="NO_TRANSPOSE", unit=False):
    flags = f"left_side = {left}, lower = {lower}, unit_diagonal = {unit}".lower()
    attributes = f"{flags}, transpose_a = #stablehlo<transpose {transpose}>"
    return run("triangular_solve", [a, b], [b], attributes)


def check_solve(batch, order, count, dtype, left, lower, transpose, unit):
    a = (normal((*batch, order, order), dtype) / max(1, order) ** 0.5).astype(dtype)
    a = (a + 2 * np.eye(order)).astype(dtype)
    b = normal((*batch, order, count) if left else (*batch, count, order), dtype, seed=1)
    is_read = triangle(order, lower, not unit)
    x = wide(solve(np.where(is_read, a, np.nan).astype(dtype), b, left, lower, transpose, unit))
    a = np.where(is_read, wide(a), np.eye(order))
    a = {"NO_TRANSPOSE": a, "TRANSPOSE": a.mT, "ADJOINT": a.mT.conj()}[transpose]
    lhs, rhs = (a, x) if left else (x, a)
    bound = 8 * float(ml_dtypes.finfo(dtype).eps) * (abs(lhs) @ abs(rhs))
    assert (abs(lhs @ rhs - wide(b)) <= bound).all()


@pytest.mark.parametrize("variant", VARIANTS[::5])
def test_solve_variants(variant):
    check_solve((2,), 5, 3, np.complex64, *variant)


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_solve_variant_in_blocks(variant):
    check_solve((2,), 530, 3, np.complex128, *variant)


@pytest.mark.parametrize(
    ("batch", "order", "count", "dtype"),
    [
        ((), 0, 2, np.float32),
        ((), 3, 0, np.float32),
        ((), 1, 1, np.float64),
        ((2, 3), 7, 2, ml_dtypes.bfloat16),
        ((2,), 53, 1, np.float64),
        ((), 300, 19, np.float32),
        ((), 515, 3, np.float64),
    ],
)
def test_solve_is_backward_stable(batch, order, count, dtype):
    check_solve(batch, order, count, dtype, True, False, "NO_TRANSPOSE", False)


def test_a_zero_pivot_leaves_earlier_rows_alone():
    x = solve(np.array([[2, 0], [1, 0]], np.float32), np.array([[4], [3]], np.float32))
    np.testing.assert_array_equal(x, [[2], [np.inf]])


def cholesky(a, lower):
    return run("cholesky", [a], [a], f"lower = {lower}".lower())


@pytest.mark.parametrize(
    ("batch", "order", "dtype", "lower"),
    [
        ((), 0, np.float32, True),
        ((0,), 3, np.float32, True),
        ((), 1, np.float64, False),
        ((2, 3), 7, np.float16, True),
        ((2,), 6, np.complex64, True),
        ((2,), 53, np.complex128, False),
        ((), 300, np.float32, True),
        ((), 513, np.float64, False),
        pytest.param((2,), 530, np.complex64, True, marks=pytest.mark.slow),
    ],
)
def test_cholesky(batch, order, dtype, lower):
    root = wide(normal((*batch, order, order), dtype))
    a = root @ root.mT.conj() + order * np.eye(order)
    a = (a if np.dtype(dtype).kind == "c" else a.real).astype(dtype)
    got = cholesky(np.where(triangle(order, lower), a, np.nan).astype(dtype), lower)
    want = np.linalg.cholesky(wide(a), upper=not lower)
    tolerance = 8 * float(np.finfo(dtype).eps) * abs(want).max(initial=0)
    np.testing.assert_allclose(wide(got), want, rtol=0, atol=tolerance)
    assert not got[..., ~triangle(order, lower)].any()


@pytest.mark.parametrize("order", [3, 50, 520])
def test_only_matrices_that_are_not_positive_definite_give_nan(order):
    a = np.stack([4 * np.eye(order, dtype=np.float32)] * 4)
    a[1, 0, 0], a[2, -1, -1], a[3, 1, 0] = -1, 0, np.nan
    failed = np.where(triangle(order, True), np.nan, 0)
    np.testing.assert_array_equal(cholesky(a, True), [2 * np.eye(order), failed, failed, failed])
