"""What an op costs, in vector instructions for each vector of results."""

import math

from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Operation

_EXPENSIVE = 4
_COSTS = {
    **dict.fromkeys(traits.TRANSCENDENTAL, 20),
    **dict.fromkeys(traits.DATA_MOVEMENT, 0),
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


def instructions(op: Operation) -> int:
    if op.name == "stablehlo.gather":
        is_contiguous = math.prod(graph.integers(op, "slice_sizes")) >= 8
        return _EXPENSIVE if is_contiguous else 40
    if op.name == "stablehlo.divide" and graph.dtype(op.result).is_integer:
        return 40
    return _COSTS.get(op.name, 1)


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
