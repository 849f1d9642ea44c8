"""`rng`, as `rng_bit_generator` on a state that the system gives afresh each time the op runs."""

import math

from hloom.dialect import graph, hlo, imports
from hloom.dialect.bindings import Operation, Value, ir, stablehlo
from hloom.dialect.dtypes import F32, F64, U32, U64, DType
from hloom.dialect.graph import Shape
from hloom.transforms.normalize.expression import Expr, where
from hloom.transforms.normalize.shapes.dynamic_ops import output_shape
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, shape_error


@rule("stablehlo.rng")
def rng(op: Operation, known: Evaluator) -> Value:
    shape, dtype = output_shape(op, known, op.operands[2]), graph.dtype(op.result)
    is_normal = stablehlo.RngDistributionAttr(op.attributes["rng_distribution"]).value == "NORMAL"
    if is_normal and not dtype.is_float:
        raise shape_error(op, f"gives normal numbers only as floats, not as {dtype}")
    wide = U64 if not dtype.is_float else F64 if dtype is F64 else F32
    a, b = (Expr(hlo.broadcast_in_dim(x, shape)).convert(wide) for x in list(op.operands)[:2])
    if not dtype.is_float:
        steps = hlo.remainder(_bits(shape, U64).value, (b - a).max(1).value)
        return (a + Expr(steps)).convert(dtype).value
    share = _below_one(shape, wide)
    if is_normal:
        # Box and Muller's transform.
        radius, angle = (-2 * (1 - share).log()).sqrt(), 2 * math.pi * _below_one(shape, wide)
        return (a + b * radius * angle.cos()).convert(dtype).value
    # `b - a` may overflow, and rounding may reach `b`.
    x = (a * (1 - share) + b * share).convert(dtype).convert(wide)
    return where((x >= a) & (x < b), x, a).convert(dtype).value


def _below_one(shape: Shape, dtype: DType) -> Expr:
    word, digits = (U64, 53) if dtype is F64 else (U32, 24)
    return (_bits(shape, word) >> word.bits - digits).convert(dtype) * 2.0**-digits


def _bits(shape: Shape, word: DType) -> Expr:
    target = ir.StringAttr.get(imports.ENTROPY)
    attributes = {
        "call_target_name": target,
        "has_side_effect": ir.BoolAttr.get(True),
        imports.IMPORT: ir.ArrayAttr.get([target]),
    }
    state = hlo.create("custom_call", [], [U64.tensor([2])], attributes).result
    algorithm = {"rng_algorithm": stablehlo.RngAlgorithmAttr.get("PHILOX")}
    types = [state.type, word.tensor(shape)]
    return Expr(hlo.create("rng_bit_generator", [state], types, algorithm).results[1])
