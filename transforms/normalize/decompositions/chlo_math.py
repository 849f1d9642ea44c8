"""CHLO's elementwise functions, where upstream's formulas are inaccurate or slow."""

import math
from collections.abc import Callable

import ml_dtypes
import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import F32, F64
from hloom.transforms.normalize import composites, hyperbolic
from hloom.transforms.normalize.complex import arithmetic, exponential, inverse
from hloom.transforms.normalize.complex.arithmetic import Complex
from hloom.transforms.normalize.complex.parts import as_complex, as_value
from hloom.transforms.normalize.decompose import decomposition
from hloom.transforms.normalize.erf_inv_coefficients import ERF_INV
from hloom.transforms.normalize.erfc_coefficients import ERFC
from hloom.transforms.normalize.expression import Expr, where

# On an op whose points need no reflection.
_REFLECTED = "hloom.reflected"


def _erfc(x: Expr) -> Expr:
    shift, limit, coefficients = ERFC[x.dtype.bits]
    t = where(abs(x) > limit, limit, abs(x))
    # exp multiplies the rounding error of the square by the square, so that error is put back.
    square, high = (t * t).rounded(), t.leading_half()
    error = (t - high) * (t + high) + (high * high - square)
    inverse = 1 / (t + shift)
    scaled = ((t - shift) * inverse).polynomial(coefficients) * inverse
    tail = (scaled - scaled * error) * (-square).exp()
    return where(x < 0, 2 - tail, tail)


def _erf(x: Expr) -> Expr:
    """Maclaurin's series where `1 - erfc` would cancel."""
    terms = range({32: 11, 64: 19}[x.dtype.bits])
    series = [2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in terms]
    return where(abs(x) < 1, x * (x * x).polynomial(series), (1 - _erfc(abs(x))).copysign(x))


def _erf_inv(x: Expr) -> Expr:
    # Near 1 the factors are exact, where 1 - x^2 would be mostly rounding error.
    s = (1 - ((1 - x) * (1 + x)).log()).sqrt()
    (_, center, coefficients), *tails = ERF_INV[x.dtype.bits]
    scaled = (s - center).polynomial(coefficients)
    for start, center, coefficients in tails:
        scaled = where(s < start, scaled, (s - center).polynomial(coefficients))
    return x * where(s.eq(math.inf), s, s * scaled)


def _other_leg(x: Expr) -> Expr:
    return ((1 - x) * (1 + x)).sqrt()


_REAL: dict[str, Callable[[Expr], Expr]] = {
    "chlo.acos": lambda x: _other_leg(x).atan2(x),
    "chlo.acosh": hyperbolic.acosh,
    "chlo.asin": lambda x: x.atan2(_other_leg(x)),
    "chlo.asinh": hyperbolic.asinh,
    "chlo.atan": lambda x: x.atan2(1),
    "chlo.atanh": hyperbolic.atanh,
    "chlo.cosh": hyperbolic.cosh,
    "chlo.erf_inv": _erf_inv,
    "chlo.erfc": _erfc,
    "chlo.sinh": hyperbolic.sinh,
}
_COMPLEX: dict[str, Callable[[Complex], Complex]] = {
    "chlo.acos": inverse.acos,
    "chlo.acosh": inverse.acosh,
    "chlo.asin": inverse.asin,
    "chlo.asinh": inverse.asinh,
    "chlo.atan": inverse.atan,
    "chlo.atanh": inverse.atanh,
    "chlo.conj": lambda z: Complex(z.re, -z.im),
    "chlo.cosh": exponential.cosh,
    "chlo.sinh": exponential.sinh,
    "chlo.square": arithmetic.square,
}


def _at_least_f32(formula: Callable[[Expr], Expr], operand: Value) -> Value:
    x = Expr(operand)
    return formula(x.convert(F32) if x.dtype.is_narrow_float else x).convert(x.dtype).value


@decomposition(*_REAL, *(name for name in _COMPLEX if name not in _REAL))
def elementary_function(op: Operation) -> Value | None:
    (x,) = op.operands
    if graph.dtype(x).is_complex:
        return as_value(_COMPLEX[op.name](as_complex(x)))
    if op.name == "chlo.conj":
        return x
    if op.name == "chlo.square":
        return hlo.multiply(x, x)
    return _at_least_f32(_REAL[op.name], x)


@decomposition("chlo.tan")
def tangent(op: Operation) -> Value:
    return hlo.tan(op.operands[0])


