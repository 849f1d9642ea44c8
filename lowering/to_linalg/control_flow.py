"""`while`, `if` and `case` as scf ops on tensors. A barrier has done its work, and goes."""

from collections.abc import Sequence

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Block, Operation, Value, ir, scf
from hloom.lowering.to_linalg import builder


def lower(function: Operation) -> None:
    for op in graph.walk(function):
        if op.name in ("stablehlo.while", "stablehlo.if", "stablehlo.case"):
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, _while(op) if op.name == "stablehlo.while" else _switch(op))
        elif op.name == traits.BARRIER:
            graph.replace(op, list(op.operands))


def _move(source: Block, destination: Block) -> list[Value]:
    """Move the ops of `source` over, and return what it yielded."""
    for old, new in zip(source.arguments, destination.arguments, strict=True):
        old.replace_all_uses_with(new)
    for op in graph.operations(source)[:-1]:
        destination.append(op)
    return graph.yielded(source)


def _while(op: Operation) -> Sequence[Value]:
    types = [result.type for result in op.results]
    loop = scf.WhileOp(types, list(op.operands))
    before, after = loop.before.blocks.append(*types), loop.after.blocks.append(*types)
    (condition,) = _move(graph.body(op, 0), before)
    with ir.InsertionPoint(before):
        scf.ConditionOp(builder.extract(condition, []).value, list(before.arguments))
    carries = _move(graph.body(op, 1), after)
    with ir.InsertionPoint(after):
        scf.YieldOp(carries)
    return list(loop.results)


def _switch(op: Operation) -> Sequence[Value]:
    """The last branch is the default, which is where the spec sends an index out of range."""
    *cases, default = graph.blocks(op)
    selector = builder.extract(op.operands[0], []).cast("arith.index_castui", ir.IndexType.get())
    labels = [1] if op.name == "stablehlo.if" else range(len(cases))
    switch = ir.Operation.create(
        "scf.index_switch",
        [result.type for result in op.results],
        [selector.value],
        {"cases": graph.array_attribute(labels)},
        regions=len(cases) + 1,
    )
    for source, region in zip([default, *cases], switch.regions, strict=True):
        block = region.blocks.append()
        values = _move(source, block)
        with ir.InsertionPoint(block):
            scf.YieldOp(values)
    return list(switch.results)
