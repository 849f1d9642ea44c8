"""Compare and select."""

from typing import Any

from hloom.dialect import graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

x, y, pred = m.var("x"), m.var("y"), m.var("pred")

_OPPOSITE = {"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "GT": "LE", "LE": "GT"}


def _orders_every_pair(compare: Operation) -> bool:
    """Whether no NaN can make a comparison and its opposite both false."""
    return m.is_integer_or_bool(compare.operands[0]) or views.is_total_order(compare)


@rule(m.compare(None, x, x), exactness=Exactness.EXACT)
def self_comparison(root: Operation) -> Value | None:
    direction = views.comparison_direction(root)
    if direction not in ("LT", "GT") and not _orders_every_pair(root):
        return None
    return hlo.full_like(root.result, direction in ("EQ", "LE", "GE"))


@rule(
    m.not_(m.compare(None, x, y).where(m.has_one_use).as_op("compare")), exactness=Exactness.EXACT
)
def opposite_comparison(x: Value, y: Value, compare: Operation) -> Value | None:
    direction = views.comparison_direction(compare)
    if direction not in ("EQ", "NE") and not _orders_every_pair(compare):
        return None
    return hlo.compare(_OPPOSITE[direction], x, y, views.is_total_order(compare))


@rule(m.compare(("EQ", "NE"), m.scalar("truth"), pred.where(m.is_bool)), exactness=Exactness.EXACT)
def comparison_with_truth(pred: Value, truth: Any, root: Operation) -> Value:
    return pred if bool(truth) == (views.comparison_direction(root) == "EQ") else hlo.not_(pred)


@rule(m.select(m.scalar("truth"), x, y), exactness=Exactness.EXACT)
def select_on_constant(truth: Any, x: Value, y: Value) -> Value:
    return x if truth else y


@rule(m.select(m.ANY, x, x), exactness=Exactness.EXACT)
def select_of_equals(x: Value) -> Value:
    return x


@rule(m.select(m.not_(pred), x, y), exactness=Exactness.EXACT)
def select_on_inverse(pred: Value, x: Value, y: Value) -> Value:
    return hlo.select(pred, y, x)


@rule(
    m.select(pred, m.select(pred, x, m.ANY), y) | m.select(pred, x, m.select(pred, m.ANY, y)),
    exactness=Exactness.EXACT,
)
def nested_select(pred: Value, x: Value, y: Value) -> Value:
    return hlo.select(pred, x, y)


@rule(
    (m.select(pred, m.scalar("on_true"), x) | m.select(pred, x, m.scalar("on_false"))).where(
        m.is_bool
    ),
    exactness=Exactness.EXACT,
)
def select_as_logic(
    pred: Value, x: Value, on_true: Any = None, on_false: Any = None
) -> Value | None:
    if graph.shape(pred) != graph.shape(x):
        return None
    if on_true is not None:
        return hlo.or_(pred, x) if on_true else hlo.and_(hlo.not_(pred), x)
    return hlo.or_(hlo.not_(pred), x) if on_false else hlo.and_(pred, x)


# Not floats: a comparison neither propagates NaN nor tells the zeros apart.
@rule(
    m.select((m.compare(None, x, y) | m.compare(None, y, x)).as_op("compare"), x, y).where(
        m.is_integer
    ),
    exactness=Exactness.EXACT,
)
def select_between_compared(x: Value, y: Value, compare: Operation) -> Value:
    direction = views.comparison_direction(compare)
    if direction in ("EQ", "NE"):
        return y if direction == "EQ" else x
    picks_greater = (direction in ("GT", "GE")) == (compare.operands[0] == x)
    return hlo.maximum(x, y) if picks_greater else hlo.minimum(x, y)
