"""Random factorisations and solves, of matrices that a heavy diagonal keeps well conditioned."""

import math

import numpy as np
import scipy.linalg

from fuzz.values import COMPLEX, F32, F64, I32, UNKNOWN, Value, approximate

_LETTERS = dict(zip((F32, F64, *COMPLEX), "sdcz", strict=True))
_COMPLEX_NAMES = {"orgqr": "ungqr", "ormqr": "unmqr", "syevd": "heevd", "sytrd": "hetrd"}
_ORDERS = [1, 2, 2, 3, 3, 4, 5, 6, 8, 9, 12, 16, 17, 24, 33, 70, 70, 130]
# The oracle takes one matrix at a time.
_MAX_BATCH = 2000


def matrices(b, x, rows=list):
    """They come from `x` if it is square. With `rows` out of order, elimination has to pivot."""
    dtype = x.dtype if x.dtype in _LETTERS else b.choose([F32, F32, F64])
    is_square = x.rank >= 2 and x.size and x.shape[-1] == x.shape[-2] <= max(_ORDERS)
    if is_square and x.is_exact and math.prod(x.shape[:-2]) <= _MAX_BATCH:
        x = b.convert(x, dtype)
    else:
        n = b.choose(_ORDERS)
        batch = [b.extent(min(70, b.elements / n**2)) for _ in range(b.choose([0, 1, 1, 1]))]
        x = b.like([*batch, n, n], dtype)
    n, largest = x.shape[-1], np.nan_to_num(np.abs(x.sample.wide), posinf=0).max()
    heavy = np.eye(n) * 2.0 ** min(30, math.ceil(math.log2(8 * n * (largest + 1))))
    heavy = heavy[rows(range(n))]
    return b.apply("add", x, b.broadcast(b.source(heavy.astype(dtype)), x.shape, _last(x)))


def _last(x):
    return [x.rank - 2, x.rank - 1]


def of_each(function, dtypes):
    """`function` takes one matrix of each operand. A matrix that is not dominant goes unchecked."""

    def oracle(a, *others):
        n, batch = a.shape[-1], a.shape[:-2]
        size, found = np.abs(a.wide), []
        is_known = (size.max(-1) > 4 * (size.sum(-1) - size.max(-1))).all(-1)
        is_known &= size.max(-1).min(-1) > 0.5 * size.max((-2, -1))
        is_known &= (np.sort(size.argmax(-1), -1) == np.arange(n)).all(-1)
        for x in (a, *others):
            is_known &= (np.isfinite(x.wide) & (x.errors == 0)).all((-2, -1))
        arrays = [x.wide for x in (a, *others)]
        for at in np.ndindex(batch):
            given = [x[at] if is_known[at] else np.eye(*x.shape[-2:]) for x in arrays]
            found.append(function(*given))
        values = []
        for parts, dtype in zip(zip(*found, strict=True), dtypes, strict=True):
            result = np.reshape(parts, (*batch, *np.shape(parts[0])))
            axes = tuple(range(len(batch), result.ndim))
            known = np.expand_dims(is_known, axes)
            if dtype == I32:
                values.append(Value(result.astype(I32), np.where(known, 0 * result, UNKNOWN)))
                continue
            scale = np.abs(np.nan_to_num(result)).max(axes, keepdims=True)
            error = np.where(known, 8 * (n + 4) * np.finfo(dtype).eps * scale, UNKNOWN)
            error = np.where(np.isnan(result), UNKNOWN, error)
            values.append(approximate(np.nan_to_num(result), dtype, error, 0, signed=False))
        return values

    return oracle


def hermitian(a):
    """What the lower triangle stands for."""
    return np.tril(a, -1) + np.tril(a, -1).conj().T + np.diag(a.diagonal().real)


