"""Patterns for expressions that programs spell in several ways."""

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.patterns import leaves, ops
from hloom.dialect.patterns.core import Match, Pattern, require_pattern


def square(x: Pattern) -> Pattern:
    """`x * x`, `power(x, 2)`, or CHLO's `square(x)` as an op or a composite."""
    return (
        SelfProduct(require_pattern(x))
        | ops.power(x, leaves.splat(2))
        | ops.op("chlo.square", x)
        | ops.composite("chlo.square", x)
    )


def squared_difference(a: Pattern, b: Pattern) -> Pattern:
    """The square of `a - b` or of `b - a`, however the square is spelled."""
    return square(ops.subtract(a, b) | ops.subtract(b, a))


class SelfProduct(Pattern):
    """A product of equal factors. `multiply(p, p)` would let wildcards in `p` differ."""

    roots = frozenset({"stablehlo.multiply"})

    def __init__(self, factor: Pattern) -> None:
        self.factor, self.names = factor, factor.names

    def extend(self, value: Value, match: Match) -> list[Match]:
        product = graph.producer(value, "stablehlo.multiply")
        if product is None:
            return []
        lhs, rhs = product.operands
        if lhs == rhs:
            return self.factor.extend(lhs, match.including(product))
        # Until CSE has run, `(a - b) * (a - b)` may hold the subtraction twice.
        left, right = (graph.producer(factor, "stablehlo.subtract") for factor in (lhs, rhs))
        if left is None or right is None or list(left.operands) != list(right.operands):
            return []
        found = self.factor.extend(lhs, match.including(product))
        return [each.including(right) if left in each.ops else each for each in found]
