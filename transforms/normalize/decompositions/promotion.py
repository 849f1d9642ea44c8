"""Reducers whose element types are wider than those of the inputs (reduce_c6, scatter_c23)."""

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.normalize.decompose import decomposition


@decomposition("stablehlo.reduce", "stablehlo.reduce_window", "stablehlo.scatter")
def promote_operands(op: Operation) -> list[Value] | None:
    count = len(op.results)
    positions = [*range(count), *range(len(op.operands) - count, len(op.operands))]
    wanted = dict(zip(positions, graph.body(op).arguments, strict=True))
    if all(op.operands[i].type.element_type == x.type.element_type for i, x in wanted.items()):
        return None
    operands = {i: hlo.convert(op.operands[i], graph.dtype(x)) for i, x in wanted.items()}
    copy = graph.clone(op, {})
    for position, operand in operands.items():
        copy.operands[position] = operand
    return list(copy.results)
