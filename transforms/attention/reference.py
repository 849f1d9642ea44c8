"""Builds the decomposition of an attention composite."""

import math
from collections.abc import Callable, Sequence

from hloom.dialect import folding, graph, hlo, traits
from hloom.dialect.bindings import Operation, Value, func
from hloom.dialect.traits import VIEWS
from hloom.dialect.views import DotDims
from hloom.transforms import cost
from hloom.transforms.attention import composite, factors
from hloom.transforms.attention.composite import Attributes, Role
from hloom.transforms.attention.dimensions import Dimensions
from hloom.transforms.attention.formula import Formula
from hloom.transforms.fusion import kinds
from hloom.transforms.normalize import composites

# How many ops of masks and biases one kernel may take over.
_MAX_SIDE_OPS = 48


class Sides:
    """The masks, biases and scales of a formula.

    One that is made from less memory than it fills, as a causal mask is made from none, is
    computed inside the composite, so that it is never stored.

    Attributes:
        inputs: What they are made from.
    """

    def __init__(self, formula: Formula) -> None:
        own = {op.result for op in (*formula.inner_ops, *formula.row_ops)}
        self._needs: dict[Value, dict[Value, None]] = {}
        self._budget = _MAX_SIDE_OPS
        ops = (*formula.score_ops, *formula.weight_ops)
        sides = (x for op in ops for x in op.operands if x not in own)
        self.inputs = list({y: None for x in sides for y in self._inputs(x)})

    def _inputs(self, value: Value) -> dict[Value, None]:
        if value not in self._needs:
            self._needs[value] = self._of_producer(value)
        return self._needs[value]

    def _of_producer(self, value: Value) -> dict[Value, None]:
        op, itself = graph.producer(value), {value: None}
        if op is not None and kinds.is_free(op):
            return {}
        if op is None or not self._budget or graph.size(value) == 1:
            return itself
        if op.name not in VIEWS and not traits.is_elementwise(op):
            return itself
        self._budget -= 1
        inputs = {y: None for x in op.operands for y in self._inputs(x)}
        read = sum(map(graph.size_in_bytes, inputs)) * (2 if cost.is_expensive(op) else 1)
        return inputs if read <= graph.size_in_bytes(value) else itself

    def build(self, value: Value, mapping: dict[Value, Value]) -> Value:
        """Compute `value`, given a mapping of the inputs."""
        if value not in mapping:
            op = value.owner.operation
            for operand in op.operands:
                self.build(operand, mapping)
            graph.clone(op, mapping)
        return mapping[value]


class Reference:
    """Fills the body of a function whose arguments are the composite's operands."""

    def __init__(self, formula: Formula, dims: Dimensions, sides: Sides, function: Operation):
        self._formula, self._dims, self._sides = formula, dims, sides
        self._arguments = list(graph.body(function).arguments)
        self._mapping = dict(zip(sides.inputs, self._arguments[3:], strict=True))
        self._layout = [*([factor] for factor in (*dims.batch, *dims.rows)), dims.keys]
        self._shape = [math.prod(factors.sizes(group)) for group in self._layout]

    def build(self, attributes: Attributes, has_statistics: bool) -> None:
        formula, (queries, keys, values) = self._formula, self._arguments[:3]
        batch, rank = tuple(range(len(self._dims.batch))), len(self._shape) - 1
        numbers = DotDims(batch, batch, (rank,), (len(batch) + 1,))
        products = hlo.dot_general(queries, keys, numbers, graph.dtype(formula.first.result))
        scores = self._replay(formula.score_ops, products)
        wide = hlo.convert(scores, graph.dtype(formula.total.result))
        wide = scores if graph.dtype(wide).bits <= graph.dtype(scores).bits else wide

        peak = _reduce(wide, -math.inf, hlo.maximum)
        shift = _replaced(peak, -math.inf, 0) if attributes.zeroes_empty_rows else peak
        exponentials = hlo.exponential(hlo.subtract(wide, _repeated(shift, wide)))
        total = _reduce(exponentials, 0, hlo.add)
        divisor = _replaced(total, 0, 1) if attributes.zeroes_empty_rows else total

        probabilities = exponentials
        if not attributes.divides_result:
            probabilities = hlo.divide(exponentials, _repeated(divisor, wide))
        linear = formula.weight_ops
        start = self._start(linear) if linear else formula.second.operands[formula.side]
        probabilities = hlo.convert(probabilities, graph.dtype(start))
        weights = self._replay(linear, probabilities)

        numbers = DotDims(batch, batch, (rank,), (len(batch),))
        result = hlo.dot_general(weights, values, numbers, graph.dtype(formula.second.result))
        result = hlo.convert(result, graph.dtype(formula.last.result))
        if attributes.divides_result:
            result = hlo.divide(
                result, _repeated(hlo.convert(divisor, graph.dtype(result)), result)
            )
        results = [hlo.transpose(result, [*attributes.permutation, rank])]
        if has_statistics:
            pairs = (peak, formula.peak), (total, formula.total)
            results += [hlo.convert(x, graph.dtype(op.result)) for x, op in pairs]
        func.ReturnOp(results)
        for role, value in zip(Role, (products, scores, probabilities, weights), strict=True):
            composite.mark(value, role)

    def _start(self, ops: Sequence[Operation]) -> Value:
        """The one value of the formula that a function starts from."""
        own = {op.result for op in self._formula.inner_ops}
        return next(x for x in ops[0].operands if x in own)

    def _replay(self, ops: Sequence[Operation], start: Value) -> Value:
        """Elementwise `ops` on tensors of the composite's layout. The views among them go."""
        known = {self._start(ops): start} if ops else {}
        result = start
        for op in ops:
            if op.name in VIEWS:
                result = known[op.operands[0]]
            else:
                operands = [known[x] if x in known else self._side(x, op) for x in op.operands]
                with op.location:
                    result = composites.rearranged(op, operands, self._shape)
            known[op.result] = result
        return result

    def _side(self, value: Value, user: Operation) -> Value:
        element = folding.splat_element(value)
        if element is not None:
            return hlo.full(self._shape, element, graph.dtype(value))
        side = self._sides.build(value, self._mapping)
        if not graph.rank(value):
            return side
        return factors.arranged(side, self._dims.strides(user.result), self._layout)


def _reduce(x: Value, init: float, combine: Callable[[Value, Value], Value]) -> Value:
    return hlo.reduce([x], [hlo.full((), init, graph.dtype(x))], [graph.rank(x) - 1], combine)[0]


def _replaced(x: Value, old: float, new: float) -> Value:
    return hlo.select(hlo.compare("EQ", x, hlo.full_like(x, old)), hlo.full_like(x, new), x)


def _repeated(row_values: Value, like: Value) -> Value:
    return hlo.broadcast_in_dim(row_values, graph.shape(like), range(graph.rank(row_values)))
