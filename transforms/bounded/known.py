"""The small tensors that shapes are computed from, where they depend on the arguments' sizes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hloom.dialect import evaluation, graph, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.constants import Array
from hloom.transforms.bounded.space import Dim, Size, Space, apply, at_most
from hloom.transforms.normalize.shapes.evaluation import Evaluator, is_small

_GET_SIZE = "stablehlo.get_dimension_size"
_COMPARISONS: Mapping[str, Callable[[Dim, Dim], Dim]] = {
    "EQ": lambda a, b: apply("equal", a, b),
    "NE": lambda a, b: 1 - apply("equal", a, b),
    "LT": lambda a, b: apply("less", a, b),
    "GT": lambda a, b: apply("less", b, a),
    "LE": at_most,
    "GE": lambda a, b: at_most(b, a),
}
_ON_NUMBERS: Mapping[str, Callable[..., Dim]] = {
    "stablehlo.abs": lambda a: apply("maximum", a, -a),
    "stablehlo.add": lambda a, b: a + b,
    "stablehlo.clamp": lambda low, a, high: apply("minimum", apply("maximum", a, low), high),
    "stablehlo.convert": lambda a: a,
    "stablehlo.divide": lambda a, b: _truncated(a, b),
    "stablehlo.maximum": lambda a, b: apply("maximum", a, b),
    "stablehlo.minimum": lambda a, b: apply("minimum", a, b),
    "stablehlo.multiply": lambda a, b: a * b,
    "stablehlo.negate": lambda a: -a,
    "stablehlo.remainder": lambda a, b: a - _truncated(a, b) * b,
    "stablehlo.select": lambda test, a, b: b + test * (a - b),
    "stablehlo.sign": lambda a: apply("minimum", apply("maximum", a, -1), 1),
    "stablehlo.subtract": lambda a, b: a - b,
}
_ON_TRUTHS: Mapping[str, Callable[..., Dim]] = {
    "stablehlo.and": lambda a, b: apply("minimum", a, b),
    "stablehlo.not": lambda a: 1 - a,
    "stablehlo.or": lambda a, b: apply("maximum", a, b),
    "stablehlo.select": _ON_NUMBERS["stablehlo.select"],
}
_DIVISIONS = ("stablehlo.divide", "stablehlo.remainder")
# Samples have 64 bits, so one that has wrapped around shows only by being huge.
_MAX_INDEX = 1 << 62
_MOVES = ("broadcast_in_dim", "concatenate", "reshape", "reverse", "slice", "transpose")


class KnownSizes(Evaluator):
    """`shape_of` gives the sizes of a value, if they are known yet."""

    def __init__(self, space: Space, shape_of: Callable[[Value], Sequence[Dim] | None]) -> None:
        super().__init__()
        self._space, self._shape_of = space, shape_of
        self._sizes: dict[Value, Array | None] = {}
        self._plain = Evaluator()

    def note(self, value: Value, size: Dim) -> Value:
        self._sizes[value] = np.array(size, object)
        return value

    def forget(self, values: Sequence[Value]) -> None:
        self._plain.forget(values)
        for value in values:
            self._sizes.pop(value, None)

    def array(self, value: Value) -> Array | None:
        if (plain := self._plain.array(value)) is not None or (sizes := self.sizes(value)) is None:
            return plain
        settled = list(map(self._space.settled, sizes))
        if any(isinstance(size, Size) for size in settled) or not self.never_wraps(value):
            return None
        return np.array(settled).astype(graph.dtype(value).numpy).reshape(graph.shape(value))

    def sizes(self, value: Value) -> list[Dim] | None:
        """The elements in row-major order, or None if they depend on more than sizes."""
        pending = [value]
        while pending:
            top = pending.pop()
            if top in self._sizes:
                continue
            op = graph.producer(top, _GET_SIZE, *evaluation.EVALUATED)
            if op is None or not is_small(top) or graph.dtype(top).is_float:
                self._sizes[top] = None
            elif (plain := self._plain.array(top)) is not None:
                self._sizes[top] = plain.astype(np.int64).astype(object)
            elif op.name == _GET_SIZE:
                shape, d = self._shape_of(op.operands[0]), graph.integer(op, "dimension")
                self._sizes[top] = None if shape is None else np.array(shape[d], object)
            elif missing := [operand for operand in op.operands if operand not in self._sizes]:
                pending += [top, *missing]
            else:
                arrays = [x for operand in op.operands if (x := self._sizes[operand]) is not None]
                self._sizes[top] = (
                    _evaluate(op, arrays) if len(arrays) == len(op.operands) else None
                )
        found = self._sizes[value]
        return None if found is None else list(found.flat)

    def index(self, value: Value) -> Dim | None:
        """The one element of `value`, if sizes give it just as the program computes it.

        Unlike a shape, an index may come of a division by any number.
        """
        divided = (x for x in self._steps(value) if graph.producer(x, *_DIVISIONS) is not None)
        if any(self._plain.array(x) is None for x in divided):
            return None
        found = self.sizes(value)
        return found[0] if found and self.never_wraps(value) else None

    def never_wraps(self, value: Value) -> bool:
        """Whether each step to `value` fits its type, as `sizes` takes it to."""
        return all(map(self._fits, self._steps(value)))

    def _steps(self, value: Value) -> list[Value]:
        """`value` and what it is computed from, back to constants and sizes."""
        steps: dict[Value, None] = {}
        pending = [value]
        while pending:
            if (top := pending.pop()) in steps or not is_small(top):
                continue
            steps[top], op = None, graph.producer(top, *evaluation.EVALUATED)
            if op is not None and self._plain.array(top) is None:
                pending += op.operands
        return list(steps)

    def _fits(self, value: Value) -> bool:
        if not (dtype := graph.dtype(value)).is_integer:
            return True
        low, high = dtype.limits
        low, high = max(low, -_MAX_INDEX), min(high, _MAX_INDEX)
        return all(
            self._space.holds(apply("minimum", at_most(low, size), at_most(size, high)))
            for size in self.sizes(value) or ()
        )


def _truncated(a: Dim, b: Dim) -> Dim:
    """The quotient by a positive number, rounded towards zero."""
    is_plain = a >= 0 if isinstance(a, int) else a.space.holds(at_most(0, a))
    return a // b if is_plain else apply("maximum", a, 0) // b - apply("maximum", -a, 0) // b


def _evaluate(op: Operation, arrays: Sequence[Array]) -> Any:
    dtype = graph.dtype(op.result)
    if op.name.removeprefix("stablehlo.") in _MOVES:
        return evaluation.evaluate(op, arrays)
    if op.name == "stablehlo.compare":
        function = _COMPARISONS[views.comparison_direction(op)]
    elif dtype.is_bool and op.name in _ON_TRUTHS:
        function = _ON_TRUTHS[op.name]
    elif dtype.is_signed and dtype.bits >= 32 and op.name in _ON_NUMBERS:
        function = _ON_NUMBERS[op.name]
    else:
        return None
    result = np.empty(graph.shape(op.result), object)
    for at in np.ndindex(result.shape):
        operands: list[Any] = [x[at if x.ndim else ()] for x in arrays]
        is_plain = not any(isinstance(x, Size) for x in operands)
        # Python rounds a quotient otherwise, and has none by zero.
        if is_plain and op.name in _DIVISIONS and min(operands[0], operands[1] - 1) < 0:
            return None
        result[at] = function(*operands)
    return result
