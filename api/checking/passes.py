"""Tests that a pass keeps the results of a whole module."""

from collections.abc import Iterator
from contextlib import contextmanager

from hloom.checking import trial
from hloom.compiler.pipeline import PASSES, Pipeline
from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.errors import CompileError, Error
from hloom.dialect.passes import Options
from hloom.lowering.packing import pack_weights
from hloom.lowering.to_linalg import to_linalg
from hloom.transforms import prepare
from hloom.transforms.contractions.batch_products import batch_products
from hloom.transforms.contractions.layouts import assign_layouts
from hloom.transforms.contractions.phases import split_phases
from hloom.transforms.expand_logistic import expand_logistic
from hloom.transforms.normalize.scalar_ops import LEGALIZED
from hloom.transforms.simplify import Exactness, Rule

_STABLEHLO_LEVEL = ("builtin.module", "func.", "stablehlo.", "chlo.")
_LOWERING = frozenset(step.name for step in PASSES[PASSES.index(to_linalg) :])
_SUMS = frozenset(
    f"stablehlo.{name}" for name in ("convolution", "dot_general", "reduce", "reduce_window")
)
_REORDER_SUMS = frozenset(
    step.name for step in (batch_products, assign_layouts, split_phases, pack_weights)
)


@contextmanager
def checking(
    module: Module, name: str, options: Options | None, pipeline: Pipeline
) -> Iterator[None]:
    """Compare each public function before and after the pass `name`, which the block runs.

    A pass that leaves ops which are no input of the compiler is not checked, since those cannot
    be run.

    Raises:
        CompileError: The pass changes a result, or the module cannot be run.
    """
    before, counts = trial.copy(module), pipeline.fired.copy()
    yield
    if name in _LOWERING or not all(map(_is_input, graph.walk(module.operation))):
        return
    after = trial.copy(module)
    for side in (before, after):
        with side.context, ir.Location.unknown():
            prepare.undo(side)
    if str(before) == str(after):
        return
    fired = [rule for rule in pipeline.rules if pipeline.fired[rule.name] > counts[rule.name]]
    # No bound in ULP holds at the end of a program, where later ops may have magnified a rounding.
    exactness = Exactness.FAST_MATH if _may_round(name, options, fired, before) else Exactness.EXACT
    for function in trial.public_names(before):
        try:
            sides = (trial.isolate(side, function) for side in (before, after))
            found = trial.counterexample([trial.Pair(function, *sides)], exactness, seed=0)
        except Error as error:
            raise CompileError(f"cannot check {name}: {error}") from None
        if found:
            rules = f"\nrules that fired: {', '.join(r.name for r in fired)}" if fired else ""
            raise CompileError(f"{name} changes @{function}: {found.difference()}{rules}")


def _is_input(op: Operation) -> bool:
    return op.name.startswith(_STABLEHLO_LEVEL) or op.name in LEGALIZED


def _may_round(name: str, options: Options | None, fired: list[Rule], module: Module) -> bool:
    if fired:
        # The order of a sum follows the shapes of its operands, which an exact rule may change.
        return any(rule.exactness is not Exactness.EXACT for rule in fired) or _has_sum(module)
    if name in _REORDER_SUMS:
        return _has_sum(module)
    is_plugin = all(step.name != name for step in PASSES)
    return name == expand_logistic.name or bool(is_plugin and options and options.fast_math)


def _has_sum(module: Module) -> bool:
    sums = (op for op in graph.walk(module.operation) if op.name in _SUMS)
    dtypes = {graph.dtype(result) for op in sums for result in op.results}
    return any(dtype.is_float or dtype.is_complex for dtype in dtypes)
