"""Dimensions that are known only at run time, in a module whose types are all static.

Such a dimension has a label for its size: a number, usually prime, that divides no static size and
is no less than the true size, its extent. A multiple of a prime label stands for that multiple of
the extent. Elements past an extent do not exist: memory holds a tensor densely, at its true sizes,
and kernels visit only the elements that exist.

That is sound for an op which treats a labelled dimension alike whatever its size, as a transpose or
a sum does. `transforms/bounded/check.py` refuses any other. Three ops do the rest:

    WINDOW(x, start?) {dimension, starts, step}    Element i is `x[start + i * step]`.
    JOIN(parts..., starts...) {dimension, starts}  Each part reaches from its start to the next.
    REGROUP(x)                                     The same memory in another shape.

A start in the attribute that is `RUN_TIME` is given by the next scalar operand.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.errors import CompileError, source_position

WINDOW, JOIN, REGROUP = "hloom.window", "hloom.join", "hloom.regroup"
OPS = frozenset({WINDOW, JOIN, REGROUP})
RUN_TIME = -1

# On a module: the position of the argument that holds the extents, then for each of its elements
# the label and the bound. An element with the label 0 is only data.
EXTENTS = "hloom.extents"


class UnboundedError(CompileError):
    """A module has to be compiled for each shape."""


class LooseBoundsError(UnboundedError):
    """It needs too much memory at its bounds."""


def unbounded(op: Operation, reason: str) -> UnboundedError:
    return UnboundedError(f"{source_position(op)}: {op.name} {reason}")


@dataclass(frozen=True)
class Extents:
    argument: int = 0
    labels: Sequence[int] = ()
    bounds: Sequence[int] = ()
    _found: dict[int, int | None] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, op: Operation) -> "Extents":
        """Those of the module that `op` is, or is in."""
        while op.name != "builtin.module":
            op = op.parent
        argument, *pairs = graph.integers(op, EXTENTS, [0])
        return cls(argument, pairs[::2], pairs[1::2])

    def write(self, module: Operation) -> None:
        pairs = (x for pair in zip(self.labels, self.bounds, strict=True) for x in pair)
        module.attributes[EXTENTS] = graph.array_attribute([self.argument, *pairs])

    def __bool__(self) -> bool:
        return bool(self.labels)

    def find(self, size: int) -> int | None:
        """The number of the extent that `size` is a multiple of, if it is not static."""
        if size not in self._found:
            fitting = (
                (not is_prime(label), number)
                for number, label in enumerate(self.labels if size else ())
                if label == size or (is_prime(label) and size % label == 0)
            )
            self._found[size] = min(fitting, default=(False, None))[1]
        return self._found[size]

    def varies(self, size: int) -> bool:
        return bool(self.labels) and self.find(size) is not None

    def any_varies(self, values: Iterable[Value]) -> bool:
        shapes = (getattr(x.type, "shape", ()) for x in values) if self.labels else ()
        return any(self.varies(size) for shape in shapes for size in shape)

    def touches(self, op: Operation) -> bool:
        return bool(self.labels) and self.any_varies([*op.operands, *op.results])

    def greatest(self, size: int) -> int:
        """The most that `size` may stand for."""
        number = self.find(size) if self.labels else None
        return size if number is None else size // self.labels[number] * self.bounds[number]

    def greatest_bytes(self, value: Value) -> int:
        return math.prod(map(self.greatest, graph.shape(value))) * graph.dtype(value).bytes


@cache
def is_prime(n: int) -> bool:
    return n > 1 and all(n % divisor for divisor in range(2, math.isqrt(n) + 1))
