"""Ops with regions, which take each complex operand as two real ones."""

from hloom.dialect import graph, hlo, traits
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.transforms.normalize.complex.parts import (
    all_parts,
    is_complex,
    join,
    part_types,
    parts,
    rebuild,
)

_REDUCING = {"stablehlo.reduce", "stablehlo.reduce_window", "stablehlo.scatter"}
VARIADIC = traits.CONTROL_FLOW | _REDUCING | {"stablehlo.sort", traits.BARRIER}


def split_variadic(op: Operation) -> tuple[list[Value], list[Operation]]:
    """What replaces the results of `op`, and the ops moved from its regions, not yet split."""
    if op.name in _REDUCING and len(op.results) == 1 and _is_sum(graph.body(op)):
        return [_sum_each_part(op)], []
    types = [type_ for result in op.results for type_ in part_types(result)]
    new = rebuild(op, all_parts(op.operands), types)
    for region, block in zip(new.regions, graph.blocks(op), strict=True):
        _move_block(block, region, paired=op.name == "stablehlo.sort")
    moved = [inner for block in graph.blocks(new) for inner in graph.operations(block)]
    return join(new.results, op.results), moved


def _is_sum(block: Block) -> bool:
    add = graph.producer(graph.yielded(block)[0], "stablehlo.add")
    return add is not None and set(add.operands) == set(block.arguments)


def _sum_each_part(op: Operation) -> Value:
    """Two plain sums, which kernels may reorder and vectorise as they cannot a variadic one."""
    operands, sums = [parts(x) for x in op.operands], []
    for i in (0, -1):
        new = rebuild(op, [x[i] for x in operands], part_types(op.result)[:1])
        hlo.fill_region(new, 0, part_types(graph.body(op).arguments[0]), hlo.add)
        sums.append(new.result)
    return hlo.complex_(*sums)


def _move_block(old: Block, region: ir.Region, paired: bool) -> None:
    """With `paired`, the two sides of a comparison stay next to each other for each part."""
    arguments = list(old.arguments)
    block = region.blocks.append(*(type_ for x in arguments for type_ in part_types(x)))
    flat = list(block.arguments)
    if paired:
        start = 0
        for lhs in arguments[::2]:
            if is_complex(lhs):
                flat[start + 1], flat[start + 2] = flat[start + 2], flat[start + 1]
            start += 2 * len(part_types(lhs))
    with ir.InsertionPoint(block):
        for argument, value in zip(arguments, join(flat, arguments), strict=True):
            argument.replace_all_uses_with(value)
    for op in graph.operations(old):
        block.append(op)
