"""One entry for each elementwise op."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from hloom.dialect import dtypes, views
from hloom.dialect.bindings import Operation
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.native import Var, select
from hloom.lowering.formulas import integers
from hloom.lowering.formulas.conversions import (
    convert,
    fused_multiply_add,
    reduce_precision,
    scalar_type,
)
from hloom.lowering.formulas.narrow_floats import E8M0, narrow, narrow_exact, widen

Builder: TypeAlias = Callable[..., Var]
Formula: TypeAlias = Callable[[Operation, Sequence[Var]], Var]


def formula(op: Operation, operands: Sequence[Var]) -> Var:
    """One element of the result of `op`, from the elements of its operands."""
    return _FORMULAS[_name(op)](op, operands)


def _name(op: Operation) -> str:
    return views.composite_name(op) or str(op.name).removeprefix("stablehlo.")


def _operand_dtype(op: Operation) -> DType:
    return dtypes.from_mlir(op.operands[0].type.element_type)


def _result_dtype(op: Operation) -> DType:
    return dtypes.from_mlir(op.result.type.element_type)


@dataclass(frozen=True)
class _ByKind:
    """An op whose operands and result have one type, with a builder or op name for each kind.

    Narrow floats compute in f32 and come back through `rounding`. Unless they have their own
    entry, unsigned integers use that of the signed, and booleans that of the unsigned.
    """

    floats: Builder | str | None = None
    signed: Builder | str | None = None
    unsigned: Builder | str | None = None
    bools: Builder | str | None = None
    rounding: Callable[[Var, DType], Var] = narrow

    def __call__(self, op: Operation, operands: Sequence[Var]) -> Var:
        dtype = _operand_dtype(op)
        unsigned = self.unsigned or self.signed
        build = {
            dtypes.Kind.FLOAT: self.floats,
            dtypes.Kind.SIGNED: self.signed,
            dtypes.Kind.UNSIGNED: unsigned,
            dtypes.Kind.BOOL: self.bools or unsigned,
        }.get(dtype.kind)
        if build is None:
            raise UnsupportedError(f"{_name(op)} is not supported on {dtype}")
        x, *others = (widen(operand, dtype) for operand in operands)
        result = x.apply(build, *others) if isinstance(build, str) else build(x, *others)
        return self.rounding(result, dtype)


_exact = partial(_ByKind, rounding=narrow_exact)
_one_instruction = partial(_ByKind, rounding=partial(narrow, short_nan=True))


def _clamp(maximum: str, minimum: str) -> Builder:
    return lambda low, x, high: x.apply(maximum, low).apply(minimum, high)


def _float_sign(x: Var) -> Var:
    return select(abs(x) > 0, x.like(1).copysign(x), x)


def _logistic(x: Var) -> Var:
    small = (-abs(x)).apply("math.exp")
    return select(x < 0, small, 1) / (small + 1)


def _next_after(x: Var, y: Var) -> Var:
    bits = x.to_bits()
    moved = select((x < y) ^ (x < 0), bits + 1, bits - 1).bitcast(x.element)
    least = bits.like(1).bitcast(x.element).copysign(y)
    return select((x < y) | (x > y), select(x.eq(0), least, moved), select(x.is_nan(), x, y))


def total_order_key(x: Var, dtype: DType) -> Var:
    """A signed integer that sorts as the float does, from -NaN through -0 and +0 to +NaN."""
    bits = x.to_bits()
    if dtype is E8M0:
        return bits ^ 0x80
    key = bits ^ (bits >> (bits.bits - 1)).shrui(1)
    if not dtype.name.endswith("UZ"):
        return key
    # The only NaN of these formats has the bits of -0, and sorts as -NaN.
    return select(bits.eq(0x80), bits, key + (bits < 0).resize(8, signed=False))


_ORDERED: dict[str, Builder] = {
    "EQ": Var.eq,
    "NE": Var.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}
_UNSIGNED: dict[str, Builder] = _ORDERED | {
    "LT": Var.ult,
    "LE": Var.ule,
    "GT": lambda x, y: y.ult(x),
    "GE": lambda x, y: y.ule(x),
}


def _compare(op: Operation, operands: Sequence[Var]) -> Var:
    dtype = _operand_dtype(op)
    key = total_order_key if dtype.is_float and views.is_total_order(op) else widen
    predicates = _ORDERED if dtype.is_float or dtype.is_signed else _UNSIGNED
    return predicates[views.comparison_direction(op)](*(key(x, dtype) for x in operands))


def _reduce_precision(op: Operation, operands: Sequence[Var]) -> Var:
    exponent_bits = op.attributes["exponent_bits"].value
    mantissa_bits = op.attributes["mantissa_bits"].value
    return reduce_precision(operands[0], _operand_dtype(op), exponent_bits, mantissa_bits)


_FORMULAS: dict[str, Formula] = {
    "abs": _exact(abs, abs, unsigned=lambda x: x),
    "add": _one_instruction("arith.addf", "arith.addi", bools="arith.ori"),
    "and": _ByKind(signed="arith.andi"),
    "atan2": _ByKind("math.atan2"),
    "bitcast_convert": lambda op, xs: xs[0].bitcast(scalar_type(_result_dtype(op))),
    "cbrt": _ByKind("math.cbrt"),
    "ceil": _exact("math.ceil"),
    "clamp": _exact(
        _clamp("arith.maximumf", "arith.minimumf"),
        _clamp("arith.maxsi", "arith.minsi"),
        _clamp("arith.maxui", "arith.minui"),
    ),
    "compare": _compare,
    "convert": lambda op, xs: convert(xs[0], _operand_dtype(op), _result_dtype(op)),
    "cosine": _ByKind("math.cos"),
    "count_leading_zeros": _ByKind(signed="math.ctlz"),
    "divide": _one_instruction(
        "arith.divf", partial(integers.divide, signed=True), partial(integers.divide, signed=False)
    ),
    "exponential": _ByKind("math.exp"),
    "exponential_minus_one": _ByKind("math.expm1"),
    "floor": _exact("math.floor"),
    "hloom.erf": _ByKind("math.erf"),
    "hloom.exp2": _ByKind("math.exp2"),
    "hloom.fma": lambda op, xs: fused_multiply_add(xs, _result_dtype(op)),
    "hloom.log2": _ByKind("math.log2"),
    "hloom.next_after": _ByKind(_next_after),
    "is_finite": lambda op, xs: abs(widen(xs[0], _operand_dtype(op))) < math.inf,
    "log": _ByKind("math.log"),
    "log_plus_one": _ByKind("math.log1p"),
    "logistic": _ByKind(_logistic),
    "maximum": _exact("arith.maximumf", "arith.maxsi", "arith.maxui"),
    "minimum": _exact("arith.minimumf", "arith.minsi", "arith.minui"),
    "multiply": _one_instruction("arith.mulf", "arith.muli"),
    "negate": _exact(operator.neg, operator.neg),
    "not": _ByKind(signed=operator.invert),
    "or": _ByKind(signed="arith.ori"),
    "popcnt": _ByKind(signed="math.ctpop"),
    "power": _ByKind(
        "math.powf", partial(integers.power, signed=True), partial(integers.power, signed=False)
    ),
    "reduce_precision": _reduce_precision,
    "remainder": _ByKind(
        "arith.remf",
        partial(integers.remainder, signed=True),
        partial(integers.remainder, signed=False),
    ),
    "round_nearest_afz": _exact("math.round"),
    "round_nearest_even": _exact("math.roundeven"),
    "rsqrt": _ByKind("math.rsqrt"),
    "select": lambda op, xs: select(*xs),
    "shift_left": _ByKind(signed=integers.shift_left),
    "shift_right_arithmetic": _ByKind(signed=integers.shift_right_arithmetic),
    "shift_right_logical": _ByKind(signed=integers.shift_right_logical),
    "sign": _exact(_float_sign, lambda x: x.max(-1).min(1), lambda x: x.apply("arith.minui", 1)),
    "sine": _ByKind("math.sin"),
    "sqrt": _one_instruction("math.sqrt"),
    "subtract": _one_instruction("arith.subf", "arith.subi"),
    "tan": _ByKind("math.tan"),
    "tanh": _ByKind("math.tanh"),
    "xor": _ByKind(signed="arith.xori"),
}
