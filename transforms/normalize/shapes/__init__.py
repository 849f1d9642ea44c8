"""Making shapes static, in one walk from the arguments down.

Upstream's refinement folds float arithmetic as it goes, so it is not used.
"""

from hloom.dialect import graph
from hloom.dialect.bindings import Module, ir
from hloom.dialect.errors import unsupported
from hloom.transforms.normalize import scalar_ops, supported
from hloom.transforms.normalize.shapes import (
    collectives,
    custom_calls,
    dynamic_ops,
    lapack_calls,
    math_calls,
    rng,
)
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.refiner import Refiner, check_known
from hloom.transforms.normalize.shapes.rules import RULES, rule_key

__all__ = [
    "check_dynamic",
    "collectives",
    "custom_calls",
    "dynamic_ops",
    "lapack_calls",
    "math_calls",
    "refine_shapes",
    "rng",
]


def check_dynamic(module: Module, skip_branches: bool) -> None:
    """Refuse, before shapes are known, the ops and element types that no shapes would mend.

    With `skip_branches`, a `case` may hold anything: its branch may be for another platform.
    """
    scalar_ops.legalize_scalar_ops(module)
    pending = graph.programs(module)
    while pending:
        op = pending.pop()
        check_known(op)
        for type_ in op.results.types:
            if isinstance(type_, ir.RankedTensorType) and str(type_.element_type) != "index":
                scalar = ir.RankedTensorType.get([], type_.element_type)
                if fault := supported.type_fault(scalar):
                    raise unsupported(op, f"uses {type_}, but {fault}")
        if not (skip_branches and op.name == "stablehlo.case"):
            pending += [inner for block in graph.blocks(op) for inner in graph.operations(block)][
                ::-1
            ]


def refine_shapes(module: Module, is_dynamic: bool) -> None:
    """Give every value a static shape, and replace the ops that compute with shapes."""
    keys = set(map(rule_key, graph.walk(module.operation)))
    if has_scalars := not keys.isdisjoint(scalar_ops.LEGALIZED):
        scalar_ops.legalize_scalar_ops(module)
    for function in graph.programs(module):
        inputs = function.attributes["function_type"].value.inputs
        is_dynamic |= has_scalars or any(map(graph.is_dynamic, set(inputs)))
        if is_dynamic or not keys.isdisjoint(RULES):
            for argument in graph.body(function).arguments:
                if fault := supported.type_fault(argument.type):
                    raise unsupported(function, f"uses {argument.type}, but {fault}")
            Refiner(is_dynamic, Evaluator()).function(function)