@decomposition("chlo.digamma", "chlo.lgamma", "chlo.polygamma", "chlo.zeta")
def in_wider_type(op: Operation) -> Value | None:
    """Upstream's formulas for these cancel, so they are given digits to spare."""
    dtype = graph.dtype(op.result)
    if dtype is F64:
        return None
    operands = [hlo.convert(x, F64) for x in op.operands]
    return hlo.convert(ir.Operation.create(op.name, [operands[0].type], operands).result, dtype)


@decomposition(*(f"chlo.{name}" for name in ("bessel_i1e", "is_inf", "is_neg_inf", "is_pos_inf")))
def of_small_float(op: Operation) -> Value | None:
    """Upstream's formulas fail on floats of a byte or less, most of which have no infinity."""
    x, dtype = op.operands[0], graph.dtype(op.result)
    if graph.dtype(x).bits > 8:
        return None
    result = (dtype if dtype.is_bool else F32).tensor(graph.shape(x))
    return hlo.convert(ir.Operation.create(op.name, [result], [hlo.convert(x, F32)]).result, dtype)


def _next_after(x: Expr, y: Expr) -> Expr:
    bits = x.to_bits()
    moved = where((x < y).eq(x < 0), bits - 1, bits + 1).bitcast(x.dtype)
    least = bits.like(1).bitcast(x.dtype).copysign(y)
    return where((x < y) | (x > y), where(x.eq(0), least, moved), where(x.is_nan(), x, y))


@decomposition("chlo.next_after")
def next_after_as_composite(op: Operation) -> Value | None:
    """Programs step many times in a row, and upstream's formula has thirty ops."""
    if graph.dtype(op.result) not in (F32, F64):
        return None
    return composites.elementwise("hloom.next_after", _next_after, *op.operands)


@decomposition("chlo.next_after")
def next_finite_float(op: Operation) -> Value | None:
    """Upstream counts in IEEE 754's codes, from which the formats without infinity depart.

    Three quarters of the way to the next number rounds to it, and to no other.
    """
    dtype = graph.dtype(op.result)
    if np.isinf(np.float32(np.inf).astype(dtype.numpy)):
        return None
    info = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]
    x, y = (Expr(operand).convert(F32) for operand in op.operands)
    just_after = x + (x * 2.0**-12).copysign(y - x)
    binade = (just_after.to_bits() & 0x7F800000).bitcast(F32).max(float(info.smallest_normal))
    step = (binade * (0.75 * float(info.eps))).copysign(y - x)
    return where(x.eq(y) | y.is_nan(), y, x + step).convert(dtype).value


@decomposition("chlo.polygamma", "chlo.zeta")
def reflected(op: Operation) -> Value | None:
    """Upstream's series holds only for points above about -8.

    With `f` the fraction of a negative `q`, the terms before `f` are those from `1 - f` to `-q`,
    with the sign of their power.
    """
    if _REFLECTED in op.attributes or graph.dtype(op.result) is not F64:
        return None
    order, q = map(Expr, op.operands)
    shape, fraction = graph.shape(op.result), q - q.floor()
    power = order + 1 if op.name == "chlo.polygamma" else order
    parity = Expr(hlo.remainder(power.value, power.like(2).value))
    applies = (q < -1) & (fraction > 0) & (parity.eq(0) | parity.eq(1))
    if op.name == "chlo.zeta":
        # At its pole all three sums are infinite, and their difference would be NaN.
        applies &= order.ne(1)
    points = [where(applies, fraction, q), 1 - fraction, 1 - q]
    operands = [
        hlo.broadcast_in_dim(order.value, (3, *shape), range(1, len(shape) + 1)),
        hlo.concatenate([hlo.reshape(point.value, (1, *shape)) for point in points], 0),
    ]
    all_ = ir.Operation.create(
        op.name, [operands[0].type], operands, {_REFLECTED: ir.UnitAttr.get()}
    )
    rest, near, far = (
        Expr(hlo.reshape(hlo.slice_in_dim(all_.result, 0, n, n + 1), shape)) for n in range(3)
    )
    near, far = ((1 - 2 * parity) * series for series in (near, far))
    # Where two sums overflow, the one that starts nearer to its pole is the greater.
    greater = where(fraction < 0.5, rest, where(fraction > 0.5, near, 0))
    both = where(rest.is_inf() & near.is_inf() & (rest < 0).ne(near < 0), greater, rest + near)
    return where(applies, where(both.is_inf(), both, both - far), rest).value


@decomposition("chlo.erf")
def erf_as_composite(op: Operation) -> Value:
    return composites.elementwise("hloom.erf", _erf, op.operands[0])
