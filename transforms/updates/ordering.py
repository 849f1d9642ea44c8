"""Reads of a tensor move ahead of its update, which would otherwise have to work on a copy."""

from collections.abc import Sequence

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Block, Operation, Value

_UPDATES = ("stablehlo.dynamic_update_slice", "stablehlo.scatter")
# This bounds the search from each update.
_MAX_MOVED_OPS = 256


def read_before_updates(block: Block) -> None:
    for update in graph.operations(block):
        for number in range(len(update.results)) if update.name in _UPDATES else ():
            if reads := _later_reads(update.operands[number], update):
                hoist([read.result for read in reads], update)


def _later_reads(tensor: Value, update: Operation) -> list[Operation] | None:
    """The slices of `tensor` that follow `update`; None if more than slices of it are needed."""
    reads = []
    if graph.producer(tensor, "stablehlo.constant"):
        return None
    for use in tensor.uses:
        user = use.owner.operation
        if user.name == "stablehlo.reshape":
            if (viewed := _later_reads(user.result, update)) is None:
                return None
            reads += viewed
        elif user.block == update.block and update.is_before_in_block(user):
            if user.name not in traits.SLICES or use.operand_number:
                return None
            reads.append(user)
        elif user.name == "stablehlo.select":
            # The kernels that read a slice of it compute that from `tensor`.
            readers = (x for x in graph.users(user.result) if x.name in traits.SLICES)
            reads += [x for x in readers if x.block == update.block]
    return reads


def hoist(values: Sequence[Value], anchor: Operation) -> bool:
    """Have `values` computed before `anchor`. False, with nothing moved, if that cannot be."""
    block = anchor.block
    # In the order of a depth-first search, which puts each op after those that it needs.
    moved: dict[Value, Operation] = {}
    pending = [(value, False) for value in values]
    while pending:
        value, is_ready = pending.pop()
        op = graph.producer(value)
        if op is None or op.block != block or op.results[0] in moved:
            continue
        if is_ready:
            moved[op.results[0]] = op
        elif not op.is_before_in_block(anchor):
            is_fixed = op == anchor or op.name in traits.CONTROL_FLOW or not traits.is_pure(op)
            if is_fixed or len(moved) + len(pending) > _MAX_MOVED_OPS:
                return False
            pending += [(value, True), *((x, False) for x in (*op.operands, *graph.captures(op)))]
    for op in moved.values():
        op.move_before(anchor)
    return True
