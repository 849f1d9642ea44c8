"""One index map for each op, whether it moves data or reduces it."""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import graph, views
from hloom.dialect.bindings import Attribute, Operation
from hloom.dialect.indexing.elements import Element, Scope
from hloom.dialect.indexing.index import Index
from hloom.dialect.indexing.movement import MOVES
from hloom.dialect.indexing.reductions import REDUCTIONS

_WINDOW = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")


def elements(op: Operation, index: Sequence[Index], scope: Scope) -> list[Element]:
    """What `op` reads for the element at `index` of its results, but for the `scope`'s starts."""
    if op.name in MOVES:
        return [MOVES[op.name].element(op, index, scope)]
    return REDUCTIONS[op.name](op, index, scope)


def transposed_attributes(op: Operation, order: Sequence[int]) -> dict[str, Attribute] | None:
    """The attributes that change when the operands and the result all take the permutation `order`.

    None if `op` does not treat each dimension apart from the others.
    """
    changes: dict[str, Attribute] = {}
    if op.name == "stablehlo.reduce_window":
        window, by_dimension = views.Window.of(op), list(_WINDOW)
        padding = tuple(window.padding[d] for d in order)
        changes["padding"] = replace(window, padding=padding).padding_attribute()
    elif (move := MOVES.get(op.name)) is not None and move.by_dimension is not None:
        by_dimension = list(move.by_dimension)
        for name in move.dimensions:
            changes[name] = (
                graph.i64_attribute(order.index(graph.integer(op, name)))
                if name == "dimension"
                else graph.array_attribute(map(order.index, graph.integers(op, name)))
            )
    else:
        return None
    for name in by_dimension:
        if entries := graph.integers(op, name):
            changes[name] = graph.array_attribute(entries[d] for d in order)
    return changes
