"""Builds the elementwise composites that the lowering has a formula for."""

import math
from collections.abc import Callable, Sequence

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value, func, ir
from hloom.dialect.dtypes import F32, F64
from hloom.transforms.normalize.complex import exponential
from hloom.transforms.normalize.complex.arithmetic import in_f64
from hloom.transforms.normalize.complex.parts import as_complex, as_value
from hloom.transforms.normalize.expression import Expr


def elementwise(name: str, reference: Callable[..., Expr], *operands: Value) -> Value:
    """The composite `name`, whose decomposition is `reference` on floats of 32 bits or more."""
    x, module = operands[0], graph.outermost()
    dtype = graph.dtype(x)
    if dtype.bits < 8:
        singles = (hlo.convert(operand, F32) for operand in operands)
        return hlo.convert(elementwise(name, reference, *singles), dtype)
    # One decomposition serves every use of a type.
    symbol = "_".join([name, *map(str, graph.shape(x)), dtype.name])
    if symbol not in ir.SymbolTable(module):
        with ir.InsertionPoint(graph.body(module)):
            block = graph.body(graph.new_function(symbol, [x.type] * len(operands), [x.type], {}))
        with ir.InsertionPoint(block):
            wide = (
                Expr(a).convert(F32 if dtype.is_narrow_float else dtype) for a in block.arguments
            )
            func.ReturnOp([reference(*wide).convert(dtype).value])
    attributes = {
        "name": ir.StringAttr.get(name),
        "decomposition": ir.FlatSymbolRefAttr.get(symbol),
    }
    return hlo.create("composite", operands, [x.type], attributes).result


def rearranged(op: Operation, operands: Sequence[Value], shape: Sequence[int]) -> Value:
    """Any elementwise `op` again, on `operands` that have as many elements in another `shape`."""
    if (name := views.composite_name(op)) is None:
        return graph.rebuilt(op, operands, shape)
    known = graph.body(graph.decomposition(op))

    def reference(*xs: Expr) -> Expr:
        own = (x.convert(graph.dtype(op.result)).value for x in xs)
        (result,) = graph.inline(known, [hlo.reshape(x, graph.shape(op.result)) for x in own])
        return Expr(hlo.reshape(result, shape))

    return elementwise(name, reference, *operands)


def fma(a: Value, b: Value, c: Value) -> Value:
    """`a * b + c` with one rounding, which no StableHLO of our version says exactly."""
    return elementwise(
        "hloom.fma", lambda a, b, c: a.convert(F64) * b.convert(F64) + c.convert(F64), a, b, c
    )


def exp2(x: Value) -> Value:
    if graph.dtype(x).is_complex:
        return as_value(in_f64(lambda z: exponential.exp(z.scaled(math.log(2))))(as_complex(x)))
    return elementwise("hloom.exp2", lambda x: x.like(2).power(x), x)


def log2(x: Value) -> Value:
    if graph.dtype(x).is_complex:
        return as_value(in_f64(lambda z: exponential.log(z).scaled(1 / math.log(2)))(as_complex(x)))
    return elementwise("hloom.log2", lambda x: x.log() / math.log(2), x)
