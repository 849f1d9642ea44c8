"""The registry of rules that replace an op once the shapes of its operands are static."""

from collections.abc import Callable, Sequence

from hloom.dialect.bindings import Operation, Value
from hloom.dialect.errors import ShapeError, source_position
from hloom.transforms.normalize.shapes.evaluation import Evaluator

# Builds what replaces the results of an op, with static shapes, before that op.
Rule = Callable[[Operation, Evaluator], Value | Sequence[Value]]

RULES: dict[str, Rule] = {}


def rule(*keys: str) -> Callable[[Rule], Rule]:
    """Register the rule for the ops with these full names, or custom calls as `@target`."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(keys, function))
        return function

    return register


def rule_key(op: Operation) -> str:
    if op.name in ("stablehlo.custom_call", "hloom.custom_call"):
        return f"@{op.attributes['call_target_name'].value}"
    return str(op.name)


def shape_error(op: Operation, reason: str) -> ShapeError:
    return ShapeError(f"{source_position(op)}: {rule_key(op)} {reason}")
