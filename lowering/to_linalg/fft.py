"""Fourier transforms, which have no linalg form."""

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value, ir
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, rule
from hloom.transforms import fourier


@rule(fourier.TARGET)
def _fft(op: Operation, tensors: Tensors) -> list[Value]:
    operands = [tensors[x] for x in op.operands]
    call = ir.Operation.create(ops.FFT, op.results.types, operands, graph.attributes(op))
    return list(builder.anchor(call).results)
