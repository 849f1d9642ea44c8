"""Reducers whose element types are wider than those of the inputs (reduce_c6, scatter_c23)."""

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.transforms.normalize.decompose import decomposition

PROMOTING = ("stablehlo.reduce", "stablehlo.reduce_window", "stablehlo.scatter")


@decomposition(*PROMOTING)
def promote_operands(op: Operation) -> list[Value] | None:
    count = len(op.results)
    positions = [*range(count), *range(len(op.operands) - count, len(op.operands))]
    wanted = dict(zip(positions, graph.body(op).arguments, strict=True))
    if all(op.operands[i].type.element_type == x.type.element_type for i, x in wanted.items()):
        return None
    operands = {i: _converted(op.operands[i], x.type.element_type) for i, x in wanted.items()}
    copy = graph.clone(op, {})
    for position, operand in operands.items():
        copy.operands[position] = operand
    return list(copy.results)


def _converted(x: Value, element: Type) -> Value:
    """The type may be a quantised one, which is no `DType`."""
    type_ = ir.RankedTensorType.get(graph.shape(x), element)
    return x if x.type == type_ else hlo.create("convert", [x], [type_]).result
