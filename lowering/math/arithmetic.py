"""Exact float operations for which LLVM's own code is slow."""

import math

from hloom.dialect import graph
from hloom.dialect.bindings import ir
from hloom.dialect.native import Var, fma, select
from hloom.lowering.math.floats import amend_by_libm, mantissa_bits


def remainder(x: Var, y: Var) -> Var:
    """C's `fmod`. One fused multiply-add is exact while the quotient is a small integer."""
    dividend, divisor = abs(x), abs(y)
    quotient = (dividend / divisor).apply("math.floor")
    rest = fma(-quotient, divisor, dividend)
    # The division may have rounded up to the next integer.
    result = select(rest < 0, rest + divisor, rest).copysign(x)
    rare = (quotient >= 2.0 ** mantissa_bits(x)) | divisor.eq(math.inf)
    return amend_by_libm(rare, result, "arith.remf", x, y)


def maximum(x: Var, y: Var) -> Var:
    """IEEE 754's maximum from x86's, which gives its second operand for NaN or two zeros."""
    for a, b in ((x, y), (y, x)):
        if (bound := _constant(b)) is not None:
            return select(a <= b, b, a) if bound == 0 and math.copysign(1, bound) > 0 else b.max(a)
    bits = (x.max(y).to_bits() & y.max(x).to_bits()) | _unordered(x, y)
    return bits.bitcast(x.element)


def minimum(x: Var, y: Var) -> Var:
    """IEEE 754's minimum from x86's. Or-ing both orders keeps a NaN, and prefers -0."""
    for a, b in ((x, y), (y, x)):
        if (bound := _constant(b)) is not None:
            return select(a >= b, b, a) if bound == 0 and math.copysign(1, bound) < 0 else b.min(a)
    return (x.min(y).to_bits() | y.min(x).to_bits()).bitcast(x.element)


def _unordered(x: Var, y: Var) -> Var:
    """Every bit, which is a NaN, where either is NaN."""
    return (x.is_nan() | y.is_nan()).resize(x.bits)


def _constant(x: Var) -> float | None:
    """The number in every lane of `x`, if that is known and not NaN."""
    broadcast = graph.producer(x.value, "vector.broadcast")
    op = graph.producer(x.value if broadcast is None else broadcast.operands[0], "arith.constant")
    if op is None:
        return None
    attribute = op.attributes["value"]
    if isinstance(attribute, ir.DenseElementsAttr):
        if not attribute.is_splat:
            return None
        attribute = attribute.get_splat_value()
    return None if math.isnan(attribute.value) else float(attribute.value)
