"""`scatter`, which has no linalg form."""

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.native import Var
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, rule
from hloom.lowering.to_linalg.elementwise import scalar_region
from hloom.lowering.to_linalg.reductions import mark_reducer


@rule("scatter")
def _scatter(op: Operation, tensors: Tensors) -> list[Value]:
    count, operands = len(op.results), [tensors[x] for x in op.operands]
    attributes = {
        "scatter_dimension_numbers": op.attributes["scatter_dimension_numbers"],
        "signed_indices": ir.BoolAttr.get(graph.dtype(op.operands[count]).is_signed),
    }
    types = [x.type for x in operands[:count]]
    scatter = ir.Operation.create(ops.SCATTER, types, operands, attributes, regions=1)
    mark_reducer(scatter, graph.body(op), list(map(graph.dtype, op.results)))
    block = scatter.regions[0].blocks.append(*[type_.element_type for type_ in types] * 2)
    with ir.InsertionPoint(block):
        ops.yield_(scalar_region(graph.body(op), [Var(x) for x in block.arguments], tensors))
    return list(builder.anchor(scatter).results)
