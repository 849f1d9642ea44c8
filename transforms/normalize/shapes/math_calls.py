"""Elementwise functions that reach us as custom calls, from MHLO, JAX or a newer StableHLO."""

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import F64
from hloom.transforms.normalize import composites
from hloom.transforms.normalize.decompositions.accuracy import accurately
from hloom.transforms.normalize.expression import Expr, where
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, rule_key, shape_error

_FROM_MHLO = "acos acosh asin asinh atan atanh cosh erf erfc mulhi sinh tan"
_CHLO = {f"@mhlo.{name}": f"chlo.{name}" for name in _FROM_MHLO.split()}
_CHLO |= {f"@cpu_{name}_ffi": f"chlo.{name}" for name in ("digamma", "lgamma")}


@rule(*_CHLO)
def chlo_function(op: Operation, known: Evaluator) -> Value:
    operands = list(op.operands)
    if "indices_of_shape_operands" in op.attributes:
        operands.pop()
    return ir.Operation.create(_CHLO[rule_key(op)], [operands[0].type], operands).result


@rule("@stablehlo.exp2", "@stablehlo.log2")
def in_base_two(op: Operation, known: Evaluator) -> Value:
    name, dtype = rule_key(op).removeprefix("@stablehlo."), graph.dtype(op.result)
    if list(map(graph.dtype, op.operands)) != [dtype] or dtype.is_integer or dtype.is_bool:
        raise shape_error(op, "takes one float or complex operand, of the type of its result")
    return accurately(op, name, composites.exp2 if name == "exp2" else composites.log2)


@rule("@stablehlo.fma")
def fma(op: Operation, known: Evaluator) -> Value:
    types = [x.type for x in op.operands]
    if types != types[:1] * 3 or not graph.dtype(op.operands[0]).is_float:
        raise shape_error(op, "takes three float operands of one type")
    return composites.fma(*op.operands)


@rule("@mhlo.stochastic_convert")
def stochastic_convert(op: Operation, known: Evaluator) -> Value:
    """Away from zero where the random number, as a fraction, is below that of the operand."""
    x, random = map(Expr, op.operands)
    target = graph.dtype(op.result)
    if not target.is_integer:
        raise shape_error(op, f"converts only to integers, not to {target}")
    size = abs(x.convert(F64))
    threshold = ((size - size.floor()) * 2.0**random.dtype.bits).convert(random.dtype)
    rounded = where(random < threshold, size.floor() + 1, size.floor())
    return hlo.convert(rounded.copysign(x.convert(F64)).value, target)
