"""Calls of LAPACK, which have no linalg form."""

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value, ir
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, rule
from hloom.transforms import lapack


@rule(lapack.TARGET)
def _lapack(op: Operation, tensors: Tensors) -> list[Value]:
    types, operands = [x.type for x in op.results], [tensors[x] for x in op.operands]
    call = ir.Operation.create(ops.LAPACK, types, operands, graph.attributes(op))
    return list(builder.anchor(call).results)
