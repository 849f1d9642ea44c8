"""Reductions of at most one element, and data movement that a reduction can do itself."""

import functools
from collections.abc import Sequence

from hloom.dialect import folding, graph, hlo, traits, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import reducers, scans
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

x, init = m.var("x"), m.var("init")

_IDEMPOTENT = ("stablehlo.and", "stablehlo.maximum", "stablehlo.minimum", "stablehlo.or")
_IDENTITIES = {"stablehlo.add": 0, "stablehlo.multiply": 1, "stablehlo.xor": 0}


@rule(m.reduce(x, ...), exactness=Exactness.EXACT)
def reduce_of_empty(x: Value, root: Operation) -> list[Value] | None:
    if graph.size(x) or not _is_plain(root):
        return None
    return [hlo.broadcast_in_dim(value, graph.shape(root.results[0])) for value in _inits(root)]


@rule(m.reduce(x, ...), exactness=Exactness.EXACT)
def reduce_of_unit_dimensions(x: Value, root: Operation) -> list[Value] | None:
    if any(graph.shape(x)[d] != 1 for d in graph.integers(root, "dimensions")):
        return None
    shape = graph.shape(root.results[0])
    return _reduce_once(root, [hlo.reshape(value, shape) for value in _inputs(root)])


@rule(m.reduce_window(x, ...), exactness=Exactness.EXACT)
def unit_window(x: Value, root: Operation) -> list[Value] | None:
    window = views.Window.of(root)
    if {*window.dimensions, *window.base_dilations} - {1} or any(map(any, window.padding)):
        return None
    ranges = [range(0, n, step) for n, step in zip(graph.shape(x), window.strides, strict=True)]
    return _reduce_once(root, [movement.slice_at(value, ranges) for value in _inputs(root)])


@rule(m.reduce(m.transpose(m.ANY).as_op("first"), ...), exactness=Exactness.ROUNDING)
def reduce_of_transpose(first: Operation, root: Operation) -> list[Value] | None:
    """Reduce first, and transpose what is left."""
    permutation, inputs = graph.integers(first, "permutation"), []
    for value in _inputs(root):
        op = movement.bypassable(value, "transpose")
        if op is None or graph.integers(op, "permutation") != permutation:
            return None
        inputs.append(op.operands[0])
    dimensions = tuple(sorted(graph.integers(root, "dimensions")))
    reduced = [permutation[d] for d in dimensions]
    if not _is_plain(root) or not (movement.is_increasing(reduced) or _commutative_reducer(root)):
        return None
    kept = [permutation[d] for d in views.other_dims(len(permutation), dimensions)]
    results = hlo.reduce(inputs, _inits(root), sorted(reduced), _reducer(root))
    return [hlo.transpose(result, [sorted(kept).index(d) for d in kept]) for result in results]


@rule(
    m.reduce_window(m.pad(x.where(movement.is_never_updated), m.var("fill")).as_op("pad"), init),
    exactness=Exactness.ROUNDING,
)
def reduce_window_of_pad(
    x: Value, fill: Value, init: Value, pad: Operation, root: Operation
) -> list[Value] | None:
    # A kernel may skip the padding of a window, so it must not matter how often it is combined.
    if not movement.is_same(fill, init) or not _absorbs_repeats(root, init):
        return None
    # With more padding it would no longer be a scan, and would take quadratic time.
    if scans.is_scan(root):
        return None
    window = movement.padded_window(views.Window.of(root), movement.pad_widths(pad))
    if window is None or not graph.size(x) or not _is_plain(root):
        return None
    return hlo.reduce_window([x], [init], window, _reducer(root))


@rule(m.add(m.splat(0.0), m.reduce(m.ANY, m.splat(0.0)).as_op("inner")), exactness=Exactness.EXACT)
def zero_added_to_sum(inner: Operation) -> Value | None:
    """Adding +0 changes only -0, which a sum that starts from +0 never is."""
    is_sum = _is_plain(inner) and _commutative_reducer(inner) == "stablehlo.add"
    return inner.result if is_sum else None


def _inputs(op: Operation) -> list[Value]:
    return list(op.operands)[: len(op.results)]


def _inits(op: Operation) -> list[Value]:
    return list(op.operands)[len(op.results) :]


def _is_plain(op: Operation) -> bool:
    """Whether the reducer works in the types of the operands, and not in wider ones."""
    return list(graph.body(op).arguments.types) == [value.type for value in _inits(op)] * 2


def _reducer(op: Operation) -> hlo.Region:
    return lambda *arguments: graph.inline(graph.body(op), arguments)


def _commutative_reducer(op: Operation) -> str | None:
    """The name of the commutative op that is all of the reducer, if there is one."""
    found = reducers.monoids(graph.body(op)) or []
    return f"stablehlo.{found[0]}" if len(found) == 1 else None


def _absorbs_repeats(op: Operation, init: Value) -> bool:
    """Whether combining `init` many times gives what combining it once does."""
    name = _commutative_reducer(op)
    if name in _IDENTITIES:
        return bool(folding.splat_element(init) == _IDENTITIES[name])
    return name in _IDEMPOTENT


def _reduce_once(op: Operation, inputs: Sequence[Value]) -> list[Value] | None:
    """The reducer applied to the init values and `inputs`. An init need not be an identity."""
    block, shape = graph.body(op), graph.shape(inputs[0])
    if not _is_plain(op):
        return None
    spread = functools.partial(hlo.broadcast_in_dim, shape=shape)
    mapped = dict(zip(block.arguments, [*map(spread, _inits(op)), *inputs], strict=True))
    mapped |= {value: spread(value) for value in graph.captures(op) if not graph.rank(value)}
    for inner in graph.operations(block)[:-1]:
        is_constant = inner.name == "stablehlo.constant"
        if not (is_constant or inner.name in traits.ELEMENTWISE) or graph.rank(inner.result):
            return None
        if not all(operand in mapped for operand in inner.operands):
            return None
        if is_constant:
            mapped[inner.result] = spread(graph.clone(inner, {}).result)
        else:
            operands = [mapped[operand] for operand in inner.operands]
            mapped[inner.result] = graph.rebuilt(inner, operands, shape)
    return [mapped[value] for value in graph.yielded(block)]
