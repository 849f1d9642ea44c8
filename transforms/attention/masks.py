"""What can be known about a block of scores without computing its products."""

import math
from collections.abc import Iterator, Sequence

from hloom.dialect import folding, graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.traits import VIEWS
from hloom.transforms.attention.formula import FLOATS, Formula


def _names(text: str) -> frozenset[str]:
    return frozenset(f"stablehlo.{name}" for name in text.split())


_SCALING = _names("divide multiply")
_SHIFTING = _names("add subtract")
# These hide an infinity.
_SATURATING = _names("clamp maximum minimum tanh")
_MONOTONE = _SCALING | _SHIFTING | _SATURATING | _names("convert negate select") | set(VIEWS)
_KEEPING_NAN = _MONOTONE | _names("""
    abs cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt""")


def selects(formula: Formula) -> bool:
    """Whether a score may ignore its product, and does so wherever a NaN product gives a number."""
    steps = list(_steps(formula.first, formula.score_ops))
    return _can_skip(formula) and any(
        op.name == "stablehlo.select" and len(varying) == 1 for op, varying, _ in steps
    )


def adds(formula: Formula) -> bool:
    """Whether a tensor may push scores down, and each lies between those of extreme products."""
    has_tensor = may_be_infinite = False
    for op, varying, sides in _steps(formula.first, formula.score_ops):
        if op.name not in _MONOTONE or (len(varying) > 1 and op.name != "stablehlo.select"):
            return False
        if op.name == "stablehlo.divide" and varying != [op.operands[0]]:
            return False
        # An infinite factor gives NaN at zero. The extremes show that only as infinities.
        if may_be_infinite and op.name in _SATURATING:
            return False
        may_be_infinite |= op.name in _SCALING and not _is_plain_factor(sides[0])
        has_tensor |= op.name in _SHIFTING and folding.splat_element(sides[0]) is None
    return has_tensor and _can_skip(formula)


def filters(formula: Formula) -> bool:
    return any(op.name not in (*VIEWS, "stablehlo.convert") for op in formula.weight_ops)


def _can_skip(formula: Formula) -> bool:
    """Whether each op on the scores passes a NaN on, and a probability of zero weighs nothing."""
    return all(
        op.name in _KEEPING_NAN and graph.dtype(op.result) in FLOATS for op in formula.score_ops
    ) and all(
        any(map(_is_plain_factor, op.operands)) for op in formula.weight_ops if op.name in _SCALING
    )


def _steps(
    first: Operation, ops: Sequence[Operation]
) -> Iterator[tuple[Operation, list[Value], list[Value]]]:
    """Each op, with the operands that depend on the product and those that do not."""
    own = {op.result for op in (first, *ops)}
    for op in ops:
        yield op, [x for x in op.operands if x in own], [x for x in op.operands if x not in own]


def _is_plain_factor(value: Value) -> bool:
    element = folding.splat_element(value)
    return element is not None and 0 < abs(float(element)) < math.inf
