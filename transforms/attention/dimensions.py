"""Tells a formula's dimensions apart, and checks that its reductions and products agree on them."""

import math
from collections.abc import Sequence

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.traits import VIEWS
from hloom.transforms.attention import factors
from hloom.transforms.attention.factors import Factor, MismatchError, Strides
from hloom.transforms.attention.formula import Formula


class Dimensions:
    """
    Attributes:
        operands: The queries, keys and values. The last two are not repeated for each head.
        outputs: The views after the formula that its kernel can take over.
        batch: The factors of the scores along which the keys or the values vary.
        rows: Those that share keys and values: the queries, and the heads of a group.
        keys: Those that the softmax runs along.
        depth, width: Those of a query, and of a value.
    """

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._ops = {*formula.inner_ops, *formula.row_ops, formula.last}
        self._strides: dict[Value, Strides] = {}
        self._reduced: list[list[Strides]] = []
        sides, depth = self._first_product()
        values, width = self._second_product()
        self.strides(formula.last.result)
        side = self._side_of_keys(sides)
        self.operands = [
            (formula.first.operands[1 - side], sides[1 - side]),
            self._unrepeated(formula.first.operands[side], sides[side], depth),
            self._unrepeated(formula.second.operands[1 - formula.side], values, width),
        ]
        self.outputs = self._trailing_views()
        self.depth, self.width = factors.of_dimensions(depth), factors.of_dimensions(width)
        scores, keys = self.strides(formula.scores), factors.of_dimensions(self._reduced[0])
        self.keys = [factor for factor in scores if factor in keys]
        varying = factors.of_dimensions(strides for _, strides in self.operands[1:])
        self.batch = [factor for factor in scores if factor in varying and factor not in keys]
        self.rows = [factor for factor in scores if factor not in varying]

    def strides(self, value: Value) -> Strides:
        """Those of a result of one of the formula's ops."""
        if value not in self._strides:
            self._strides[value] = self._derive(value.owner.operation)
        return factors.unsplit(self._strides[value])

    def _derive(self, op: Operation) -> Strides:
        operands = [x for x in op.operands if graph.producer(x) in self._ops]
        if op.name in VIEWS:
            return factors.of_result(op, self.strides(operands[0]))
        if op.name == "stablehlo.reduce":
            held = factors.by_dimension(self.strides(operands[0]), graph.shape(operands[0]))
            reduced = graph.integers(op, "dimensions")
            self._reduced.append([held[d] for d in reduced])
            kept = [held[d] for d in views.other_dims(len(held), reduced)]
            return factors.joined(kept, graph.shape(op.result))
        merged: Strides = {}
        # Deriving one operand may split the factors of another.
        for strides in [self.strides(x) for x in operands]:
            for factor, stride in factors.unsplit(strides).items():
                if merged.setdefault(factor, stride) != stride:
                    raise MismatchError(f"the operands of {op.name} differ in their dimensions")
        return merged

    def _first_product(self) -> tuple[list[Strides], list[Strides]]:
        dot = self._formula.first
        numbers = views.DotDims.of(dot)
        shape = graph.shape(dot.operands[0])
        batch = [factors.fresh(shape[d]) for d in numbers.lhs_batching_dimensions]
        depth = [factors.fresh(shape[d]) for d in numbers.lhs_contracting_dimensions]
        (left, rows), (right, columns) = (_operand(dot, side, batch, depth) for side in range(2))
        self._strides[dot.result] = factors.joined(batch + rows + columns, graph.shape(dot.result))
        return [left, right], depth

    def _second_product(self) -> tuple[Strides, list[Strides]]:
        dot, side = self._formula.second, self._formula.side
        weights = dot.operands[side]
        held = factors.by_dimension(self.strides(weights), graph.shape(weights))
        batch, rows, keys = ([held[d] for d in dims] for dims in _roles(dot, side))
        self._reduced.append(keys)
        values, width = _operand(dot, 1 - side, batch, keys)
        free = width + rows if side else rows + width
        self._strides[dot.result] = factors.joined(batch + free, graph.shape(dot.result))
        return values, width

    def _side_of_keys(self, sides: Sequence[Strides]) -> int:
        formula = self._formula
        if formula.masked_sum is not None:
            masked = self.strides(formula.masked_sum.result)
            if masked != self.strides(formula.scores):
                raise MismatchError("the sum has a mask of its own")
        keys, *others = (set(factors.of_dimensions(each)) for each in self._reduced)
        if any(other != keys for other in others):
            raise MismatchError("the softmax and the second product run along different dimensions")
        for side in (1, 0):
            if keys and keys.isdisjoint(factors.unsplit(sides[1 - side])):
                return side
        raise MismatchError("the softmax runs along more than the keys")

    def _unrepeated(
        self, x: Value, strides: Strides, features: Sequence[Strides]
    ) -> tuple[Value, Strides]:
        """Keys or values as they were before being repeated for the heads of a group."""
        chain: list[Operation] = []
        while view := graph.producer(chain[-1].operands[0] if chain else x, *VIEWS):
            chain.append(view)
        while chain and graph.size(chain[-1].operands[0]) == graph.size(chain[-1].result):
            chain.pop()
        for view in chain:
            try:
                inner = factors.of_operand(view, strides)
            except MismatchError:
                break
            needed = factors.of_dimensions([*self._reduced[0], *features])
            if not set(needed) <= factors.unsplit(inner).keys():
                break
            x, strides = view.operands[0], inner
        return x, strides

    def _trailing_views(self) -> list[Operation]:
        found: list[Operation] = []
        value = self._formula.last.result
        while graph.has_one_use(value):
            (view,) = graph.users(value)
            if view.name not in VIEWS or graph.size(view.result) != graph.size(value):
                break
            try:
                self._strides[view.result] = factors.of_result(view, self.strides(value), False)
            except MismatchError:
                break
            found.append(view)
            value = view.result
        return found


def extent(group: Sequence[Factor]) -> int:
    return math.prod(factors.sizes(group))


def _roles(dot: Operation, side: int) -> tuple[graph.Shape, graph.Shape, graph.Shape]:
    return views.DotDims.of(dot).roles(side, graph.rank(dot.operands[side]))


def _operand(
    dot: Operation, side: int, batch: list[Strides], contracted: list[Strides]
) -> tuple[Strides, list[Strides]]:
    """The strides of an operand, and the new factors of its free dimensions."""
    shape, roles = graph.shape(dot.operands[side]), _roles(dot, side)
    free = [factors.fresh(shape[d]) for d in roles[1]]
    placed = dict(zip(sum(roles, ()), batch + free + contracted, strict=True))
    return factors.joined([placed[d] for d in range(len(shape))], shape), free
