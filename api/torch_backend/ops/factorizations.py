"""The ops of `torch.linalg` that are one LAPACK routine each, called as JAX calls it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Attribute, Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.graph import Shape
from hloom.torch_backend.errors import FactorizationError
from hloom.torch_backend.ops.definition import Call, broadcast, lowers
from hloom.transforms import lapack
from hloom.transforms.normalize.expression import Expr, where

_PREFIXES = {dtypes.F32: "s", dtypes.F64: "d", dtypes.C64: "c", dtypes.C128: "z"}
_COMPLEX_NAMES = {"orgqr": "ungqr", "ormqr": "unmqr", "syevd": "heevd"}


def _routine(name: str, *operands: Value, **flags: str | bool) -> list[Value]:
    """The results of a routine, for each matrix of the first operand's batch."""
    dtype, batch = graph.dtype(operands[0]), graph.shape(operands[0])[:-2]
    if dtype not in _PREFIXES:
        raise UnsupportedError(f"its elements are {dtype}")
    name = _PREFIXES[dtype] + (_COMPLEX_NAMES.get(name, name) if dtype.is_complex else name)
    numbers = {
        key: ir.IntegerAttr.get(dtypes.U8.mlir, ord(flag) if isinstance(flag, str) else int(flag))
        for key, flag in flags.items()
    }
    arrays = lapack.Call(name, numbers, [graph.shape(x)[len(batch) :] for x in operands]).results
    # A result that the routine does not give under these flags is left empty.
    wanted = [arrays.get(i, lapack.Array((0,), dtype)) for i in range(max(arrays) + 1)]
    types = [array.dtype.tensor([*batch, *array.shape]) for array in wanted]
    if not graph.size(operands[0]):
        return [hlo.full([*batch, *array.shape], 0, array.dtype) for array in wanted]
    attributes = {
        "call_target_name": ir.StringAttr.get(f"lapack_{name}_ffi"),
        "mhlo.backend_config": ir.DictAttr.get(numbers),
        "operand_layouts": _layouts([graph.rank(x) for x in operands], len(batch)),
        "result_layouts": _layouts([len(batch) + len(array.shape) for array in wanted], len(batch)),
    }
    return list(hlo.create("custom_call", operands, types, attributes).results)


def _layouts(ranks: Sequence[int], batch: int) -> Attribute:
    """Matrices lie by columns."""
    orders = ([*range(batch, rank), *reversed(range(batch))] for rank in ranks)
    index = ir.IndexType.get()
    return ir.ArrayAttr.get(
        [ir.DenseElementsAttr.get(np.array(order, np.int64), type=index) for order in orders]
    )


def _identity(shape: Shape) -> Value:
    row, column = (hlo.iota(shape, len(shape) - d, dtypes.I32) for d in (2, 1))
    return hlo.compare("EQ", row, column)


def _require_success(call: Call, info: Value, reason: str) -> None:
    call.effects.forbid(Expr(info).ne(0).value, reason, FactorizationError)


@lowers("_linalg_check_errors")
def check_errors(call: Call, info: Value, name: str, **_: Any) -> None:
    fault = "not positive-definite" if "cholesky" in name else "singular"
    _require_success(call, info, f"{name}: a matrix is {fault}")


@lowers("linalg_lu_factor_ex")
def lu_factor(call: Call, a: Value, pivot: bool = True, check_errors: bool = False) -> list[Value]:
    if not pivot:
        raise UnsupportedError("it does not pivot")
    results = _routine("getrf", a)
    if check_errors:
        _require_success(call, results[2], "a matrix is singular")
    return results


@lowers("linalg_cholesky_ex")
def cholesky(call: Call, a: Value, upper: bool = False, check_errors: bool = False) -> list[Value]:
    factor, info = _routine("potrf", a, uplo="U" if upper else "L")
    if check_errors:
        _require_success(call, info, "a matrix is not positive-definite")
    row, column = (Expr(hlo.iota(call.shape, graph.rank(a) - d, dtypes.I32)) for d in (2, 1))
    return [where(row <= column if upper else row >= column, Expr(factor), 0).value, info]


@lowers("linalg_solve_triangular")
def solve_triangular(
    call: Call, a: Value, b: Value, upper: bool, left: bool = True, unitriangular: bool = False
) -> Value:
    a, b = (broadcast(x, call.shape[:-2] + graph.shape(x)[-2:]) for x in (a, b))
    side, uplo, diag = "RL"[left], "LU"[upper], "NU"[unitriangular]
    return _routine("trsm", a, b, side=side, uplo=uplo, trans_x="N", diag=diag)[0]


@lowers("geqrf")
def householder_qr(call: Call, a: Value) -> list[Value]:
    return _routine("geqrf", a)


@lowers("linalg_householder_product")
def householder_product(call: Call, a: Value, tau: Value) -> Value:
    return _routine("orgqr", a, tau)[0]


@lowers("ormqr")
def apply_reflectors(
    call: Call, a: Value, tau: Value, b: Value, left: bool = True, transpose: bool = False
) -> Value:
    if not graph.size(tau):
        return b
    return _routine("ormqr", a, tau, b, left=left, transpose=transpose)[0]


@lowers("_linalg_eigh")
def eigh(call: Call, a: Value, triangle: str = "L", has_vectors: bool = True) -> list[Value]:
    # The rotations decide the signs of the vectors.
    is_mkl = torch.backends.mkl.is_available()
    vectors, values, info = _routine(
        "syevd", a, mode="NV"[has_vectors], uplo=triangle.upper(), classic_rotations=is_mkl
    )
    _require_success(call, info, "the eigenvalues failed to converge")
    return [values, vectors]


@lowers("_linalg_svd")
def svd(call: Call, a: Value, full: bool = False, has_vectors: bool = True, **_: Any) -> Any:
    values, left, right, info = _routine("gesdd", a, mode="SA"[full] if has_vectors else "N")[1:]
    _require_success(
        call, info, "a matrix is not finite, or the singular values failed to converge"
    )
    if not graph.size(a):
        return [_identity(tuple(x.shape)) if x.numel() else None for x in call.results]
    return [left, values, right]
