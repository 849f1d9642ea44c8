"""JAX's `lapack_*_ffi` custom calls, checked, and as `@hloom.lapack`."""

from collections.abc import Sequence

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.graph import Shape
from hloom.transforms import lapack
from hloom.transforms.normalize import fortran
from hloom.transforms.normalize.expression import Expr, where
from hloom.transforms.normalize.shapes.dynamic_ops import output_shape
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, rule_key, shape_error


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

    results = fortran.call(routine, flags, operands, batch)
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


def _eigenvectors(packed: Value, imaginary_values: Value) -> Value:
    """A conjugate pair of vectors is two columns, the real part and then the imaginary part."""
    shape, last = graph.shape(packed), graph.rank(packed) - 1
    zero, others = hlo.full((), 0, graph.dtype(packed)), [0] * last
    before, after = (Expr(hlo.pad(packed, zero, [*others, d], [*others, -d])) for d in (1, -1))
    sign = Expr(hlo.broadcast_in_dim(imaginary_values, shape, [*range(last - 1), last]))
    own = Expr(packed)
    imaginary = where(sign > 0, after, where(sign < 0, -own, 0))
    return hlo.complex_(where(sign < 0, before, own).value, imaginary.value)
