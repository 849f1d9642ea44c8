"""What an op costs, in vector instructions for each vector of results."""

import math
from collections.abc import Iterable

from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Operation

_EXPENSIVE = 4
_COSTS = {
    **dict.fromkeys(traits.TRANSCENDENTAL, 20),
    **dict.fromkeys(traits.DATA_MOVEMENT, 0),
    "hloom.fma": 1,
    "hloom.next_after": 10,
    "stablehlo.atan2": 40,
    "stablehlo.composite": 25,
    "stablehlo.concatenate": 1,
    "stablehlo.constant": 0,
    "stablehlo.divide": 8,
    "stablehlo.dynamic_update_slice": _EXPENSIVE,
    "stablehlo.power": 60,
    "stablehlo.remainder": 40,
    "stablehlo.sqrt": 10,
}
# The op that each costly scalar op of a formula stands for.
_SCALAR_OPS = {
    **{f"math.{name}": f"stablehlo.{name}" for name in ("atan2", "cbrt", "log", "rsqrt", "sqrt")},
    **dict.fromkeys(("math.cos", "math.sin", "math.tan"), "stablehlo.sine"),
    **dict.fromkeys(("math.exp", "math.expm1", "math.tanh"), "stablehlo.exponential"),
    **dict.fromkeys(("math.ipowi", "math.powf"), "stablehlo.power"),
    "arith.divf": "stablehlo.divide",
    "arith.remf": "stablehlo.remainder",
    "math.erf": "stablehlo.composite",
    "math.log1p": "stablehlo.log_plus_one",
}


def instructions(op: Operation) -> int:
    if op.name == "stablehlo.gather":
        is_contiguous = math.prod(graph.integers(op, "slice_sizes")) >= 8
        return _EXPENSIVE if is_contiguous else 40
    if op.name == "stablehlo.divide" and graph.dtype(op.result).is_integer:
        return 40
    return _COSTS.get(views.composite_name(op) or "", _COSTS.get(op.name, 1))


def scalar_instructions(names: Iterable[str]) -> int:
    """The same for the ops of formulas in linalg form."""
    return sum(_COSTS.get(_SCALAR_OPS.get(name, name), 1) for name in names)


def is_expensive(op: Operation) -> bool:
    """Whether computing an element again costs more than storing and loading it."""
    return instructions(op) >= _EXPENSIVE


def contraction_depth(op: Operation) -> int:
    """How many products a dot or a convolution sums for each result element."""
    rhs = graph.shape(op.operands[1])
    if op.name == "stablehlo.dot_general":
        return math.prod(rhs[d] for d in views.DotDims.of(op).rhs_contracting_dimensions)
    features = views.ConvDims.of(op).kernel_output_feature_dimension
    return math.prod(size for d, size in enumerate(rhs) if d != features)
