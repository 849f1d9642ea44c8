"""Two steps of dequantising weights for which LLVM picks slow instructions on x86."""

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.native import Var

# The low byte of the result needs only the low bytes of the operands, but for a shift to the right.
_ON_BITS = tuple(
    f"arith.{name}"
    for name in ("addi", "andi", "ori", "select", "shli", "shrsi", "shrui", "subi", "xori")
)
_MAX_DEPTH = 6


def unpacked_wide(op: Operation, register_lanes: int) -> Var | None:
    """A conversion of bytes to floats, with the ops that unpack them done in its own wide lanes.

    There is no shift of bytes, and widening from memory costs half as much as from a register.
    """
    (x,), result = op.operands, Var(op.result)
    is_short = 1 < (result.lanes or 1) <= register_lanes
    if not is_short or Var(x).bits != 8 or graph.producer(x, *_ON_BITS) is None:
        return None
    return _extended(x, op.name == "arith.sitofp", _MAX_DEPTH).cast("arith.sitofp", result.element)


def _extended(x: Value, is_signed: bool, depth: int) -> Var:
    """The bytes `x` in 32 bits. LLVM drops the extensions that it can tell change nothing."""
    op = graph.producer(x, *_ON_BITS)
    if op is None or not depth:
        return Var(x).resize(32, is_signed)
    if op.name == "arith.select":
        condition, *choices = op.operands
        return native.select(Var(condition), *(_extended(y, is_signed, depth - 1) for y in choices))
    first, second = op.operands
    wide = _extended(first, op.name == "arith.shrsi", depth - 1)
    wide = wide.apply(op.name, _extended(second, False, depth - 1))
    return wide << 24 >> 24 if is_signed else wide & 0xFF


def broadcast_half(op: Operation) -> Var | None:
    """A broadcast of an f16 that was widened, as the widening of a broadcast.

    The scalar would be inserted into some register, and so wait for whatever that held.
    """
    widening, result = graph.producer(op.operands[0], "arith.extf"), Var(op.result)
    if widening is None or (half := Var(widening.operands[0])).bits != 16:
        return None
    return native.splat(half, result.lanes).cast("arith.extf", result.element)
