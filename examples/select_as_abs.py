"""A plugin with one rule. docs/writing-a-rule.md builds it step by step."""

from hloom.rules import Exactness, Value, hlo, m, rule

x = m.var("x")
NEGATED_IF_NEGATIVE = m.select(m.compare("LT", x, m.ZERO), m.negate(x), x)


# A float's -0 is not below zero, so the select keeps a sign that abs would drop.
@rule(NEGATED_IF_NEGATIVE.where(m.is_signed), exactness=Exactness.EXACT)
def select_as_abs(x: Value) -> Value:
    return hlo.abs_(x)
