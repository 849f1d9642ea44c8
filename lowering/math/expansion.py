"""The rewrite patterns that replace math ops by their implementations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hloom.dialect.bindings import Operation, rewrite
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.math import exponential, logarithm

_EXPANSIONS: dict[str, Callable[..., Var]] = {
    "math.exp": exponential.exp,
    "math.log": logarithm.log,
    "math.tanh": exponential.tanh,
}


def expand_math(module_op: Operation, target: Target) -> None:
    """Replace each math op that is not an instruction by arith, vector and scf ops."""
    patterns = rewrite.RewritePatternSet()
    for name, build in _EXPANSIONS.items():
        patterns.add(name, partial(_expand, build))
    rewrite.walk_and_apply_patterns(module_op, patterns.freeze())


def _expand(build: Callable[..., Var], op: Operation, rewriter: Any) -> None:
    with rewriter.ip, op.location:
        result = build(*map(Var, op.operands))
    rewriter.replace_op(op, [result.value])
