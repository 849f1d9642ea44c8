"""Random factorisations and solves, of matrices that a heavy diagonal keeps well conditioned."""

import math

import numpy as np
import scipy.linalg

from fuzz import elementwise
from fuzz.values import COMPLEX, F32, F64, I32, UNKNOWN, Value, approximate

_LETTERS = dict(zip((F32, F64, *COMPLEX), "sdcz", strict=True))
_ORDERS = [1, 2, 2, 3, 3, 4, 5, 6, 8, 9, 12, 16, 17, 24, 33, 70, 70, 130]


def _matrices(b, x, is_shuffled=False):
    """They come from `x` if it is square. With rows out of order, LU has to pivot."""
    dtype = x.dtype if x.dtype in _LETTERS else b.choose([F32, F32, F64])
    if x.rank >= 2 and x.size and x.is_exact and x.shape[-1] == x.shape[-2] <= max(_ORDERS):
        x = b.convert(x, dtype)
    else:
        n = b.choose(_ORDERS)
        batch = [b.extent(min(70, b.elements / n**2)) for _ in range(b.choose([0, 1, 1, 1]))]
        x = b.like([*batch, n, n], dtype)
    n, largest = x.shape[-1], np.nan_to_num(np.abs(x.sample.wide), posinf=0).max()
    heavy = np.eye(n) * 2.0 ** min(30, math.ceil(math.log2(8 * n * (largest + 1))))
    heavy = heavy[b.shuffled(range(n))] if is_shuffled else heavy
    return b.apply("add", x, b.broadcast(b.source(heavy.astype(dtype)), x.shape, _last(x)))


def _last(x):
    return [x.rank - 2, x.rank - 1]


def _oracle(function, dtypes):
    """`function` takes one matrix of each operand. A matrix that is not dominant goes unchecked."""

    def oracle(a, *others):
        n, batch = a.shape[-1], a.shape[:-2]
        size, found = np.abs(a.wide), []
        is_known = (size.max(-1) > 4 * (size.sum(-1) - size.max(-1))).all(-1)
        is_known &= size.max(-1).min(-1) > 0.5 * size.max((-2, -1))
        is_known &= (np.sort(size.argmax(-1), -1) == np.arange(n)).all(-1)
        for x in (a, *others):
            is_known &= (np.isfinite(x.wide) & (x.errors == 0)).all((-2, -1))
        for at in np.ndindex(batch):
            given = [x.wide[at] if is_known[at] else np.eye(*x.shape[-2:]) for x in (a, *others)]
            found.append(function(*given))
        values = []
        for parts, dtype in zip(zip(*found, strict=True), dtypes, strict=True):
            result = np.reshape(parts, (*batch, *np.shape(parts[0])))
            axes = tuple(range(len(batch), result.ndim))
            known = np.expand_dims(is_known, axes)
            if dtype == I32:
                values.append(Value(result.astype(I32), np.where(known, 0, UNKNOWN)))
                continue
            scale = np.abs(np.nan_to_num(result)).max(axes, keepdims=True)
            error = np.where(known, 8 * (n + 4) * np.finfo(dtype).eps * scale, UNKNOWN)
            error = np.where(np.isnan(result), UNKNOWN, error)
            values.append(approximate(np.nan_to_num(result), dtype, error, 0, signed=False))
        return values

    return oracle


def _hermitian(a):
    """What the lower triangle stands for."""
    return np.tril(a, -1) + np.tril(a, -1).conj().T + np.diag(a.diagonal().real)


def _lapack(b, routine, a, function, dtypes, ranks, config="{}"):
    """As JAX calls it. `ranks` are those of the results, beyond the batch."""

    def layouts(ranks):
        batch = list(range(a.rank - 2))[::-1]
        orders = ([*range(len(batch), len(batch) + rank), *batch] for rank in ranks)
        texts = (f"dense<{order or ''}> : tensor<{len(order)}xindex>" for order in orders)
        return f"[{', '.join(texts)}]"

    attributes = {
        "call_target_name": f'"lapack_{_LETTERS[a.dtype]}{routine}_ffi"',
        "mhlo.backend_config": config,
        "operand_layouts": layouts([2]),
        "result_layouts": layouts(ranks),
    }
    return b.ops("custom_call", [a], _oracle(function, dtypes), **attributes)


def cholesky(b, x):
    def factor(a):
        is_positive = (a.diagonal().real > 0.5 * np.abs(a).max()).all()
        lower = np.linalg.cholesky(_hermitian(a)) if is_positive else a * np.nan
        return [np.where(np.tri(len(a)), lower, np.nan)]

    a = _matrices(b, x)
    return b.ops("cholesky", [a], _oracle(factor, [a.dtype]), lower="true")


def triangular_solve(b, x):
    a, is_left, is_lower = _matrices(b, x), b.chance(0.6), b.chance(0.5)
    form = b.choose(["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
    sides = [a.shape[-1], b.choose([1, 1, 2, 3, 8, 17, 40])][:: 1 if is_left else -1]

    def solve(a, y):
        if np.abs(a.diagonal()).min() < 0.5 * np.abs(a).max():
            return [y * np.nan]
        a = np.tril(a) if is_lower else np.triu(a)
        a = {"NO_TRANSPOSE": a, "TRANSPOSE": a.T, "ADJOINT": a.conj().T}[form]
        return [np.linalg.solve(a, y) if is_left else np.linalg.solve(a.T, y.T).T]

    return b.ops(
        "triangular_solve",
        [a, b.like([*a.shape[:-2], *sides], a.dtype)],
        _oracle(solve, [a.dtype]),
        left_side=str(is_left).lower(),
        lower=str(is_lower).lower(),
        unit_diagonal="false",
        transpose_a=f"#stablehlo<transpose {form}>",
    )


def lu(b, x):
    def factor(a):
        both, pivots = scipy.linalg.lu_factor(a)
        return both, pivots + 1, 0

    a = _matrices(b, x, is_shuffled=True)
    return _lapack(b, "getrf", a, factor, [a.dtype, I32, I32], [2, 1, 0])


def qr(b, x):
    def factor(a):
        is_clear = np.abs(a.diagonal().real).min() > 0.5 * np.abs(a).max()
        both, scales = np.linalg.qr(a, "raw")
        # No reflection is made where a column is zero below the diagonal, which rounding decides.
        is_clear &= (np.abs(np.triu(both, 1)).max(1)[1:-1] > 1e-4).all()
        return (both.T, scales) if is_clear else (a * np.nan, scales * np.nan)

    a = _matrices(b, x)
    return _lapack(b, "geqrf", a, factor, [a.dtype] * 2, [2, 1])


def eigenvalues(b, x):
    a = _matrices(b, x)
    if a.dtype in COMPLEX:
        return elementwise.binary(b, a)

    def solve(a):
        return a * np.nan, np.linalg.eigvalsh(a), 0

    config = f"{{mode = {ord(b.choose('NV'))} : ui8, uplo = {ord('L')} : ui8}}"
    return _lapack(b, "syevd", a, solve, [a.dtype, a.dtype, I32], [2, 1, 0], config)
