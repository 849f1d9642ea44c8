"""The blocks in which kernels form."""

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Block, Module, Value, ir
from hloom.transforms.fusion import kinds


def decompositions(module: Module) -> set[str]:
    """The functions that are the reference for a composite, or were until it was erased.

    They never run.
    """
    ops = graph.walk(module.operation)
    called = {op.attributes["callee"].value for op in ops if op.name == "func.call"}
    return {graph.symbol(f) for f in graph.programs(module) if not graph.is_public(f)} - called


def program_blocks(module: Module) -> list[Block]:
    """The bodies of programs and of their control flow, each after those inside it."""
    references = decompositions(module)
    found = [graph.body(f) for f in graph.programs(module) if graph.symbol(f) not in references]
    for block in found:
        for op in graph.operations(block):
            if op.name in traits.CONTROL_FLOW:
                found.extend(graph.blocks(op))
    return found[::-1]


def localize_constants(block: Block) -> None:
    """Give `block`, and each reducer or comparator in it, its own copy of outer splats."""
    ops = graph.operations(block)
    inner = [b for op in ops if op.name not in traits.CONTROL_FLOW for b in graph.blocks(op)]
    for home in inner if block.owner.operation.name == "func.func" else (block, *inner):
        copies: dict[Value, Value] = {}
        for op in graph.operations(home):
            for position, operand in enumerate(op.operands):
                source = graph.producer(operand, "stablehlo.constant", "stablehlo.iota")
                if source is not None and source.block != home and kinds.is_free(source):
                    if operand not in copies:
                        with ir.InsertionPoint.at_block_begin(home):
                            graph.clone(source, copies)
                    op.operands[position] = copies[operand]
