"""`triangular_solve` and `cholesky`, as the routines that hloom generates.

Both find rows from the rows above them, in a stack of matrices `[batch, row, column]`. A large
matrix is taken in a loop over blocks of rows, so that most of the work is products of blocks. No
block is inverted, as that would not be backward stable.

A matrix is padded to whole blocks with trailing zeros. What they turn into is never read, since
nothing depends on a later row or column.
"""

import math
from collections.abc import Callable

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, stablehlo
from hloom.dialect.dtypes import BOOL, F32, I64
from hloom.dialect.views import DotDims
from hloom.transforms import lapack
from hloom.transforms.normalize import fortran
from hloom.transforms.normalize.decompose import decomposition

_BLOCK = 128
_BLOCK_UNIT = 16

_PRODUCT = DotDims((0,), (0,), (2,), (1,))
_TRANSPOSED_PRODUCT = DotDims((0,), (0,), (1,), (1,))


@decomposition("stablehlo.triangular_solve")
def triangular_solve(op: Operation) -> Value:
    if not graph.size(op.result):
        return op.operands[1]
    a, b = map(_stack, op.operands)
    transpose_a = stablehlo.TransposeAttr(op.attributes["transpose_a"]).value
    is_left, is_lower = graph.flag(op, "left_side"), graph.flag(op, "lower")
    if transpose_a == "ADJOINT":
        a = _conjugate(a)
    # x a = b is a' x' = b', and an upper triangle read backwards is a lower one.
    if (transpose_a != "NO_TRANSPOSE") == is_left:
        a, is_lower = _transpose(a), not is_lower
    if not is_left:
        b = _transpose(b)
    if not is_lower:
        a, b = hlo.reverse(a, (1, 2)), hlo.reverse(b, (1,))
    _, order, columns = graph.shape(b)
    height, padded = _blocking(order)
    a, b = _resize(a, padded, padded), _resize(b, padded, columns)
    x = _resize(_solve(a, b, height, graph.flag(op, "unit_diagonal")), order, columns)
    if not is_lower:
        x = hlo.reverse(x, (1,))
    return _unstack(x if is_left else _transpose(x), op.result)


def _solve(a: Value, b: Value, height: int, unit_diagonal: bool) -> Value:
    """Solve `a x = b`, reading only the lower triangle of `a`."""
    _, order, columns = graph.shape(b)
    if order == height:
        diagonal = "U" if unit_diagonal else "N"
        return _on_transposes("trsm", [a, b], side="R", uplo="U", trans_x="N", diag=diagonal)
    zero = _index(0)

    def solve_rows(row: Value, x: Value) -> Value:
        def eliminate(k: Value, rows: Value) -> Value:
            left, above = _tile(a, row, k, height, height), _tile(x, k, zero, height, columns)
            return hlo.subtract(rows, hlo.dot_general(left, above, _PRODUCT))

        rows = _for(zero, row, height, _tile(x, row, zero, height, columns), eliminate)
        rows = _solve(_tile(a, row, row, height, height), rows, height, unit_diagonal)
        return _store(x, rows, row, zero)

    return _for(zero, _index(order), height, b, solve_rows)


@decomposition("stablehlo.cholesky")
def cholesky(op: Operation) -> Value:
    if not graph.size(op.result):
        return op.operands[0]
    a, is_lower = _stack(op.operands[0]), graph.flag(op, "lower")
    shape, order = graph.shape(a), graph.shape(a)[1]
    height, padded = _blocking(order)
    # The transpose of a = l l* is u* u, where u is the transpose of l.
    a = _resize(_transpose(a) if is_lower else a, padded, padded)
    u = _resize(_factor(a, height), order, order)
    row, column = hlo.iota(shape, 1, I64), hlo.iota(shape, 2, I64)
    is_positive = hlo.compare("GT", _real(u), hlo.full_like(_real(u), 0))
    is_sound = hlo.or_(is_positive, hlo.compare("NE", row, column))
    (is_definite,) = hlo.reduce([is_sound], [hlo.full((), True, BOOL)], [1, 2], hlo.and_)
    nan = complex(np.nan, np.nan) if graph.dtype(u).is_complex else np.nan
    u = hlo.select(_spread(is_definite, u), u, hlo.full_like(u, nan))
    u = hlo.select(hlo.compare("LE", row, column), u, hlo.full_like(u, 0))
    return _unstack(_transpose(u) if is_lower else u, op.result)


