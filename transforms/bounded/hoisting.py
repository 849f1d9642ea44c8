"""Makes arguments of large constants, so that the programs for all shapes share one copy."""

from hloom.dialect import constants, dtypes, graph
from hloom.dialect.bindings import Attribute, Operation

_LARGE_BYTES = 16 << 10


def large_constants(function: Operation) -> list[list[Operation]]:
    """The ops of each distinct one."""
    found: dict[Attribute, list[Operation]] = {}
    for op in graph.walk(function):
        if op.name == "stablehlo.constant" and str(op.result.type.element_type) in dtypes.DTYPES:
            is_large = graph.size_in_bytes(op.result) > _LARGE_BYTES
            if is_large and constants.is_dense(op) and not constants.is_splat(op):
                found.setdefault(op.attributes["value"], []).append(op)
    return list(found.values())


def hoist_constants(function: Operation) -> None:
    """Add an argument for each of `large_constants`."""
    for ops in large_constants(function):
        argument = graph.add_argument(function, ops[0].result.type, ops[0].location)
        for op in ops:
            graph.replace(op, [argument])
    graph.update_function_type(function)
