"""Patterns for expressions that programs spell in several ways."""

from collections.abc import Iterator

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

    def extend(self, value: Value, match: Match) -> Iterator[Match]:
        product = graph.producer(value, "stablehlo.multiply")
        if product is None:
            return
        lhs, rhs = product.operands
        if lhs == rhs:
            yield from self.factor.extend(lhs, match.including(product))
            return
        # Until CSE has run, `(a - b) * (a - b)` may hold the subtraction twice.
        left, right = (graph.producer(factor, "stablehlo.subtract") for factor in (lhs, rhs))
        if left is not None and right is not None and list(left.operands) == list(right.operands):
            for extended in self.factor.extend(lhs, match.including(product)):
                yield extended.including(right) if left in extended.ops else extended
