"""Tests, clamps and wraps of integers that their value ranges make needless."""

from hloom.dialect import graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.intervals import Interval, interval

a, b, c = (m.var(name).where(m.is_integer) for name in "abc")


@rule(m.compare(None, a, b), exactness=Exactness.EXACT)
def comparison_decided_by_range(root: Operation) -> Value | None:
    lhs, rhs = map(interval, root.operands)
    outcomes = {
        "LT": lhs.low < rhs.high,
        "EQ": lhs.low <= rhs.high and rhs.low <= lhs.high,
        "GT": lhs.high > rhs.low,
    }
    direction = views.comparison_direction(root)
    accepted = {"LE": ("LT", "EQ"), "GE": ("GT", "EQ"), "NE": ("LT", "GT")}
    answers = {
        outcome in accepted.get(direction, (direction,))
        for outcome, is_possible in outcomes.items()
        if is_possible
    }
    return hlo.full_like(root.result, answers.pop()) if len(answers) == 1 else None


@rule(m.maximum(a, b) | m.minimum(a, b), exactness=Exactness.EXACT)
def extremum_decided_by_range(root: Operation, a: Value, b: Value) -> Value | None:
    if interval(a).high > interval(b).low:
        return None
    return b if root.name == "stablehlo.maximum" else a


@rule(m.clamp(a, b, c), exactness=Exactness.EXACT)
def clamp_of_value_in_range(a: Value, b: Value, c: Value) -> Value | None:
    return b if interval(b).is_within(Interval(interval(a).high, interval(c).low)) else None


@rule(m.remainder(a, b), exactness=Exactness.EXACT)
def remainder_of_smaller_value(a: Value, b: Value) -> Value | None:
    largest = interval(b).low - 1
    return a if interval(a).is_within(Interval(-largest, largest)) else None


def _unclamped(start: Value, limit: int) -> Value:
    """`start` without a clamp that the op's own, from 0 to `limit`, makes up for."""
    clamp = graph.producer(start, "stablehlo.clamp")
    if clamp is None:
        return start
    low, x, high = clamp.operands
    return x if interval(low).high <= 0 and interval(high).low >= limit else start


@rule(m.dynamic_slice(...) | m.dynamic_update_slice(...), exactness=Exactness.EXACT)
def clamp_before_clamping_slice(root: Operation) -> Value | None:
    operands, is_update = list(root.operands), root.name == "stablehlo.dynamic_update_slice"
    tensors, starts = operands[: 1 + is_update], operands[1 + is_update :]
    sizes = graph.shape(tensors[1] if is_update else root.result)
    bare = [
        _unclamped(start, whole - part)
        for start, whole, part in zip(starts, graph.shape(tensors[0]), sizes, strict=True)
    ]
    if bare == starts:
        return None
    if is_update:
        return hlo.dynamic_update_slice(tensors[0], tensors[1], bare)
    return hlo.dynamic_slice(tensors[0], bare, sizes)


@rule(
    m.gather(m.var("x"), m.clamp(m.ANY, m.ANY, m.ANY).as_value("starts")), exactness=Exactness.EXACT
)
def clamp_before_gather(root: Operation, x: Value, starts: Value) -> Value | None:
    dims, sizes = views.GatherDims.of(root), graph.integers(root, "slice_sizes")
    limit = max((graph.shape(x)[d] - sizes[d] for d in dims.start_index_map), default=0)
    bare = _unclamped(starts, limit)
    return None if bare == starts else hlo.gather(x, bare, dims, sizes)
