"""Reducers whose element types are wider than those of the inputs (reduce_c6, scatter_c23)."""

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.transforms.normalize.decompose import decomposition

PROMOTING = tuple(
    f"stablehlo.{name}"
    for name in (
        "all_reduce",
        "reduce",
        "reduce_scatter",
        "reduce_window",
        "scatter",
        "select_and_scatter",
    )
)


def _reduced(op: Operation) -> dict[int, Value]:
    """For each operand that goes into the reducer, an argument of the type that it takes there."""
    count, arguments = len(op.results), graph.body(op, len(op.regions) - 1).arguments
    if op.name in ("stablehlo.all_reduce", "stablehlo.reduce_scatter"):
        return dict.fromkeys(range(count), arguments[0])
    if op.name == "stablehlo.select_and_scatter":
        return dict.fromkeys((1, 2), arguments[0])
    positions = [*range(count), *range(len(op.operands) - count, len(op.operands))]
    return dict(zip(positions, arguments, strict=True))


@decomposition("stablehlo.reduce", "stablehlo.reduce_window", "stablehlo.scatter")
def promote_operands(op: Operation) -> list[Value] | None:
    wanted = _reduced(op)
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
