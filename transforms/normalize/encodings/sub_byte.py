"""Integers and floats of fewer than 8 bits. Each element is the low bits of a byte of its own."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Module, Operation, Type, Value, ir
from hloom.dialect.dtypes import F32, F64, I8, I32, U8, DType
from hloom.transforms.normalize.complex.parts import rebuild
from hloom.transforms.normalize.encodings.recoding import Encodings, recode
from hloom.transforms.normalize.expression import Expr, where

# On a function: its type, from before its sub-byte types became bytes.
DECLARED_TYPE = "hloom.declared_type"

# A reduction by one of these may run in the wider type, and be narrowed once at the end.
_MONOIDS = {f"stablehlo.{x}" for x in ("add", "and", "maximum", "minimum", "multiply", "or", "xor")}


def is_sub_byte(type_: Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and str(type_.element_type) in dtypes.SUB_BYTE


def expand_sub_byte(module: Module) -> None:
    for function in graph.programs(module):
        declared = function.attributes["function_type"]
        for op in graph.walk(function):
            if op.name in ("stablehlo.reduce", "stablehlo.reduce_window"):
                _widen_reduction(op)
        recode(function, lambda op, type_: _encoding(type_), _special)
        if declared != function.attributes["function_type"]:
            function.attributes[DECLARED_TYPE] = declared


@dataclass(frozen=True)
class _Integer:
    dtype: DType
    code: DType = U8

    @property
    def number(self) -> DType:
        return I8 if self.dtype.is_signed else U8

    def masked(self, codes: Expr) -> Expr:
        return codes & (1 << self.dtype.bits) - 1

    def sign_extended(self, codes: Expr) -> Expr:
        spare = 8 - self.dtype.bits
        high = codes.convert(I8) << spare
        return Expr(hlo.shift_right_arithmetic(high.value, high.like(spare).value))

    def decode(self, codes: Expr) -> Expr:
        return self.sign_extended(codes) if self.dtype.is_signed else self.masked(codes)

    def encode(self, numbers: Expr) -> Expr:
        if numbers.dtype.is_float:
            low, high = self.dtype.limits
            numbers = numbers.convert(I8).max(low).min(high)
        return self.masked(numbers.convert(U8))


class _Float:
    """None of these formats has an infinity or a NaN."""

    code, number = U8, F32

    def __init__(self, dtype: DType) -> None:
        self.dtype, self.sign = dtype, 1 << dtype.bits - 1
        self.info = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]

    def decode(self, codes: Expr) -> Expr:
        info, wide = self.info, codes.convert(I32)
        magnitude = wide & self.sign - 1
        normal = ((magnitude << 23 - info.nmant) + (126 + info.minexp << 23)).bitcast(F32)
        subnormal = magnitude.convert(F32) * float(info.smallest_subnormal)
        size = where(magnitude < 1 << info.nmant, subnormal, normal)
        return where((wide & self.sign).eq(0), size, -size)

    def encode(self, numbers: Expr) -> Expr:
        """As in `ml_dtypes`, it saturates, and a NaN becomes the zero of the other sign."""
        info, x = self.info, numbers.convert(F64 if numbers.dtype is F64 else F32)
        wide = np.finfo(x.dtype.numpy)
        size = where(x.is_nan(), 0, abs(x)).min(float(info.max))
        rounded = size.reduce_precision(wide.nexp, info.nmant).to_bits() >> wide.nmant - info.nmant
        normal = rounded - (wide.maxexp - 2 + info.minexp << info.nmant)
        subnormal = (size * (1 / float(info.smallest_subnormal))).round().convert(normal.dtype)
        code = where(size < float(info.smallest_normal), subnormal, normal).convert(U8)
        return where((x.to_bits() < 0) ^ x.is_nan(), code | self.sign, code)


_ENCODINGS: dict[str, _Integer | _Float] = {
    name: _Float(dtype) if dtype.is_float else _Integer(dtype)
    for name, dtype in dtypes.SUB_BYTE.items()
}


def _encoding(type_: Type) -> _Integer | _Float | None:
    return _ENCODINGS[str(type_.element_type)] if is_sub_byte(type_) else None


def _special(op: Operation, encodings: Encodings) -> Expr | None:
    """The ops whose result depends on the width, and not only on the numbers."""
    name, encoding = op.name.removeprefix("stablehlo."), encodings[0]
    if isinstance(encoding, _Float) and name == "reduce_precision":
        exponent_bits = graph.integer(op, "exponent_bits")
        x = encoding.decode(Expr(op.operands[0])).reduce_precision(
            exponent_bits if exponent_bits < encoding.info.nexp else 8,
            graph.integer(op, "mantissa_bits"),
        )
        return encoding.encode(x)
    if not isinstance(encoding, _Integer) or name not in _ON_BITS:
        return None
    x, *count = (encoding.masked(Expr(operand)) for operand in op.operands)
    if name == "shift_right_arithmetic":
        x = encoding.sign_extended(x).convert(U8)
    result = Expr(hlo.create(name, [y.value for y in (x, *count)], [x.value.type]).result)
    if name == "count_leading_zeros":
        result -= 8 - encoding.dtype.bits
    return encoding.masked(result)


_ON_BITS = ("count_leading_zeros", "popcnt", "shift_right_arithmetic", "shift_right_logical")


def _widen_reduction(op: Operation) -> None:
    block, encoding = graph.body(op), _encoding(op.results[0].type)
    combine = graph.producer(graph.yielded(block)[0], *_MONOIDS)
    if not encoding or len(op.results) > 1 or combine is None:
        return
    if set(combine.operands) != set(block.arguments):
        return

    def wider(a: Value, b: Value) -> Value:
        return ir.Operation.create(combine.name, [a.type], [a, b]).result

    with ir.InsertionPoint(op), op.location:
        operands = [hlo.convert(x, encoding.number) for x in op.operands]
        new = rebuild(op, operands, [encoding.number.tensor(graph.shape(op.result))])
        hlo.fill_region(new, 0, [operands[1].type] * 2, wider)
        graph.replace(op, [hlo.convert(new.result, encoding.dtype)])
