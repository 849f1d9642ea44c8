"""Elementwise ops, with PyTorch's broadcasting and type promotion."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.torch_backend import tensors
from hloom.torch_backend.ops.casts import widen, widened
from hloom.torch_backend.ops.definition import Call, lowers
from hloom.transforms.normalize.expression import Expr, where


def _chlo(name: str) -> Callable[..., Value]:
    return lambda *xs: ir.Operation.create(f"chlo.{name}", [xs[0].type], list(xs)).result


def _rounding(build: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: build(x) if graph.dtype(x).is_float else x


def _truncate(x: Value) -> Value:
    return hlo.select((Expr(x) < 0).value, hlo.ceil(x), hlo.floor(x))


def _sign(x: Value) -> Value:
    """Unlike StableHLO's, it is 0 for NaN."""
    if graph.dtype(x).is_bool:
        return x
    e = Expr(x)
    return ((e > 0).convert(e.dtype) - (e < 0).convert(e.dtype)).value


def _shift_right(x: Value, y: Value) -> Value:
    shift = hlo.shift_right_arithmetic if graph.dtype(x).is_signed else hlo.shift_right_logical
    return shift(x, y)


def conjugate(x: Value) -> Value:
    return hlo.complex_(hlo.real(x), hlo.negate(hlo.imag(x))) if graph.dtype(x).is_complex else x


def _digamma(x: Value) -> Value:
    return where(Expr(x).eq(0), -1 / Expr(x), Expr(_chlo("digamma")(x))).value


_CHLO = "acos acosh asin asinh atan atanh cosh sinh erf erfc lgamma"
# Each row has the names of an op in `aten` and `prims`. Operands have the type of the result.
_FORMULAS: dict[str, Callable[..., Value]] = {
    **{name: _chlo(name) for name in _CHLO.split()},
    "_conj _conj_physical conj conj_physical": conjugate,
    "atan2": hlo.atan2,
    "bessel_i1e": _chlo("bessel_i1e"),
    "bitwise_and": hlo.and_,
    "bitwise_left_shift __lshift__ shift_left": hlo.shift_left,
    "bitwise_not": hlo.not_,
    "bitwise_or": hlo.or_,
    "bitwise_right_shift __rshift__ shift_right_arithmetic": _shift_right,
    "bitwise_xor": hlo.xor,
    "cbrt": hlo.cbrt,
    "ceil": _rounding(hlo.ceil),
    "cos": hlo.cosine,
    "erfinv erf_inv": _chlo("erf_inv"),
    "digamma": _digamma,
    "exp": hlo.exponential,
    "exp2": lambda x: hlo.power(hlo.full_like(x, 2), x),
    "expm1": hlo.exponential_minus_one,
    "floor": _rounding(hlo.floor),
    "fmax": lambda x, y: _ignoring_nan(hlo.maximum, x, y),
    "fmin": lambda x, y: _ignoring_nan(hlo.minimum, x, y),
    "log": hlo.log,
    "log1p": hlo.log_plus_one,
    "maximum": hlo.maximum,
    "minimum": hlo.minimum,
    "neg _neg_view": hlo.negate,
    "reciprocal": lambda x: (1 / Expr(x)).value,
    "relu": lambda x: where(Expr(x) < 0, 0, Expr(x)).value,
    "round.default": _rounding(hlo.round_nearest_even),
    "rsqrt": hlo.rsqrt,
    "sigmoid": hlo.logistic,
    "sign": _sign,
    "sin": hlo.sine,
    "sqrt": hlo.sqrt,
    "tan": hlo.tan,
    "tanh": hlo.tanh,
    "trunc": _rounding(_truncate),
}


def _ignoring_nan(pick: Callable[[Value, Value], Value], x: Value, y: Value) -> Value:
    return hlo.select(Expr(x).is_nan().value, y, hlo.select(Expr(y).is_nan().value, x, pick(x, y)))


def _apply(formula: Callable[..., Value], call: Call, *operands: Any) -> Value:
    return formula(*map(call.operand, operands))


def _compare(direction: str, call: Call, x: Any, y: Any) -> Value:
    dtype = tensors.element_type(torch.result_type(*call.args))
    return hlo.compare(direction, call.operand(x, dtype), call.operand(y, dtype))


for _names, _formula in _FORMULAS.items():
    for _name in _names.split():
        lowers(_name, f"prims.{_name}")(partial(_apply, _formula))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    lowers(_name, f"prims.{_name}")(partial(_compare, _name.upper()))


def _scaled(call: Call, x: Any, alpha: Any) -> Value:
    return call.operand(x) if alpha == 1 else hlo.multiply(call.operand(x), call.operand(alpha))


@lowers("add", "prims.add")
def add(call: Call, x: Any, y: Any, alpha: Any = 1) -> Value:
    return hlo.add(call.operand(x), _scaled(call, y, alpha))


@lowers("sub", "prims.sub")
def subtract(call: Call, x: Any, y: Any, alpha: Any = 1) -> Value:
    return hlo.subtract(call.operand(x), _scaled(call, y, alpha))


def _factor(call: Call, y: Any) -> Value:
    """Products and quotients alone take a single number on their right without rounding it."""
    is_single = not isinstance(y, ir.Value) or graph.size(y) == 1
    return call.unrounded(y) if is_single else call.operand(y)


@lowers("mul", "prims.mul")
def multiply(call: Call, x: Any, y: Any) -> Value:
    return hlo.multiply(call.operand(x), _factor(call, y))


@lowers("prims.fma")
def multiply_add(call: Call, x: Any, y: Any, z: Any) -> Value:
    return hlo.add(multiply(call, x, y), call.operand(z))


