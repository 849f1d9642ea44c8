"""`triangular_solve` and `cholesky`, by blocked substitution.

Both find one row after another from the rows above it, in a stack of matrices `[batch, row,
column]`. Loops run over blocks of rows, then smaller blocks, then rows, so the number of ops does
not grow with the order, and most of the work is products of blocks. No block is inverted, as that
would not be backward stable.

A matrix is padded to whole blocks with trailing zeros. What they turn into is never read, since
nothing depends on a later row or column.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, stablehlo
from hloom.dialect.dtypes import F32, I64
from hloom.dialect.views import DotDims
from hloom.transforms.normalize.decompose import decomposition

# Up to this order, blocks cost more to compile than they save.
MAX_UNBLOCKED = 48
SMALL_BLOCK = 16
LARGE_BLOCK = 128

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
    blocks, padded = _blocking(order)
    a, b = _resize(a, padded, padded), _resize(b, padded, columns)
    x = _resize(_solve(a, b, blocks, graph.flag(op, "unit_diagonal")), order, columns)
    if not is_lower:
        x = hlo.reverse(x, (1,))
    return _unstack(x if is_left else _transpose(x), op.result)


def _solve(a: Value, b: Value, blocks: Sequence[int], unit_diagonal: bool) -> Value:
    """Solve `a x = b`, reading only the lower triangle of `a`."""
    _, order, columns = graph.shape(b)
    height = blocks[0] if blocks else 1
    zero = _index(0)

    def solve_rows(row: Value, x: Value) -> Value:
        def eliminate(k: Value, rows: Value) -> Value:
            left, above = _tile(a, row, k, height, height), _tile(x, k, zero, height, columns)
            return hlo.subtract(rows, hlo.dot_general(left, above, _PRODUCT))

        rows = _tile(x, row, zero, height, columns)
        if blocks:
            rows = _for(zero, row, height, rows, eliminate)
            rows = _solve(_tile(a, row, row, height, height), rows, blocks[1:], unit_diagonal)
        else:
            rows = hlo.subtract(rows, _sum_above(_transpose(_tile(a, row, zero, 1, order)), x, row))
            if not unit_diagonal:
                rows = hlo.divide(rows, _spread(_tile(a, row, row, 1, 1), rows))
        return _store(x, rows, row, zero)

    return _for(zero, _index(order), height, b, solve_rows)


@decomposition("stablehlo.cholesky")
def cholesky(op: Operation) -> Value:
    if not graph.size(op.result):
        return op.operands[0]
    a, is_lower = _stack(op.operands[0]), graph.flag(op, "lower")
    shape, order = graph.shape(a), graph.shape(a)[1]
    blocks, padded = _blocking(order)
    # The transpose of a = l l* is u* u, where u is the transpose of l.
    a = _resize(_transpose(a) if is_lower else a, padded, padded)
    u = _resize(_factor(a, _index(0), blocks), order, order)
    # A pivot that is not positive is NaN, and so is every later one.
    last = _real(hlo.slice_(u, (0, order - 1, order - 1), shape))
    is_definite = _spread(hlo.compare("EQ", last, last), u)
    nan = complex(np.nan, np.nan) if graph.dtype(u).is_complex else np.nan
    in_triangle = hlo.compare("LE", hlo.iota(shape, 1, I64), hlo.iota(shape, 2, I64))
    u = hlo.select(is_definite, u, hlo.full_like(u, nan))
    u = hlo.select(in_triangle, u, hlo.full_like(u, 0))
    return _unstack(_transpose(u) if is_lower else u, op.result)


def _factor(panel: Value, first: Value, blocks: Sequence[int]) -> Value:
    """The rows of `u` from `first` on, given those of `a` less what the rows above add to them."""
    _, count, columns = graph.shape(panel)
    height = blocks[0] if blocks else 1
    zero = _index(0)

    def factor_rows(row: Value, u: Value) -> Value:
        diagonal = hlo.add(first, row)

        def eliminated(column: Value, width: int) -> Value:
            def eliminate(k: Value, tile: Value) -> Value:
                left = _conjugate(_tile(u, k, diagonal, height, height))
                above = _tile(u, k, column, height, width)
                return hlo.subtract(tile, hlo.dot_general(left, above, _TRANSPOSED_PRODUCT))

            return _for(zero, row, height, _tile(u, row, column, height, width), eliminate)

        def fill(column: Value, rows: Value) -> Value:
            return _store(rows, eliminated(column, height), zero, column)

        if not blocks:
            weights = _conjugate(_tile(u, zero, diagonal, count, 1))
            rows = hlo.subtract(_tile(u, row, zero, 1, columns), _sum_above(weights, u, row))
            return _store(u, _divide_by_pivot(rows, diagonal), row, zero)
        if height > SMALL_BLOCK:
            # Leaving out the tiles left of the diagonal saves two thirds of the work.
            rows = hlo.full((graph.shape(u)[0], height, columns), 0, graph.dtype(u))
            rows = _for(diagonal, _index(columns), height, rows, fill)
        else:
            rows = eliminated(zero, columns)
        return _store(u, _factor(rows, diagonal, blocks[1:]), row, zero)

    return _for(zero, _index(count), height, panel, factor_rows)


def _divide_by_pivot(row: Value, diagonal: Value) -> Value:
    """A finished row of the factor: zeros, the root of the pivot, and the rest divided by that."""
    pivot = _real(_tile(row, _index(0), diagonal, 1, 1))
    is_positive = hlo.compare("GT", pivot, hlo.full_like(pivot, 0))
    root = _spread(hlo.select(is_positive, hlo.sqrt(pivot), hlo.full_like(pivot, np.nan)), row)
    column, diagonal = hlo.iota(graph.shape(row), 2, I64), _spread(diagonal, row)
    is_right, zero = hlo.compare("GT", column, diagonal), hlo.full_like(root, 0)
    leading = hlo.select(hlo.compare("EQ", column, diagonal), root, zero)
    real = hlo.select(is_right, hlo.divide(_real(row), root), leading)
    if not graph.dtype(row).is_complex:
        return real
    return hlo.complex_(real, hlo.select(is_right, hlo.divide(hlo.imag(row), root), zero))


def _sum_above(weights: Value, x: Value, row: Value) -> Value:
    """The sum of the rows of `x` above `row`, each times its entry in the column `weights`."""
    batch, _, columns = shape = graph.shape(x)
    is_above = hlo.compare("LT", hlo.iota(shape, 1, I64), _spread(row, x))
    terms = hlo.select(is_above, hlo.multiply(_spread(weights, x), x), hlo.full_like(x, 0))
    [total] = hlo.reduce([terms], [hlo.full((), 0, graph.dtype(x))], [1], hlo.add)
    return hlo.reshape(total, (batch, 1, columns))


def _blocking(order: int) -> tuple[tuple[int, ...], int]:
    """The heights of the blocks, outermost first, and the order padded to whole blocks."""
    if order <= MAX_UNBLOCKED:
        return (), order
    if order <= 2 * LARGE_BLOCK:
        return (SMALL_BLOCK,), math.ceil(order / SMALL_BLOCK) * SMALL_BLOCK
    count = math.ceil(order / LARGE_BLOCK)
    height = math.ceil(order / count / SMALL_BLOCK) * SMALL_BLOCK
    return (height, SMALL_BLOCK), math.ceil(order / height) * height


def _for(
    start: Value, stop: Value, step: int, carry: Value, body: Callable[[Value, Value], Value]
) -> Value:
    return hlo.while_(
        [start, carry],
        lambda i, _: hlo.compare("LT", i, stop),
        lambda i, value: [hlo.add(i, _index(step)), body(i, value)],
    )[1]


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
