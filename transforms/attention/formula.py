"""Finds the ops of `g(softmax(f(q @ k))) @ v`, from the last product back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from hloom.dialect import dtypes, folding, graph, traits, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.traits import VIEWS
from hloom.transforms import reducers
from hloom.transforms.attention.factors import MismatchError

FLOATS = (dtypes.BF16, dtypes.F16, dtypes.F32, dtypes.F64)
# These bound the search, and the code that a kernel runs on each score.
_MAX_SCORE_OPS = 64
_MAX_WEIGHT_OPS = 12


@dataclass
class Formula:
    """
    Attributes:
        side: The operand of `second` that holds the weights.
        score_ops: Those that lead from `first` to `scores`, in order.
        weight_ops: Those that lead from the softmax to `second`, in order. All are linear.
        softmax_ops: The rest that have an element for each score.
        row_ops: Those that lead from `peak` and `total` back to the scores or the result.
        result_ops: Those after `second`, if the division is among them.
        guards: Those of `peak` and `total` that are replaced in a row whose scores are all -inf.
        masked_sum: A select between the exponentials and their sum.
    """

    second: Operation
    side: int
    first: Operation = field(init=False)
    scores: Value = field(init=False)
    peak: Operation = field(init=False)
    total: Operation = field(init=False)
    score_ops: list[Operation] = field(default_factory=list)
    weight_ops: list[Operation] = field(default_factory=list)
    softmax_ops: list[Operation] = field(default_factory=list)
    row_ops: list[Operation] = field(default_factory=list)
    result_ops: list[Operation] = field(default_factory=list)
    guards: set[Operation] = field(default_factory=set)
    masked_sum: Operation | None = None

    @property
    def inner_ops(self) -> list[Operation]:
        """Those whose results the kernel never holds whole."""
        *partial, _ = self.second, *self.result_ops
        return [self.first, *self.score_ops, *self.softmax_ops, *self.weight_ops, *partial]

    @property
    def last(self) -> Operation:
        return self.result_ops[-1] if self.result_ops else self.second


def find(second: Operation, side: int) -> Iterator[Formula]:
    """A formula for each product that may be the first. The others then count as biases."""
    path = _path_from_softmax(second.operands[side], _MAX_WEIGHT_OPS)
    if path is None or graph.dtype(second.result) not in FLOATS:
        return
    formula = Formula(second, side, weight_ops=path[1:])
    if path[0].name == "stablehlo.exponential":
        exponential, divisor = path[0], _division_of_result(formula)
    else:
        formula.softmax_ops.append(path[0])
        quotient = _quotient(path[0], formula.row_ops)
        assert quotient is not None
        dividend, divisor = quotient
        exponential = _unmasked(formula, dividend)
    formula.total = _statistic(formula, divisor, "add")
    if _unmasked(formula, formula.total.operands[0]) != exponential:
        raise MismatchError("the divisor is the sum of something else")
    _find_scores(formula, exponential)
    for first in _products(formula.scores):
        formula.first, formula.score_ops = first, _dependents(first, formula.scores)
        yield formula


def _path_from_softmax(weights: Value, limit: int) -> list[Operation] | None:
    """The exponential or its division by a sum, then the ops that are linear in that."""
    op = graph.producer(weights)
    if op is None or not limit or graph.dtype(weights) not in FLOATS:
        return None
    quotient = _quotient(op, [])
    if op.name == "stablehlo.exponential" or (quotient and _is_sum(quotient[1])):
        return [op]
    for operand in _linear_operands(op):
        if path := _path_from_softmax(operand, limit - 1):
            return [*path, op]
    return None


def _linear_operands(op: Operation) -> list[Value]:
    if op.name == "stablehlo.select":
        _, a, b = op.operands
        return [x for x, other in ((a, b), (b, a)) if _is(other, 0)]
    if op.name == "stablehlo.multiply":
        return list(op.operands)
    is_linear = op.name in ("stablehlo.convert", "stablehlo.divide") or _is_rearrangement(op)
    return [op.operands[0]] if is_linear else []


def _quotient(op: Operation, passed: list[Operation]) -> tuple[Value, Value] | None:
    """The dividend and the divisor of a division, or of a product with a reciprocal."""
    if op.name == "stablehlo.divide":
        return op.operands[0], op.operands[1]
    for side in range(2 if op.name == "stablehlo.multiply" else 0):
        ops: list[Operation] = []
        reciprocal = graph.producer(_source(op.operands[side], ops), "stablehlo.divide")
        if reciprocal is not None and _is(reciprocal.operands[0], 1):
            passed += [*ops, reciprocal]
            return op.operands[1 - side], reciprocal.operands[1]
    return None


def _is_sum(divisor: Value) -> bool:
    op = graph.producer(_source(divisor, []))
    if op is not None and op.name == "stablehlo.select":
        op = graph.producer(_source(op.operands[2], []))
    return op is not None and op.name == "stablehlo.reduce"


def _division_of_result(formula: Formula) -> Value:
    """The divisor, where the exponentials go into the product as they are."""
    value = formula.second.result
    while graph.has_one_use(value):
        (user,) = graph.users(value)
        formula.result_ops.append(user)
        quotient = _quotient(user, formula.row_ops)
        if quotient is not None and quotient[0] == value:
            return quotient[1]
        if not (_is_rearrangement(user) or _is_float_conversion(user)):
            break
        value = user.result
    raise MismatchError("nothing divides the exponentials by their sum")


def _statistic(formula: Formula, value: Value, monoid: str) -> Operation:
    """The reduction behind `value`, which is a row's maximum or sum."""
    empty, substitute = (0, 1) if monoid == "add" else (-math.inf, 0)
    value = _source(value, formula.row_ops)
    select = graph.producer(value, "stablehlo.select")
    if select is not None:
        predicate, replacement, value = select.operands
        value = _source(value, formula.row_ops)
        test = graph.producer(_source(predicate, formula.row_ops), "stablehlo.compare")
        if not (
            test is not None
            and views.comparison_direction(test) == "EQ"
            and _source(test.operands[0], formula.row_ops) == value
            and _is(test.operands[1], empty)
            and _is(replacement, substitute)
        ):
            raise MismatchError("a maximum or a sum is changed before its use")
        formula.row_ops += [test, select]
    op = graph.producer(value, "stablehlo.reduce")
    if op is None or reducers.monoids(graph.body(op)) != [monoid] or not _is(op.operands[1], empty):
        raise MismatchError(f"the softmax has no plain reduction by {monoid}")
    formula.row_ops.append(op)
    formula.guards |= set() if select is None else {op}
    return op


