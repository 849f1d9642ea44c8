"""JAX's `lapack_*_ffi` custom calls, as `@hloom.lapack` on real tensors in Fortran's order."""

import math
from collections.abc import Sequence

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import BOOL
from hloom.dialect.graph import Shape
from hloom.transforms import lapack
from hloom.transforms.normalize.expression import Expr, where
from hloom.transforms.normalize.shapes.dynamic_ops import output_shape
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, rule_key, shape_error

# These may print, or never return, on an element that is not finite.
_NEED_FINITE = ("gees", "geev", "gesdd", "gesvd")
# The status by which LAPACK's own check for NaN refuses a matrix.
_BAD_MATRIX = -4


@rule(*(f"@lapack_{routine}_ffi" for routine in lapack.ROUTINES))
def lapack_call(op: Operation, known: Evaluator) -> list[Value]:
    routine = rule_key(op).split("_")[1]
    shape_operands = graph.integers(op, "indices_of_shape_operands")
    operands = [x for i, x in enumerate(op.operands) if i not in shape_operands]
    batch = _batch(op, operands)
    flags = _flags(op)
    try:
        shapes = [graph.shape(x)[len(batch) :] for x in operands]
        call = lapack.Call(routine, {x.name: x.attr for x in flags}, shapes)
    except ValueError as error:
        raise shape_error(op, f"is invalid: {error}") from None
    for x, array in zip(operands, call.operands.values(), strict=True):
        if x.type != (wanted := array.dtype.tensor([*batch, *array.shape])):
            raise shape_error(op, f"is given {x.type} where it takes {wanted}")
    if len(op.results) != max(call.results) + 1:
        raise shape_error(op, f"must have {max(call.results) + 1} results")

    stored = [_stored(x, batch) for x in operands]
    if needs_finite := routine[1:] in _NEED_FINITE:
        stored[0], is_finite = _finite_or_zero(stored[0])
    attributes = {
        "call_target_name": ir.StringAttr.get(lapack.TARGET),
        lapack.ROUTINE: ir.StringAttr.get(routine),
        lapack.FLAGS: flags,
    }
    types = [array.stored(math.prod(batch)) for array in call.results.values()]
    outputs = list(hlo.create("custom_call", stored, types, attributes).results)
    if needs_finite:
        outputs[-1] = where(is_finite, Expr(outputs[-1]), _BAD_MATRIX).value
    results = {
        position: _restored(x, array, batch)
        for x, (position, array) in zip(outputs, call.results.items(), strict=True)
    }
    if routine in ("sgeev", "dgeev"):
        results |= {i: _eigenvectors(results[i], results[1]) for i in (2, 3) if i in results}

    def unused(position: int) -> Value:
        result = op.results[position]
        shape = graph.shape(result)
        if shape_operands:
            shape = output_shape(op, known, op.operands[shape_operands[position]], position)
        return hlo.full(shape, 0, graph.dtype(result))

    return [results[i] if i in results else unused(i) for i in range(len(op.results))]


def _batch(op: Operation, operands: Sequence[Value]) -> Shape:
    """The batch dimensions. The layouts must say that matrices are stored by columns."""
    rank = max(map(graph.rank, operands))
    by_columns = [rank - 2, rank - 1, *range(rank - 3, -1, -1)]
    for name, values in (("operand_layouts", operands), ("result_layouts", op.results)):
        layouts = list(op.attributes[name]) if name in op.attributes else [[]] * len(values)
        for x, layout in zip(values, layouts, strict=False):
            if graph.rank(x) == rank and _dimensions(layout) != by_columns:
                raise shape_error(op, f"needs matrices whose {name} are {by_columns}")
    return next(graph.shape(x)[:-2] for x in operands if graph.rank(x) == rank)


def _dimensions(layout: Sequence[int]) -> list[int]:
    return [layout[i] for i in range(len(layout))]


def _flags(op: Operation) -> ir.DictAttr:
    names = ("mhlo.backend_config", "backend_config")
    found = (op.attributes[name] for name in names if name in op.attributes)
    return next((x for x in found if isinstance(x, ir.DictAttr)), ir.DictAttr.get({}))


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


def _eigenvectors(packed: Value, imaginary_values: Value) -> Value:
    """A conjugate pair of vectors is two columns, the real part and then the imaginary part."""
    shape, last = graph.shape(packed), graph.rank(packed) - 1
    zero, others = hlo.full((), 0, graph.dtype(packed)), [0] * last
    before, after = (Expr(hlo.pad(packed, zero, [*others, d], [*others, -d])) for d in (1, -1))
    sign = Expr(hlo.broadcast_in_dim(imaginary_values, shape, [*range(last - 1), last]))
    own = Expr(packed)
    imaginary = where(sign > 0, after, where(sign < 0, -own, 0))
    return hlo.complex_(where(sign < 0, before, own).value, imaginary.value)
