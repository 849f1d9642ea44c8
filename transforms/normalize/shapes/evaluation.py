"""Compile-time values of the small tensors that shapes are computed from.

The values only decide shapes and branches. No arithmetic of the program is replaced by them.
"""

from collections.abc import Sequence

from hloom.dialect import dtypes, evaluation, graph, traits
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.constants import Array
from hloom.dialect.errors import UnsupportedError, unsupported
from hloom.dialect.graph import Shape

_MAX_ELEMENTS = 256


def data_dependent(op: Operation) -> UnsupportedError:
    return unsupported(
        op, "has a shape that depends on run-time data, not on argument shapes alone"
    )


class Evaluator:
    """Evaluates on demand, and remembers. Whoever erases a value must have it forgotten."""

    def __init__(self) -> None:
        self._values: dict[Value, Array | None] = {}

    def array(self, value: Value) -> Array | None:
        """The elements of `value`, or None if they are not known before the program runs."""
        pending = [value]
        while pending:
            top = pending.pop()
            if top in self._values:
                continue
            op = graph.producer(top, traits.BARRIER, *evaluation.EVALUATED)
            if op is None or not is_small(top):
                self._values[top] = None
            elif op.name == traits.BARRIER:
                self._values[top] = self.array(op.operands[list(op.results).index(top)])
            elif missing := [operand for operand in op.operands if operand not in self._values]:
                pending += [top, *missing]
            else:
                self._values[top] = self._evaluate(op)
        return self._values[value]

    def forget(self, values: Sequence[Value]) -> None:
        for value in values:
            self._values.pop(value, None)

    def integers(self, value: Value) -> Shape | None:
        array = self.array(value)
        return None if array is None else tuple(map(int, array.flat))

    def required(self, op: Operation, value: Value) -> Shape:
        """The elements of an operand without which `op` has no static shape."""
        found = self.integers(value)
        if found is None:
            raise data_dependent(op)
        return found

    def _evaluate(self, op: Operation) -> Array | None:
        known = [array for x in op.operands if (array := self._values[x]) is not None]
        return evaluation.evaluate(op, known) if len(known) == len(op.operands) else None


def is_small(value: Value) -> bool:
    type_ = value.type
    return (
        isinstance(type_, ir.RankedTensorType)
        and type_.has_static_shape
        and graph.size(value) <= _MAX_ELEMENTS
        and str(type_.element_type) in dtypes.DTYPES
    )
