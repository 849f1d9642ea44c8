"""The rest of `torch.linalg`, from the factorisations."""

import math
from typing import Any

import torch
from torch._meta_registrations import linalg_solve_is_vector_rhs

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.views import DotDims
from hloom.torch_backend.ops.definition import Call, decomposes, lowers
from hloom.torch_backend.ops.indexing import put_along, take_along
from hloom.torch_backend.ops.reductions import reduce
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr, where

aten = torch.ops.aten
_solve_triangular = torch.linalg.solve_triangular
# For a matrix whose norm is at most 1, the next term of the exponential is below 2^-56.
_TAYLOR_DEGREE = 18


def _identity(a: Tensor, rows: int, columns: int) -> Tensor:
    return torch.eye(rows, columns, dtype=a.dtype).expand(*a.shape[:-2], rows, columns)


@lowers("lu_unpack")
def lu_unpack(
    call: Call, lu: Value, pivots: Value, has_factors: bool = True, has_pivots: bool = True
) -> list[Value | None]:
    *batch, m, n = graph.shape(lu)
    last, k = len(batch), min(m, n)

    def position(shape: list[int], dim: int) -> Expr:
        return Expr(hlo.iota([*batch, *shape], last + dim, dtypes.I32))

    def swap(i: Value, order: Value) -> list[Value]:
        starts = [*[hlo.full_like(i, 0)] * last, i]
        other = (Expr(hlo.dynamic_slice(pivots, starts, [*batch, 1])) - 1).value
        own = hlo.dynamic_slice(order, starts, [*batch, 1])
        order = hlo.dynamic_update_slice(order, take_along(order, other, last), starts)
        return [put_along(order, other, own, last, lambda _, new: new)]

    permutation = lower = upper = None
    if has_pivots:
        order = position([m], 0).value
        if graph.size(pivots):
            wrong = (Expr(pivots) < 1) | (Expr(pivots) > m)
            call.effects.forbid(wrong.value, f"a pivot is not from 1 to {m}")
            (order,) = hlo.counted_loop(k, [order], swap)
        columns = hlo.broadcast_in_dim(order, [*batch, m, m], [*range(last), last + 1])
        permutation = Expr(columns).eq(position([m, m], 0)).value
    if has_factors:
        row, column = (position([m, k], d) for d in range(2))
        diagonal = row.eq(column).convert(graph.dtype(lu))
        lower = where(row > column, Expr(hlo.slice_in_dim(lu, last + 1, 0, k)), diagonal).value
        row, column = (position([k, n], d) for d in range(2))
        upper = where(row <= column, Expr(hlo.slice_in_dim(lu, last, 0, k)), 0).value
    return [permutation, lower, upper]


@decomposes("linalg_lu")
def lu(a: Tensor, pivot: bool = True) -> Any:
    return torch.lu_unpack(*aten.linalg_lu_factor_ex(a, pivot=pivot)[:2])


@decomposes("linalg_lu_solve")
def lu_solve(
    factors: Tensor, pivots: Tensor, b: Tensor, left: bool = True, adjoint: bool = False
) -> Tensor:
    if not left:
        return lu_solve(factors, pivots, b.mH, adjoint=not adjoint).mH
    permutation = torch.lu_unpack(factors, pivots, False)[0].real

    def permuted(x: Tensor, dim: int) -> Tensor:
        x, rows = torch.broadcast_tensors(x, permutation.argmax(dim)[..., None])
        return x.gather(-2, rows)

    if adjoint:
        x = _solve_triangular(factors.mH, b, upper=False)
        return permuted(_solve_triangular(factors.mH, x, upper=True, unitriangular=True), -1)
    x = _solve_triangular(factors, permuted(b, -2), upper=False, unitriangular=True)
    return _solve_triangular(factors, x, upper=True)


@decomposes("_linalg_solve_ex")
def solve(a: Tensor, b: Tensor, left: bool = True, check_errors: bool = False) -> list[Tensor]:
    factors, pivots, info = aten.linalg_lu_factor_ex(a, check_errors=check_errors)
    is_vector = linalg_solve_is_vector_rhs(a, b)
    x = aten.linalg_lu_solve(factors, pivots, b[..., None] if is_vector else b, left=left)
    return [x[..., 0] if is_vector else x, factors, pivots, info]


@decomposes("linalg_inv_ex")
def inverse(a: Tensor, check_errors: bool = False) -> list[Tensor]:
    factors, pivots, info = aten.linalg_lu_factor_ex(a, check_errors=check_errors)
    return [aten.linalg_lu_solve(factors, pivots, _identity(a, *a.shape[-2:])), info]


def _determinant_factors(a: Tensor) -> list[Tensor]:
    """The sign of the permutation, the diagonal of U, and the factorisation."""
    factors, pivots, _ = aten.linalg_lu_factor_ex(a)
    swaps = (pivots != torch.arange(1, a.shape[-1] + 1)).sum(-1)
    return [1 - 2 * (swaps % 2), factors.diagonal(0, -2, -1), factors, pivots]