def _factor(a: Value, height: int) -> Value:
    """The upper triangle of the result is the factor, and the rest is anything."""
    batch, order, _ = graph.shape(a)
    if order == height:
        return _on_transposes("potrf", [a], uplo="L")
    zero = _index(0)

    def factor_rows(row: Value, u: Value) -> Value:
        def fill(column: Value, rows: Value) -> Value:
            def eliminate(k: Value, tile: Value) -> Value:
                left = _conjugate(_tile(u, k, row, height, height))
                above = _tile(u, k, column, height, height)
                return hlo.subtract(tile, hlo.dot_general(left, above, _TRANSPOSED_PRODUCT))

            tile = _for(zero, row, height, _tile(u, row, column, height, height), eliminate)
            return _store(rows, tile, zero, column)

        # Leaving out the tiles left of the diagonal saves two thirds of the work.
        rows = hlo.full((batch, height, order), 0, graph.dtype(u))
        rows = _for(row, _index(order), height, rows, fill)
        corner = _factor(_tile(rows, zero, row, height, height), height)
        rows = _solve(_conjugate(_transpose(corner)), rows, height, False)
        return _store(u, _store(rows, corner, zero, row), row, zero)

    return _for(zero, _index(order), height, a, factor_rows)


def _on_transposes(family: str, operands: list[Value], **letters: str) -> Value:
    """The routines take matrices by columns, so these transposes cancel against their own."""
    routine = lapack.routine_for(family, graph.dtype(operands[0]))
    flags, batch = lapack.letter_flags(letters), graph.shape(operands[0])[:1]
    return _transpose(fortran.call(routine, flags, list(map(_transpose, operands)), batch)[0])


def _blocking(order: int) -> tuple[int, int]:
    """The height of a block, and the order padded to whole blocks."""
    if order <= lapack.MAX_TRIANGLE:
        return order, order
    height = math.ceil(order / math.ceil(order / _BLOCK) / _BLOCK_UNIT) * _BLOCK_UNIT
    return height, math.ceil(order / height) * height


def _for(
    start: Value, stop: Value, step: int, carry: Value, body: Callable[[Value, Value], Value]
) -> Value:
    return hlo.for_(start, stop, step, [carry], body)[0]


def _index(value: int) -> Value:
    return hlo.full((), value, I64)


def _tile(x: Value, row: Value, column: Value, height: int, width: int) -> Value:
    return hlo.dynamic_slice(x, [_index(0), row, column], (graph.shape(x)[0], height, width))


def _store(x: Value, tile: Value, row: Value, column: Value) -> Value:
    return hlo.dynamic_update_slice(x, tile, [_index(0), row, column])


def _spread(x: Value, like: Value) -> Value:
    return hlo.broadcast_in_dim(x, graph.shape(like), range(graph.rank(x)))


def _resize(x: Value, rows: int, columns: int) -> Value:
    batch, height, width = graph.shape(x)
    if rows <= height:
        return hlo.slice_(x, (0, 0, 0), (batch, rows, columns))
    zero = hlo.full((), 0, graph.dtype(x))
    return hlo.pad(x, zero, (0, 0, 0), (0, rows - height, columns - width))


def _stack(x: Value) -> Value:
    *batch, rows, columns = graph.shape(x)
    x = hlo.reshape(x, (math.prod(batch), rows, columns))
    return hlo.convert(x, F32) if graph.dtype(x).is_narrow_float else x


def _unstack(x: Value, like: Value) -> Value:
    return hlo.reshape(hlo.convert(x, graph.dtype(like)), graph.shape(like))


def _transpose(x: Value) -> Value:
    return hlo.transpose(x, (0, 2, 1))


def _real(x: Value) -> Value:
    return hlo.real(x) if graph.dtype(x).is_complex else x


def _conjugate(x: Value) -> Value:
    return hlo.complex_(hlo.real(x), hlo.negate(hlo.imag(x))) if graph.dtype(x).is_complex else x
