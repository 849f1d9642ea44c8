"""Emits each kernel as its schedule says. Nothing here decides anything."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from operator import ne

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.passes import Options, module_pass
from hloom.dialect.target import Target
from hloom.lowering import schedule as schedules
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.kernels import (
    attention,
    contraction,
    fft,
    lapack,
    linear_algebra,
    loop,
    reduction,
    rows,
    scan,
    scatter,
    sort,
    transposition,
)
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.kernel import Launched, build_choice
from hloom.lowering.math import expand_math
from hloom.lowering.schedule import record
from hloom.lowering.schedule.record import Schedule, Versions
from hloom.lowering.vectorize.widening import widen_vectors

# Importing them registers their emitters.
__all__ = [
    "attention",
    "contraction",
    "fft",
    "lapack",
    "linear_algebra",
    "loop",
    "reduction",
    "rows",
    "scan",
    "scatter",
    "sort",
    "transposition",
]


@module_pass("hloom-vectorize")
def vectorize(module: Module, options: Options) -> None:
    """Build each kernel's loops of vector ops, with polynomials for its math."""
    deque(emit_kernels(module, options), maxlen=0)


def emit_kernels(module: Module, options: Options) -> Iterator[list[Operation]]:
    """`hloom-vectorize`, kernel by kernel: the finished ops that each adds to the module."""
    schedules.schedule.run(module, options)
    kernels = [(function, record.read(function)) for function in schedules.kernels(module)]
    offsets = _reserve_scratch(module, [schedule for _, schedule in kernels])
    if any(schedule.inline for _, schedule in kernels):
        module.operation.attributes[abi.INLINES] = ir.UnitAttr.get()
    for function, schedule in kernels:
        versions = schedule.versions if isinstance(schedule, Versions) else [schedule]
        if any(count > 1 for version in versions for count in version.tasks):
            module.operation.attributes[abi.THREADED] = ir.UnitAttr.get()
        # The kernel is built in a module of its own, just after what `define_once` adds for it.
        holder = ir.Operation.create(
            "builtin.module", regions=1, ip=ir.InsertionPoint.at_block_begin(module.body)
        )
        with ir.InsertionPoint(holder.regions[0].blocks.append()), function.location:
            _emit(Fusion(function), schedule, options.target, offsets)
        shared = list(takewhile(partial(ne, holder), (op.operation for op in module.body)))
        for root in (*shared, holder):
            widen_vectors(root, options.target)
            expand_math(root, options.target)
        own = graph.operations(graph.body(holder))
        for op in own:
            op.move_before(function)
        holder.erase()
        yield [*shared, *own]
    for function in filter(graph.is_fusion, graph.functions(module)):
        function.erase()


def _emit(fusion: Fusion, schedule: Schedule, target: Target, offsets: tuple[int, int]) -> None:
    versions = {graph.symbol(fusion.function): schedule}
    if isinstance(schedule, Versions):
        versions = {f"{name}.v{n}": x for name in versions for n, x in enumerate(schedule.versions)}
    for name, version in versions.items():
        kernel = Launched(fusion, target, version, name)
        emit(version, kernel)
        kernel.finish(*offsets)
    if isinstance(schedule, Versions):
        build_choice(fusion, schedule, list(versions))


def _reserve_scratch(module: Module, chosen: Sequence[Schedule]) -> tuple[int, int]:
    """Where shared and private scratch start. Kernels run one at a time, so all use the same."""
    attributes = module.operation.attributes
    shared = attributes[abi.ARENA_BYTES].value if abi.ARENA_BYTES in attributes else 0
    private = shared + max((x.shared_bytes for x in chosen), default=0)
    attributes[abi.ARENA_BYTES] = graph.i64_attribute(private)
    worker_bytes = max((x.private_bytes for x in chosen), default=0)
    attributes[abi.WORKER_BYTES] = graph.i64_attribute(worker_bytes)
    return shared, private
