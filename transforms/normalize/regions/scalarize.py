"""Rewriting a region as straight-line code on scalars."""

from collections.abc import Callable

from hloom.dialect import graph, hlo, traits
from hloom.dialect.bindings import Block, Operation, Value, ir

IsElementwise = Callable[[Operation], bool]

_MOVES = {
    f"stablehlo.{name}"
    for name in (
        "broadcast_in_dim",
        "dynamic_slice",
        "pad",
        "reshape",
        "reverse",
        "slice",
        "transpose",
    )
}


def scalarize(op: Operation, is_elementwise: IsElementwise) -> bool:
    """Simplify the region of `op`. True if only rank-0 elementwise ops and constants are left."""
    block = graph.body(op)
    if _is_scalar(block, is_elementwise):
        return True
    graph.erase_dead(block)
    _straighten(block, op, set(block.arguments), is_elementwise)
    graph.erase_dead(block)
    return _is_scalar(block, is_elementwise)


def _is_scalar(block: Block, is_elementwise: IsElementwise) -> bool:
    return all(
        (op.name == "stablehlo.constant" or is_elementwise(op))
        and not any(map(graph.rank, (*op.operands, *op.results)))
        for op in graph.operations(block)[:-1]
    )


def _straighten(
    block: Block, root: Operation, varying: set[Value], is_elementwise: IsElementwise
) -> None:
    """Hoist before `root` what does not vary, and remove branches and moves of scalars.

    `varying` holds the values that are defined inside `root`.
    """
    for op in graph.operations(block)[:-1]:
        # A loop that its branch guards need not end when it runs unguarded.
        may_not_end = any(inner.name == "stablehlo.while" for inner in graph.walk(op))
        is_guarded = may_not_end and block != graph.body(root)
        is_invariant = varying.isdisjoint([*op.operands, *graph.captures(op)])
        if is_invariant and not is_guarded and traits.is_pure(op):
            op.move_before(root)
        elif op.name in _MOVES and not graph.rank(op.result) and (source := _scalar_source(op)):
            graph.replace(op, [source])
        elif op.name in ("stablehlo.if", "stablehlo.case"):
            for branch in graph.blocks(op):
                _straighten(branch, root, varying, is_elementwise)
                graph.erase_dead(branch)
            if all(_is_scalar(branch, is_elementwise) for branch in graph.blocks(op)):
                _branches_as_selects(op, varying)
            else:
                varying.update(op.results)
        else:
            varying.update(op.results)


def _scalar_source(op: Operation) -> Value | None:
    """The scalar that a chain of moves starts from, if it has no other elements on the way."""
    value = op.operands[0]
    while graph.rank(value):
        move = graph.producer(value, "stablehlo.broadcast_in_dim", "stablehlo.reshape")
        if move is None:
            return None
        value = move.operands[0]
    return value


def _branches_as_selects(op: Operation, varying: set[Value]) -> None:
    """Elementwise ops never trap, so every branch may run."""
    selector, branches = op.operands[0], graph.blocks(op)
    for branch in branches:
        for inner in graph.operations(branch)[:-1]:
            inner.move_before(op)
    results = graph.yielded(branches[-1])
    with ir.InsertionPoint(op), op.location:
        for index, branch in enumerate(branches[:-1]):
            taken = selector
            if op.name == "stablehlo.case":
                taken = hlo.compare("EQ", selector, hlo.full_like(selector, index))
            pairs = zip(graph.yielded(branch), results, strict=True)
            results = [hlo.select(taken, *pair) for pair in pairs]
            varying.update(results)
    graph.replace(op, results)