def _unmasked(formula: Formula, value: Value) -> Operation:
    """The exponential behind `value`. `softmax(where=)` selects it where the mask holds."""
    value = _source(value, formula.softmax_ops)
    select = graph.producer(value, "stablehlo.select")
    if select is not None and _is(select.operands[2], 0):
        if formula.masked_sum is not None and formula.masked_sum != select:
            raise MismatchError("the sum has a mask of its own")
        formula.masked_sum = select
        formula.softmax_ops.append(select)
        value = _source(select.operands[1], formula.softmax_ops)
    exponential = graph.producer(value, "stablehlo.exponential")
    if exponential is None:
        raise MismatchError("what is summed or divided is not an exponential")
    return exponential


def _find_scores(formula: Formula, exponential: Operation) -> None:
    shifted = _source(exponential.operands[0], formula.softmax_ops)
    subtract = graph.producer(shifted, "stablehlo.subtract")
    if subtract is None:
        raise MismatchError("no maximum is subtracted from the scores")
    formula.softmax_ops += [subtract, exponential]
    formula.scores = scores = _source(subtract.operands[0], formula.softmax_ops, is_exact=True)
    before = len(formula.row_ops)
    formula.peak = _statistic(formula, subtract.operands[1], "maximum")
    if _source(formula.peak.operands[0], formula.softmax_ops, is_exact=True) != scores:
        raise MismatchError("the maximum is that of something else")
    types = {graph.dtype(op.result) for op in formula.row_ops[before:]} - {dtypes.BOOL}
    if graph.dtype(scores) not in FLOATS or not all(
        dtypes.holds(t, graph.dtype(scores)) for t in types
    ):
        raise MismatchError("the maximum is rounded")
    if formula.guards == {formula.total}:
        raise MismatchError("an empty row's sum is replaced, but not its maximum")
    if formula.masked_sum is not None:
        masking = graph.producer(scores, "stablehlo.select")
        predicate = formula.masked_sum.operands[0]
        if masking is None or masking.operands[0] != predicate:
            raise MismatchError("the sum has a mask of its own")
        if not _is(masking.operands[2], -math.inf):
            raise MismatchError("the sum leaves out scores that are not -inf")


def _products(scores: Value) -> list[Operation]:
    """The dots of which `scores` is an elementwise function."""
    found, values = [], [scores]
    for value in values:
        op = graph.producer(value)
        if op is None or graph.size(value) != graph.size(scores):
            continue
        if op.name == "stablehlo.dot_general" and graph.dtype(value) in FLOATS:
            found.append(op)
        elif _is_pointwise(op) and len(values) < 2 * _MAX_SCORE_OPS:
            values += [x for x in dict.fromkeys(op.operands) if x not in values]
    return found


def _dependents(first: Operation, scores: Value) -> list[Operation]:
    """The ops that depend on `first` and that `scores` depends on, in order."""
    ops: list[Operation] = []
    depends = {first.result: True}

    def visit(value: Value, limit: int) -> bool:
        if value not in depends:
            op, depends[value] = graph.producer(value), False
            if op is not None and limit and _is_pointwise(op):
                depends[value] = sum(visit(x, limit - 1) for x in op.operands) > 0
                ops.extend([op] * depends[value])
        return depends[value]

    if not visit(scores, _MAX_SCORE_OPS) or len(ops) > _MAX_SCORE_OPS:
        raise MismatchError("too many ops lie between the product and the softmax")
    return ops


def _source(value: Value, passed: list[Operation], is_exact: bool = False) -> Value:
    """What `value` is a view or a conversion of. With `is_exact`, no element changes or repeats."""
    while (op := graph.producer(value, *VIEWS, "stablehlo.convert")) is not None:
        operand = op.operands[0]
        if op.name in VIEWS:
            goes_on = not is_exact or _is_rearrangement(op)
        else:
            is_lossless = dtypes.holds(graph.dtype(value), graph.dtype(operand))
            goes_on = _is_float_conversion(op) and (is_lossless or not is_exact)
        if not goes_on:
            break
        passed.append(op)
        value = operand
    return value


def _is_pointwise(op: Operation) -> bool:
    is_real = len(op.results) == 1 and not graph.dtype(op.result).is_complex
    return is_real and (traits.is_elementwise(op) or _is_rearrangement(op))


def _is_rearrangement(op: Operation) -> bool:
    return op.name in VIEWS and graph.size(op.operands[0]) == graph.size(op.result)


def _is_float_conversion(op: Operation) -> bool:
    values = (*op.operands, *op.results)
    return op.name == "stablehlo.convert" and all(graph.dtype(x) in FLOATS for x in values)


def _is(value: Value, number: float) -> bool:
    element = folding.splat_element(value)
    return element is not None and bool(element == number)