def lapack(b, routine, operands, oracle, **flags):
    """As JAX calls it. A flag is a letter, a truth value or an integer."""

    def layouts(tensors):
        batch = list(range(max(x.rank for x in operands) - 2))
        orders = ([*range(len(batch), x.rank), *batch[::-1]] for x in tensors)
        texts = (f"dense<{order or ''}> : tensor<{len(order)}xindex>" for order in orders)
        return f"[{', '.join(texts)}]"

    def text(flag):
        if isinstance(flag, bool):
            return str(flag).lower()
        return f"{ord(flag)} : ui8" if isinstance(flag, str) else f"{flag} : i32"

    dtype = operands[0].dtype
    routine = _COMPLEX_NAMES.get(routine, routine) if dtype in COMPLEX else routine
    results = b.ops("custom_call", operands, oracle)
    b.block.ops[-1].attributes = {
        "call_target_name": f'"lapack_{_LETTERS[dtype]}{routine}_ffi"',
        "mhlo.backend_config": f"{{{', '.join(f'{k} = {text(x)}' for k, x in flags.items())}}}",
        "operand_layouts": layouts(operands),
        "result_layouts": layouts(results),
    }
    return results


def cholesky(b, x):
    a, is_lower, is_lapack = matrices(b, x), b.chance(0.6), b.chance(0.4)

    def factor(a):
        a = a if is_lower else a.T
        is_positive = (a.diagonal().real > 0.5 * np.abs(a).max()).all()
        lower = np.linalg.cholesky(hermitian(a)) if is_positive else a * np.nan
        # Only LAPACK promises what the other triangle holds.
        both = np.where(np.tri(len(a)), lower, a if is_lapack else np.nan)
        return [both if is_lower else both.T, 0 if is_positive else np.nan][: 1 + is_lapack]

    if is_lapack:
        return lapack(b, "potrf", [a], of_each(factor, [a.dtype, I32]), uplo="UL"[is_lower])
    return b.ops("cholesky", [a], of_each(factor, [a.dtype]), lower=str(is_lower).lower())


def triangular_solve(b, x):
    a, is_left, is_lower = matrices(b, x), b.chance(0.6), b.chance(0.5)
    form = b.choose(["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
    sides = [a.shape[-1], b.choose([1, 1, 2, 3, 8, 17, 40])][:: 1 if is_left else -1]

    def solve(a, y):
        if np.abs(a.diagonal()).min() < 0.5 * np.abs(a).max():
            return [y * np.nan]
        a = np.tril(a) if is_lower else np.triu(a)
        a = {"NO_TRANSPOSE": a, "TRANSPOSE": a.T, "ADJOINT": a.conj().T}[form]
        return [np.linalg.solve(a, y) if is_left else np.linalg.solve(a.T, y.T).T]

    operands, oracle = [a, b.like([*a.shape[:-2], *sides], a.dtype)], of_each(solve, [a.dtype])
    if b.chance(0.4):
        flags = {"side": "RL"[is_left], "uplo": "UL"[is_lower], "diag": "N"}
        return lapack(b, "trsm", operands, oracle, trans_x=form[0].replace("A", "C"), **flags)
    return b.ops(
        "triangular_solve",
        operands,
        oracle,
        left_side=str(is_left).lower(),
        lower=str(is_lower).lower(),
        unit_diagonal="false",
        transpose_a=f"#stablehlo<transpose {form}>",
    )


def lu(b, x):
    def factor(a):
        both, pivots = scipy.linalg.lu_factor(a)
        return both, pivots + 1, 0

    a = matrices(b, x, b.shuffled)
    return lapack(b, "getrf", [a], of_each(factor, [a.dtype, I32, I32]))


def qr(b, x):
    def factor(a):
        is_clear = np.abs(a.diagonal().real).min() > 0.5 * np.abs(a).max()
        both, scales = np.linalg.qr(a, "raw")
        # No reflection is made where a column is zero below the diagonal, which rounding decides.
        is_clear &= (np.abs(np.triu(both, 1)).max(1)[1:-1] > 1e-4).all()
        return (both.T, scales) if is_clear else (a * np.nan, scales * np.nan)

    a = matrices(b, x)
    return lapack(b, "geqrf", [a], of_each(factor, [a.dtype] * 2))
