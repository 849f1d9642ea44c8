"""CHLO ops that have no decomposition of ours go through upstream's."""

from hloom.dialect import graph
from hloom.dialect.bindings import Module
from hloom.dialect.context import run_upstream


def legalize_chlo(module: Module) -> bool:
    """Replace the CHLO ops, and say whether there were any.

    The pass is a dialect conversion, so it neither folds nor rewrites StableHLO ops.
    """
    if not any(op.name.startswith("chlo.") for op in graph.walk(module.operation)):
        return False
    run_upstream(module.operation, "func.func(chlo-legalize-to-stablehlo)")
    return True
