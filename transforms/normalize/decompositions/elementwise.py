"""Elementwise ops that are short formulas in others."""

from hloom.dialect import hlo
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.normalize.decompose import decomposition


@decomposition("chlo.square")
def square_as_product(op: Operation) -> Value:
    return hlo.multiply(op.operands[0], op.operands[0])
