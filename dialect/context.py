"""MLIR contexts, and upstream passes run in them."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from hloom.dialect.bindings import Operation, PassManager, ir, libraries, stablehlo
from hloom.dialect.floating_point import default_mode

_DIALECTS = ["arith", "func", "linalg", "llvm", "math", "scf", "tensor", "vector"]

stablehlo.register_stablehlo_passes()


# Making and freeing a context is a fifth of a small compilation, so one serves this many of them.
_USES = 64
_spare: deque[tuple[Any, dict[str, Any], int]] = deque(maxlen=1)
# Those of the current context, by their passes. Setting one up takes longer than a small run.
_managers: ContextVar[dict[str, Any]] = ContextVar("managers")


@contextmanager
def new_context(*, is_small: bool = False) -> Iterator[Any]:
    """Enter a context that is this thread's alone.

    It keeps every constant until the last handle into it is gone, so only one whose module
    `is_small` serves again.
    """
    spare = None
    with suppress(IndexError):
        spare = _spare.pop() if is_small else None
    context, managers, uses = spare or (_create(), {}, 0)
    token = _managers.set(managers)
    try:
        with context, ir.Location.unknown(), default_mode():
            yield context
    finally:
        _managers.reset(token)
    if is_small and uses + 1 < _USES:
        _spare.append((context, managers, uses + 1))


def _create() -> Any:
    context = ir.Context(load_on_create_dialects=_DIALECTS)
    context.enable_multithreading(False)
    # The few `hloom.*` ops of the lowering have no dialect. Normalisation refuses any others.
    context.allow_unregistered_dialects = True
    stablehlo.register_dialect(context)
    with context, ir.Location.unknown():
        # CHLO has no registration hook; this pass loads it as a dependency.
        _manager("func.func(stablehlo-complex-math-expander)").run(ir.Module.create().operation)
        _register_dense_elements()
    return context


@cache
def _register_dense_elements() -> None:
    """It holds for every context, but takes one to name the kind of attribute."""
    dense = ir.DenseElementsAttr.get(np.zeros(1, np.int64))
    libraries._mlir.register_type_caster(dense.typeid, replace=True)(_dense_elements)


def _dense_elements(attribute: Any) -> Any:
    """The bindings' own cast raises for complex elements, so no such constant could be read."""
    element = attribute.type.element_type
    if isinstance(element, ir.IntegerType | ir.IndexType):
        return ir.DenseIntElementsAttr(attribute)
    is_float = isinstance(element, ir.FloatType)
    return (ir.DenseFPElementsAttr if is_float else ir.DenseElementsAttr)(attribute)


def run_upstream(module: Operation, passes: str) -> None:
    """Run upstream passes, given as the inside of a `builtin.module(...)` pipeline."""
    managers = _managers.get()
    if passes not in managers:
        managers[passes] = _manager(passes)
    managers[passes].run(module)


def _manager(passes: str) -> Any:
    manager = PassManager.parse(f"builtin.module({passes})")
    manager.enable_verifier(False)
    return manager
