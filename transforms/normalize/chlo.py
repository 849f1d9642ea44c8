"""CHLO ops come back out of composites. Those we do not decompose go through upstream's pass."""

from hloom.dialect import graph, views
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.context import run_upstream

_ON_ANY_FLOAT = frozenset(
    f"chlo.{name}"
    for name in ["acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh", "square", "tan"]
)
_ON_REAL_FLOATS = frozenset(
    f"chlo.{name}" for name in ["digamma", "erf", "erf_inv", "erfc", "lgamma", "polygamma"]
)


def restore_chlo(module: Module) -> None:
    """Turn composites that stand for a CHLO function into that op, whose formula is ours."""
    for op in graph.walk(module.operation):
        if (name := views.composite_name(op)) and is_chlo_function(op, name):
            with ir.InsertionPoint(op), op.location:
                restored = ir.Operation.create(name, [op.result.type], list(op.operands))
            graph.replace(op, restored.results)


def is_chlo_function(op: Operation, name: str) -> bool:
    """Anyone can write the name, so the types must fit too."""
    types = [value.type for value in op.operands]
    count = 2 if name == "chlo.polygamma" else 1
    if len(op.results) != 1 or types != [op.results[0].type] * count:
        return False
    element = types[0].element_type if isinstance(types[0], ir.RankedTensorType) else None
    if name in _ON_ANY_FLOAT:
        return isinstance(element, ir.FloatType | ir.ComplexType)
    return name in _ON_REAL_FLOATS and isinstance(element, ir.FloatType)


def legalize_chlo(module: Module) -> bool:
    """Replace the CHLO ops, and say whether there were any.

    The pass is a dialect conversion, so it neither folds nor rewrites StableHLO ops.
    """
    if not any(op.name.startswith("chlo.") for op in graph.walk(module.operation)):
        return False
    run_upstream(module.operation, "func.func(chlo-legalize-to-stablehlo)")
    return True
