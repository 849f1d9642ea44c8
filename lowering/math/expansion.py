"""The rewrite patterns that replace math ops by their implementations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hloom.dialect.bindings import Operation, rewrite
from hloom.dialect.dtypes import F16
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.formulas import narrow_floats
from hloom.lowering.math import (
    arithmetic,
    dequantization,
    error_function,
    exponential,
    logarithm,
    power,
    trigonometric,
)

_EXPANSIONS: dict[str, Callable[..., Var]] = {
    "arith.remf": arithmetic.remainder,
    "math.atan2": trigonometric.atan2,
    "math.cbrt": power.cbrt,
    "math.cos": trigonometric.cos,
    "math.erf": error_function.erf,
    "math.exp": exponential.exp,
    "math.exp2": exponential.exp2,
    "math.expm1": exponential.expm1,
    "math.ipowi": power.ipowi,
    "math.log": logarithm.log,
    "math.log1p": logarithm.log1p,
    "math.log2": logarithm.log2,
    "math.powf": power.powf,
    "math.rsqrt": power.rsqrt,
    "math.sin": trigonometric.sin,
    "math.tan": trigonometric.tan,
    "math.tanh": exponential.tanh,
}
# NEON has an instruction for each of these.
_X86_EXPANSIONS: dict[str, Callable[..., Var]] = {
    "arith.maximumf": arithmetic.maximum,
    "arith.minimumf": arithmetic.minimum,
}


def expand_math(module_op: Operation, target: Target) -> None:
    """Replace each math op that is not an instruction by arith, vector and scf ops.

    The scalar ops left on the paths for rare inputs become calls of libm.
    """
    patterns = rewrite.RewritePatternSet()
    expansions = _EXPANSIONS | ({} if target.instruction_set == "neon" else _X86_EXPANSIONS)
    for name, build in expansions.items():
        patterns.add(name, partial(_expand, build))
    if not (target.has("f16c") or target.has("neon")):
        patterns.add("arith.extf", _expand_from_f16)
        patterns.add("arith.truncf", _expand_to_f16)
    if target.has("f16c"):
        patterns.add("vector.broadcast", partial(_replace, dequantization.broadcast_half))
    if target.instruction_set != "neon":
        unpack = partial(dequantization.unpacked_wide, register_lanes=target.lanes(4))
        for name in ("arith.sitofp", "arith.uitofp"):
            patterns.add(name, partial(_replace, unpack))
    rewrite.walk_and_apply_patterns(module_op, patterns.freeze())


def _replace(build: Callable[[Operation], Var | None], op: Operation, rewriter: Any) -> bool:
    """A pattern, so it returns whether it left the op alone."""
    with rewriter.ip, op.location:
        result = build(op)
    if result is not None:
        rewriter.replace_op(op, [result.value])
    return result is None


def _expand(build: Callable[..., Var], op: Operation, rewriter: Any) -> bool:
    return _replace(lambda op: build(*map(Var, op.operands)), op, rewriter)


def _expand_from_f16(op: Operation, rewriter: Any) -> bool:
    """Without F16C, LLVM would call a runtime library that the process may not have."""
    if Var(op.operands[0]).bits != 16:
        return True
    element = Var(op.result).element

    def widen(x: Var) -> Var:
        single = narrow_floats.decode(x.to_bits(), F16)
        return single if single.element == element else single.cast("arith.extf", element)

    return _expand(widen, op, rewriter)


def _expand_to_f16(op: Operation, rewriter: Any) -> bool:
    if Var(op.result).bits != 16:
        return True
    return _expand(lambda x: narrow_floats.encode(x, F16).bitcast(F16.mlir), op, rewriter)