def _divisor(call: Call, y: Any, divisor: Value) -> Value:
    if call.dtype.is_integer and (isinstance(y, ir.Value) or y % (1 << call.dtype.bits) == 0):
        call.effects.forbid(Expr(divisor).eq(0).value, "an integer is divided by zero")
    return divisor


@lowers("div.Tensor", "div.Scalar", "prims.div")
def divide(call: Call, x: Any, y: Any) -> Value:
    return hlo.divide(call.operand(x), _divisor(call, y, _factor(call, y)))


@lowers("fmod", "prims.fmod")
def fmod(call: Call, x: Any, y: Any) -> Value:
    return hlo.remainder(call.operand(x), _divisor(call, y, call.operand(y)))


@lowers("remainder", "prims.remainder")
def remainder(call: Call, x: Any, y: Any) -> Value:
    rest, divisor = Expr(fmod(call, x, y)), Expr(call.operand(y))
    return where(rest.ne(0) & ((rest < 0) ^ (divisor < 0)), rest + divisor, rest).value


@lowers("pow", "prims.pow")
def power(call: Call, x: Any, y: Any) -> Value:
    if isinstance(y, float) and abs(y) == 0.5:
        base = Expr(call.operand(x))
        if call.dtype is dtypes.F16:
            # Eager takes no root for this type, and a power drops the sign of these two.
            base = where(base.eq(0), 0, where(base.eq(-math.inf), math.inf, base))
        return (hlo.sqrt if y > 0 else hlo.rsqrt)(base.value)
    return hlo.power(call.operand(x), call.operand(y))


@lowers("log2", "prims.log2")
def log2(call: Call, x: Value) -> Value:
    return _logarithm(call, x, 2)


@lowers("log10", "prims.log10")
def log10(call: Call, x: Value) -> Value:
    return _logarithm(call, x, 10)


def _logarithm(call: Call, x: Value, base: int) -> Value:
    """Exact at the powers of `base`, since callers round the result to count digits."""
    e = Expr(call.operand(x))
    estimate = e.log() / e.like(base).log()
    if call.dtype.is_complex:
        return estimate.value
    whole = estimate.round()
    return where(e.like(base).power(whole).eq(e), whole, estimate).value


@lowers("nextafter", "prims.nextafter")
def next_after(call: Call, x: Value, y: Value) -> Value:
    return _chlo("next_after")(call.operand(x, call.dtype), call.operand(y, call.dtype))


@lowers("polygamma")
def polygamma(call: Call, n: int, x: Value) -> Value:
    e = Expr(call.operand(x))
    if n == 0:
        return _digamma(e.value)
    values = Expr(_chlo("polygamma")(call.unrounded(n), e.value))
    if n == 1:
        return where(e.eq(math.inf), 0, values).value
    return where(_is_pole(e), math.inf if n % 2 else -math.inf, values).value


def _is_pole(x: Expr) -> Expr:
    return (x <= 0) & x.eq(x.floor())


@lowers("prims.zeta")
def zeta(call: Call, x: Any, q: Any) -> Value:
    """At a pole in `q`, eager has infinity if `x` is at least 1 and NaN if not, unlike CHLO."""
    x, q = Expr(call.operand(x)), Expr(call.operand(q))
    values = where(_is_pole(q), math.inf, Expr(_chlo("zeta")(x.value, q.value)))
    return where(x < 1, math.nan, values).value


@lowers("where.self", "prims.where")
def select(call: Call, condition: Value, x: Any, y: Any) -> Value:
    choices = (call.operand(choice, call.dtype) for choice in (x, y))
    return hlo.select(call.operand(condition, dtypes.BOOL), *choices)


@lowers("clamp", "clamp_min")
def clamp(call: Call, x: Value, low: Any = None, high: Any = None) -> Value:
    x = call.operand(x)
    for bound, beyond, extreme in ((low, "LT", hlo.maximum), (high, "GT", hlo.minimum)):
        if bound is None:
            continue
        limit = call.operand(bound)
        if isinstance(bound, ir.Value) or not call.dtype.is_float or bound != 0:
            x = extreme(x, limit)
        else:
            # A zero stays as it is, whatever its sign.
            x = hlo.select(hlo.compare(beyond, x, limit), limit, x)
    return x


@lowers("clamp_max")
def clamp_above(call: Call, x: Value, high: Any) -> Value:
    return clamp(call, x, None, high)


@lowers("abs", "prims.abs")
def absolute(call: Call, x: Value) -> Value:
    return x if call.dtype.is_unsigned or call.dtype.is_bool else hlo.abs_(x)


@lowers("prims.isfinite")
def is_finite(call: Call, x: Value) -> Value:
    if graph.dtype(x).is_complex:
        return hlo.and_(hlo.is_finite(hlo.real(x)), hlo.is_finite(hlo.imag(x)))
    return hlo.is_finite(x)


@lowers("signbit", "prims.signbit")
def sign_bit(call: Call, x: Value) -> Value:
    e = Expr(widen(x))
    return ((e.to_bits() if e.dtype.is_float else e) < 0).value


@lowers("complex")
def complex_(call: Call, real: Value, imag: Value) -> Value:
    part = widened(call.dtype.part)
    return hlo.complex_(call.operand(real, part), call.operand(imag, part))


@lowers("prims.real")
def real(call: Call, x: Value) -> Value:
    return hlo.real(x)


@lowers("prims.imag")
def imag(call: Call, x: Value) -> Value:
    return hlo.imag(x)


@lowers("_assert_async", "_functional_assert_async")
def assert_true(call: Call, x: Value, message: str = "an assertion failed") -> None:
    call.effects.forbid(hlo.not_(hlo.convert(x, dtypes.BOOL)), message)


@lowers("_assert_tensor_metadata")
def assert_metadata(call: Call, *_: Any, **__: Any) -> None:
    """Running the op on fake tensors has made the check."""
