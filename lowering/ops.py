"""The few ops that the lowering defines for itself, and attributes that its passes share."""

from collections.abc import Mapping, Sequence
from typing import Any

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import Attribute, Operation, Type, ir
from hloom.dialect.native import Var

# (pointers of the arguments and results..., context) {callee}: runs a fusion.
LAUNCH = "hloom.launch"
# (destination, source, context, true bytes?) {bytes}
COPY = "hloom.copy"
# (inputs..., inits...) {dimension, reverse} and a region
SCAN = "hloom.scan"
# (inputs..., indices, updates...) {scatter_dimension_numbers, signed_indices} and a region
SCATTER = "hloom.scatter"
# (inputs...) {dimension}, with a scalar comparator.
SORT = "hloom.sort"
# (inputs...) {dimension, shared_keys}. The first region maps elements to signed keys; a second
# may map the key back. Results that are shorter than the inputs hold the first elements.
SORT_BY_KEYS = "hloom.sort_by_keys"
# (operands...), with the types and attributes of a call in `transforms.lapack`.
LAPACK = "hloom.lapack"
# (queries, keys, values, products, scores, probabilities, weights) {composite_attributes}, as in
# `anchors.attention`.
ATTENTION = "hloom.attention"
# (parts...), with the attributes of a call in `transforms.fourier`.
FFT = "hloom.fft"
# Ends the region of a kernel kind that has no linalg form.
YIELD = "hloom.yield"

# On the one op of a fusion in linalg form that is not a map.
ANCHOR = "hloom.anchor"
# On a fusion: the parameters, arguments then results, that some launch gives the same memory.
ALIASED = "hloom.aliased"

# For a function that only passes pointers on. LLVM's quickest code generator is good enough for it.
GLUE: Mapping[str, Any] = {"optimize_none": True, "no_inline": True}


def launcher(kernel: str) -> str:
    """The function that a launch calls."""
    return f"{kernel}.launch"


def _create(name: str, operands: Sequence[Var], attributes: Mapping[str, Attribute]) -> Operation:
    return ir.Operation.create(name, [], [x.value for x in operands], dict(attributes))


def launch(callee: str, pointers: Sequence[Var], context: Var) -> None:
    _create(LAUNCH, [*pointers, context], {"callee": ir.FlatSymbolRefAttr.get(callee)})


def copy(destination: Var, source: Var, size: int, context: Var, *true: Var) -> None:
    _create(COPY, [destination, source, context, *true], {"bytes": graph.i64_attribute(size)})


def yield_(values: Sequence[Var]) -> None:
    _create(YIELD, values, {})


def task_parameters() -> list[Type]:
    return [native.ptr(), native.i64(), native.i64()]


def run_tasks(
    context: Var, task: str, closure: Var, fields: Sequence[Var], count: Var | int
) -> None:
    """Fill `closure` with 8-byte `fields`, and have the pool run `count` calls of `task` on it."""
    for index, value in enumerate(fields):
        native.store(value, native.offset(closure, 8 * index))
    pool, run = (native.field(context, n) for n in (abi.Context.POOL, abi.Context.RUN))
    tasks = native.const(count, native.i64()) if isinstance(count, int) else count
    native.call(run, [pool, native.function_address(task), closure, tasks])
