"""Top-k as the composite `hloom.top_k`, whose decomposition is a stable sort and two slices."""

import itertools

from hloom.dialect import dtypes, graph, hlo, traits, views
from hloom.dialect.bindings import Operation, Value, func, ir
from hloom.transforms.normalize.decompose import decomposition


@decomposition("stablehlo.composite")
def renamed_top_k(op: Operation) -> list[Value] | None:
    if views.composite_name(op) != "chlo.top_k" or not traits.is_top_k(op):
        return None
    return _composite(op, op.attributes["decomposition"].value)


@decomposition("chlo.top_k")
def top_k(op: Operation) -> list[Value] | None:
    if not traits.is_top_k(op):
        return None
    module = op
    while module.name != "builtin.module":
        module = module.parent
    taken = ir.SymbolTable(module)
    name = next(n for i in itertools.count() if (n := f"top_k_{i}") not in taken)
    (x,), k = op.operands, graph.shape(op.results[0])[-1]
    with ir.InsertionPoint(graph.body(module)):
        function = graph.new_function(name, [x.type], [r.type for r in op.results], {})
    with ir.InsertionPoint(graph.body(function)):
        func.ReturnOp(first_sorted(graph.body(function).arguments[0], k, "GT"))
    return _composite(op, name)


def first_sorted(x: Value, k: int, direction: str) -> list[Value]:
    """The first `k` elements of each row in a stable total order, and their positions."""
    last, is_float = graph.rank(x) - 1, graph.dtype(x).is_float
    positions = hlo.iota(graph.shape(x), last, dtypes.I32)
    ordered = hlo.sort(
        [x, positions], last, lambda a, b, *_: hlo.compare(direction, a, b, is_float)
    )
    return [hlo.slice_in_dim(value, last, 0, k) for value in ordered]


def _composite(op: Operation, reference: str) -> list[Value]:
    attributes = {
        "name": ir.StringAttr.get(traits.TOP_K),
        "decomposition": ir.FlatSymbolRefAttr.get(reference),
    }
    types = [result.type for result in op.results]
    return list(hlo.create("composite", list(op.operands), types, attributes).results)
