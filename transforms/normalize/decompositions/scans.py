"""Cumulative ops, restated with an identity as their init value, so that they take linear time.

The window of the i-th of n results holds i + 1 elements, and n - i init values with its padding.
Where their number counts, they are a scan of their own, which runs the other way.
"""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.dialect.dtypes import BOOL
from hloom.dialect.views import Window
from hloom.transforms import reducers, scans
from hloom.transforms.normalize.decompose import decomposition

# Up to this length the windows are folded one by one, in order, as in XLA.
_MAX_FOLDED = 16


@decomposition("stablehlo.reduce_window")
def cumulative(op: Operation) -> Sequence[Value] | None:
    if scans.SCAN in op.attributes or (scan := scans.geometry(op)) is None:
        return None
    if scans.is_scan(op):
        # Once a complex number is two real ones, its reducer can no longer be recognised.
        return _marked(list(graph.clone(op, {}).results))
    count, shape, block = len(op.results), graph.shape(op.results[0]), graph.body(op)
    d, operands = scan.dimension, list(op.operands)
    if shape[d] <= _MAX_FOLDED:
        return None
    inputs, inits, window = operands[:count], operands[count:], Window.of(op)
    totals = _scan(block, inputs, inits, window)
    line = [size if other == d else 1 for other, size in enumerate(shape)]
    repeated = [hlo.broadcast_in_dim(init, line) for init in inits]
    if scan.is_reversed:
        # One init value comes first, and the padding last.
        totals = _joined(block, [hlo.broadcast_in_dim(init, shape) for init in inits], totals)
    backwards = replace(window, padding=tuple(pair[::-1] for pair in window.padding))
    paddings = _scan(block, repeated, inits, backwards)
    paddings = [hlo.broadcast_in_dim(x, shape, range(len(shape))) for x in paddings]
    if not scan.is_reversed:
        return _joined(block, paddings, totals)
    rest = shape[d] - 1
    padded = _joined(
        block,
        [hlo.slice_in_dim(x, d, 1, shape[d]) for x in totals],
        [hlo.slice_in_dim(x, d, 0, rest) for x in paddings],
    )
    firsts = [hlo.slice_in_dim(x, d, 0, 1) for x in totals]
    return [hlo.concatenate(pair, d) for pair in zip(firsts, padded, strict=True)]


def _scan(block: Block, inputs: list[Value], inits: list[Value], window: Window) -> list[Value]:
    """The totals of the elements alone. A flag that tells them from padding makes an identity."""
    count = len(inputs)
    if monoids := reducers.monoids(block):
        pairs = zip(monoids, map(graph.dtype, inits), strict=True)
        identities = [hlo.full((), reducers.identity(*pair), pair[1]) for pair in pairs]
        return _marked(
            hlo.reduce_window(inputs, identities, window, lambda *xs: graph.inline(block, xs))
        )

    def join(*arguments: Value) -> list[Value]:
        (*earlier, has_earlier), (*later, has_later) = (
            arguments[: count + 1],
            arguments[count + 1 :],
        )
        triples = zip(graph.inline(block, [*earlier, *later]), earlier, later, strict=True)
        chosen = [hlo.select(has_later, hlo.select(has_earlier, x, b), a) for x, a, b in triples]
        return [*chosen, hlo.or_(has_earlier, has_later)]

    present, absent = hlo.full(graph.shape(inputs[0]), True, BOOL), hlo.full((), False, BOOL)
    return _marked(hlo.reduce_window([*inputs, present], [*inits, absent], window, join))[:-1]


def _marked(results: list[Value]) -> list[Value]:
    results[0].owner.attributes[scans.SCAN] = ir.UnitAttr.get()
    return results


def _joined(block: Block, earlier: list[Value], later: list[Value]) -> list[Value]:
    def result(number: int) -> Value:
        x = earlier[number]
        attributes = {"dimensions": graph.array_attribute(range(graph.rank(x)))}
        op = hlo.create("map", [*earlier, *later], [x.type], attributes, regions=1)
        hlo.fill_region(op, 0, block.arguments.types, lambda *xs: graph.inline(block, xs)[number])
        return op.result

    return [result(number) for number in range(len(earlier))]
