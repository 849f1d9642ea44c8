"""Integer ops that LLVM leaves undefined on some inputs, with the results that XLA gives."""

from hloom.dialect import graph
from hloom.dialect.native import Var, f32, f64, int_type, select


def divide(x: Var, y: Var, *, signed: bool) -> Var:
    """`x / 0` has every bit set, and `MIN / -1` is `MIN`."""
    return select(y.eq(0), -1, _quotient(x, _safe_divisor(x, y, signed), signed, _is_constant(y)))


def remainder(x: Var, y: Var, *, signed: bool) -> Var:
    """`x % 0` is `x`, and `MIN % -1` is 0."""
    divisor = _safe_divisor(x, y, signed)
    return select(y.eq(0), x, x - _quotient(x, divisor, signed, _is_constant(y)) * divisor)


def power(x: Var, y: Var, *, signed: bool) -> Var:
    """`x ** y` with wrap-around. A negative power is 0 unless `x` is 1 or -1."""
    # An odd number to the power 2^(bits - 1) wraps to 1 and an even one to 0, so the top bit of an
    # unsigned exponent, like the sign of a signed one, only decides whether the result is 0.
    result = x.apply("math.ipowi", y & ((1 << (y.bits - 1)) - 1))
    vanishes = abs(x).ne(1) if signed else (x & 1).eq(0)
    return select((y < 0) & vanishes, 0, result)


def shift_left(x: Var, count: Var) -> Var:
    return select(count.ult(x.bits), x << count, 0)


def shift_right_logical(x: Var, count: Var) -> Var:
    return select(count.ult(x.bits), x.shrui(count), 0)


def shift_right_arithmetic(x: Var, count: Var) -> Var:
    return x >> count.apply("arith.minui", x.bits - 1)


def _is_constant(x: Var) -> bool:
    return graph.producer(x.value, "arith.constant") is not None


def _safe_divisor(x: Var, y: Var, signed: bool) -> Var:
    traps = y.eq(0)
    if signed:
        traps = traps | (x.eq(1 << (x.bits - 1)) & y.eq(-1))
    return select(traps, 1, y)


def _quotient(x: Var, y: Var, signed: bool, by_constant: bool) -> Var:
    # LLVM multiplies by the reciprocal of a constant, but otherwise divides lane by lane.
    if by_constant or x.bits == 64:
        return x / y if signed else x.divui(y)
    # With more bits than the integers have, a float quotient never rounds up to a whole number.
    element = f64() if x.bits == 32 else f32()
    to_float = "arith.sitofp" if signed else "arith.uitofp"
    quotient = x.cast(to_float, element) / y.cast(to_float, element)
    to_integer = "arith.fptosi" if signed or x.bits < 32 else "arith.fptoui"
    return quotient.cast(to_integer, int_type(32)).resize(x.bits)