@decomposes("_linalg_det")
def determinant(a: Tensor) -> list[Tensor]:
    sign, diagonal, *factored = _determinant_factors(a)
    return [sign * diagonal.prod(-1), *factored]


@decomposes("_linalg_slogdet")
def log_determinant(a: Tensor) -> list[Tensor]:
    sign, diagonal, *factored = _determinant_factors(a)
    return [sign * diagonal.sgn().prod(-1), diagonal.abs().log().sum(-1), *factored]


@decomposes("cholesky")
def cholesky(a: Tensor, upper: bool = False) -> Tensor:
    return aten.linalg_cholesky_ex(a, upper=upper, check_errors=True)[0]


@decomposes("cholesky_solve")
def cholesky_solve(b: Tensor, factor: Tensor, upper: bool = False) -> Tensor:
    lower = factor.mH if upper else factor
    return _solve_triangular(lower.mH, _solve_triangular(lower, b, upper=False), upper=True)


@decomposes("cholesky_inverse")
def cholesky_inverse(factor: Tensor, upper: bool = False) -> Tensor:
    zeros = (factor.diagonal(0, -2, -1) == 0).sum(-1, dtype=torch.int32)
    aten._linalg_check_errors(zeros, "inverse", is_matrix=factor.dim() == 2)
    return cholesky_solve(_identity(factor, *factor.shape[-2:]), factor, upper)


@decomposes("triangular_solve")
def triangular_solve(
    b: Tensor, a: Tensor, upper: bool = True, transpose: bool = False, unit: bool = False
) -> list[Tensor]:
    x = _solve_triangular(a.mT if transpose else a, b, upper=upper != transpose, unitriangular=unit)
    return [x, a.expand(*x.shape[:-2], *a.shape[-2:])]


@decomposes("linalg_qr")
def qr(a: Tensor, mode: str = "reduced") -> list[Tensor]:
    m, n = a.shape[-2:]
    k = m if mode == "complete" else min(m, n)
    if not n:
        return [_identity(a, m, k), None]
    reflectors, tau = torch.geqrf(a)
    q = None if mode == "r" else torch.orgqr(aten.constant_pad_nd(reflectors, [0, k - n]), tau)
    return [q, reflectors[..., :k, :].triu()]


@decomposes("linalg_pinv.atol_rtol_tensor")
def pseudoinverse(
    a: Tensor, atol: Tensor = None, rtol: Tensor = None, hermitian: bool = False
) -> Tensor:
    if hermitian:
        values, left = aten._linalg_eigh(a)
        right = left.mH
    else:
        left, values, right = aten._linalg_svd(a)
    floor = values.new_zeros(()) if atol is None else atol
    if rtol is None:
        rtol = (floor <= 0).to(values.dtype) * (torch.finfo(a.dtype).eps * max(a.shape[-2:]))
    limit = torch.maximum(floor, rtol * values.abs().amax(-1))[..., None]
    return (right.mH * torch.where(values.abs() > limit, 1 / values, 0)[..., None, :]) @ left.mH


@lowers("linalg_matrix_exp")
def matrix_exponential(call: Call, a: Value) -> Value:
    """Scale by 2^-s, sum the series, and square s times, all in double precision."""
    x = Expr(a).convert(dtypes.C128 if call.dtype.is_complex else dtypes.F64)
    batch = tuple(range(graph.rank(a) - 2))
    rows, columns = len(batch), len(batch) + 1

    def spread(y: Expr) -> Expr:
        return Expr(hlo.broadcast_in_dim(y.value, call.shape, batch))

    def product(y: Expr, z: Expr) -> Expr:
        return Expr(hlo.dot_general(y.value, z.value, DotDims(batch, batch, (columns,), (rows,))))

    norm = Expr(reduce("maximum", reduce("add", abs(x).value, [rows]), [rows]))
    halvings = where(norm.is_finite() & (norm > 1), (norm.log() / math.log(2)).floor() + 1, 0)
    x *= spread(halvings.like(0.5).power(halvings)).convert(x.dtype)
    row, column = (Expr(hlo.iota(call.shape, d, dtypes.I32)) for d in (rows, columns))
    total = one = row.eq(column).convert(x.dtype)
    for degree in range(_TAYLOR_DEGREE, 0, -1):
        total = one + product(x, total) * (1 / degree)

    def square(left: Value, y: Value) -> list[Value]:
        squared = where(spread(Expr(left) > 0), product(Expr(y), Expr(y)), Expr(y))
        return [(Expr(left) - 1).value, squared.value]

    def is_unfinished(left: Value, _: Value) -> Value:
        return reduce("or", (Expr(left) > 0).value, batch)

    return hlo.while_([halvings.value, total.value], is_unfinished, square)[1]
