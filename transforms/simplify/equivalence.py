"""Keys for common subexpression elimination: pure ops with equal keys have equal results."""

from collections.abc import Hashable, Sequence

from hloom.dialect import constants, graph, traits
from hloom.dialect.bindings import Block, Operation, Value

# Reducers and comparators are well below this. Loop bodies are seldom equal and dear to compare.
_MAX_REGION_OPS = 32


def key(op: Operation) -> Hashable | None:
    """The key of `op`; None if it has a region that is large, nested or captures a value."""
    regions = tuple(_block_key(block) for block in graph.blocks(op)) if len(op.regions) else ()
    return None if None in regions else (_op_key(op, list(op.operands)), regions)


def _op_key(op: Operation, operands: Sequence[Hashable]) -> Hashable:
    name = op.name
    if name == "stablehlo.constant":
        return constants.identity(op)
    inputs = frozenset(operands) if traits.is_commutative(op) else tuple(operands)
    return name, inputs, tuple(op.results.types), tuple(op.attributes.items())


def _block_key(block: Block) -> Hashable | None:
    numbers: dict[Value, int] = {value: i for i, value in enumerate(block.arguments)}
    keys: list[Hashable] = [tuple(block.arguments.types)]
    for view in block.operations:
        op = view.operation
        operands = [numbers.get(value) for value in op.operands]
        if len(keys) > _MAX_REGION_OPS or len(op.regions) or None in operands:
            return None
        keys.append(_op_key(op, operands))
        for result in op.results:
            numbers[result] = len(numbers)
    return tuple(keys)
