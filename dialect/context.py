"""MLIR contexts, and upstream passes run in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hloom.dialect.bindings import Operation, PassManager, ir, stablehlo
from hloom.dialect.floating_point import default_mode

_DIALECTS = ["arith", "func", "linalg", "llvm", "math", "scf", "tensor", "vector"]

stablehlo.register_stablehlo_passes()


_spare: list[Any] = []


@contextmanager
def new_context() -> Iterator[Any]:
    """Enter a fresh context. It keeps every constant until the last handle into it is gone."""
    try:
        context = _spare.pop()
    except IndexError:
        context = _create()
    with context, ir.Location.unknown(), default_mode():
        yield context


def prepare_context() -> None:
    """Make the next context now, which takes milliseconds, in time that would be spent waiting."""
    if not _spare:
        _spare.append(_create())


def _create() -> Any:
    context = ir.Context(load_on_create_dialects=_DIALECTS)
    context.enable_multithreading(False)
    # The few `hloom.*` ops of the lowering have no dialect. Normalisation refuses any others.
    context.allow_unregistered_dialects = True
    stablehlo.register_dialect(context)
    with context, ir.Location.unknown():
        # CHLO has no registration hook; this pass loads it as a dependency.
        run_upstream(ir.Module.create().operation, "func.func(stablehlo-complex-math-expander)")
    return context


def run_upstream(module: Operation, passes: str) -> None:
    """Run upstream passes, given as the inside of a `builtin.module(...)` pipeline."""
    manager = PassManager.parse(f"builtin.module({passes})")
    manager.enable_verifier(False)
    manager.run(module)
