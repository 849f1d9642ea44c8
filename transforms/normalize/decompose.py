"""The registry of decompositions, and the loop that applies them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation, Value, ir

# Builds what replaces the results of an op, before that op and at its location. One that does not
# apply builds nothing and returns None. What it builds may need decomposing in turn, but never
# back into the op itself.
Decomposition = Callable[[Operation], Value | Sequence[Value] | None]
_Function = TypeVar("_Function", bound=Decomposition)

_DECOMPOSITIONS: defaultdict[str, list[Decomposition]] = defaultdict(list)


def decomposition(*names: str) -> Callable[[_Function], _Function]:
    """Register a decomposition of the ops with these full names. The first that applies wins."""

    def register(function: _Function) -> _Function:
        for name in names:
            _DECOMPOSITIONS[name].append(function)
        return function

    return register


def decompose(module: Module) -> None:
    """Apply decompositions until none applies.

    The number of sweeps is the depth to which decompositions build on each other, whatever the
    length of the program.
    """
    changed = True
    while changed:
        changed = False
        # An op comes after those inside it, so erasing it leaves no stale handle ahead.
        for op in graph.walk(module.operation):
            if op.name in _DECOMPOSITIONS and (values := decomposed(op)) is not None:
                graph.replace(op, values)
                changed = True


def has_decomposition(op: Operation) -> bool:
    return op.name in _DECOMPOSITIONS


def decomposed(op: Operation) -> Sequence[Value] | None:
    """What the first decomposition that applies builds for the results of `op`."""
    for function in _DECOMPOSITIONS.get(op.name, ()):
        with ir.InsertionPoint(op), op.location:
            values = function(op)
        if values is not None:
            return [values] if isinstance(values, ir.Value) else values
    return None
