"""Builds `@hloom.lapack`, which takes real tensors in Fortran's order, on ordinary tensors."""

import math
from collections.abc import Sequence

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Attribute, Value, ir
from hloom.dialect.dtypes import BOOL
from hloom.dialect.graph import Shape
from hloom.transforms import lapack
from hloom.transforms.normalize.expression import Expr, where

# These may print, or never return, on an element that is not finite.
_NEED_FINITE = ("gees", "geev", "gesdd", "gesvd")
# The status by which LAPACK's own check for NaN refuses a matrix.
_BAD_MATRIX = -4


def call(
    routine: str, flags: Attribute, operands: Sequence[Value], batch: Shape
) -> dict[int, Value]:
    """The results that the routine computes, by their positions among JAX's."""
    shapes = [graph.shape(x)[len(batch) :] for x in operands]
    results = lapack.Call(routine, {x.name: x.attr for x in flags}, shapes).results
    stored = [_stored(x, batch) for x in operands]
    if needs_finite := routine[1:] in _NEED_FINITE:
        stored[0], is_finite = _finite_or_zero(stored[0])
    attributes = {
        "call_target_name": ir.StringAttr.get(lapack.TARGET),
        lapack.ROUTINE: ir.StringAttr.get(routine),
        lapack.FLAGS: flags,
    }
    types = [array.stored(math.prod(batch)) for array in results.values()]
    outputs = list(hlo.create("custom_call", stored, types, attributes).results)
    if needs_finite:
        outputs[-1] = where(is_finite, Expr(outputs[-1]), _BAD_MATRIX).value
    return {
        position: _restored(x, array, batch)
        for x, (position, array) in zip(outputs, results.items(), strict=True)
    }


def _in_reverse(x: Value) -> Value:
    return hlo.transpose(x, [0, *range(graph.rank(x) - 1, 0, -1)])


def _stored(x: Value, batch: Shape) -> Value:
    x = _in_reverse(hlo.reshape(x, [math.prod(batch), *graph.shape(x)[len(batch) :]]))
    return hlo.as_pairs(x) if graph.dtype(x).is_complex else x


def _restored(x: Value, array: lapack.Array, batch: Shape) -> Value:
    x = hlo.from_pairs(x) if array.dtype.is_complex else x
    return hlo.reshape(_in_reverse(x), [*batch, *array.shape])


def _finite_or_zero(x: Value) -> tuple[Value, Expr]:
    """`x` with zeros for each matrix that is not all finite, and which matrices are."""
    inner = range(1, graph.rank(x))
    (is_finite,) = hlo.reduce([hlo.is_finite(x)], [hlo.full((), True, BOOL)], inner, hlo.and_)
    mask = Expr(hlo.broadcast_in_dim(is_finite, graph.shape(x), [0]))
    return where(mask, Expr(x), 0).value, Expr(is_finite)
