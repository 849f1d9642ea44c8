"""How the sizes that a program needs follow from those of its arguments."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

INPUT, CONSTANT = "input", "constant"


class Step(NamedTuple):
    """An `INPUT` by its number, a `CONSTANT`, or an op on the results of earlier steps."""

    op: str
    operands: tuple[int, ...]


# A truth is 0 or 1. A division is of a number that is not negative by one that is positive.
ON_INTEGERS: Mapping[str, Callable[..., Any]] = {
    CONSTANT: int,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.floordiv,
    "minimum": min,
    "maximum": max,
    "less": operator.lt,
    "equal": operator.eq,
}


@dataclass(frozen=True)
class SizeRule:
    """All but `steps` refer to steps by their numbers.

    Attributes:
        guards: The program is right only if none of these is zero.
        extents: The elements of the argument that `dialect.extents` describes.
        outputs: What the caller wants to know, such as the shapes of the results.
    """

    steps: Sequence[Step]
    guards: Sequence[int]
    extents: Sequence[int]
    outputs: Sequence[Sequence[int]]

    def run(
        self, inputs: Sequence[T] | Mapping[int, T], ops: Mapping[str, Callable[..., T]]
    ) -> list[T]:
        values: list[T] = []
        for op, operands in self.steps:
            if op == INPUT:
                values.append(inputs[operands[0]])
            elif op == CONSTANT:
                values.append(ops[op](*operands))
            else:
                values.append(ops[op](values[operands[0]], values[operands[1]]))
        return values

    def apply(self, inputs: Sequence[int]) -> tuple[list[int], list[tuple[int, ...]]] | None:
        """The extents and the outputs, or None if the program is not for these sizes."""
        at = self.run(inputs, ON_INTEGERS).__getitem__
        extents = list(map(at, self.extents))
        if not all(map(at, self.guards)) or max(map(abs, extents), default=0) >> 63:
            return None
        return extents, [tuple(map(at, each)) for each in self.outputs]
