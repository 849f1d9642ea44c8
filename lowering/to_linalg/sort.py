"""`sort`, which has no linalg form."""

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.native import Var
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, rule
from hloom.lowering.to_linalg.elementwise import scalar_region


@rule("sort")
def _sort(op: Operation, tensors: Tensors) -> list[Value]:
    operands = [tensors[x] for x in op.operands]
    attributes = {"dimension": graph.i64_attribute(views.sort_dimension(op))}
    types = [x.type for x in operands]
    sort = ir.Operation.create(ops.SORT, types, operands, attributes, regions=1)
    block = sort.regions[0].blocks.append(*[t.element_type for t in types for _ in range(2)])
    with ir.InsertionPoint(block):
        ops.yield_(scalar_region(graph.body(op), [Var(x) for x in block.arguments], tensors))
    return list(builder.anchor(sort).results)
