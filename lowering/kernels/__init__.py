"""Emits each kernel as its schedule says. Nothing here decides anything."""

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import schedule as schedules
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.kernels import (
    attention,
    contraction,
    lapack,
    loop,
    reduction,
    rows,
    scan,
    scatter,
    sort,
    transposition,
)
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.kernel import Launched
from hloom.lowering.math import expand_math
from hloom.lowering.schedule import record
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.vectorize.widening import widen_vectors

# Importing them registers their emitters.
__all__ = [
    "attention",
    "contraction",
    "lapack",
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
    schedules.schedule.run(module, options)
    emission = Emission(module)
    for function in emission.kernels:
        with ir.InsertionPoint(function):
            emission.emit(function, options)
    for function in filter(graph.is_fusion, graph.functions(module)):
        function.erase()
    widen_vectors(module.operation, options.target)
    expand_math(module.operation, options.target)


class Emission:
    """Adds the kernels' scratch memory to the module's needs. Then each can be emitted alone."""

    def __init__(self, module: Module) -> None:
        self.kernels: dict[Operation, Schedule] = {
            function: record.read(function) for function in schedules.kernels(module)
        }
        # Kernels run one at a time, so all use the same scratch memory, which follows the values.
        attributes, chosen = module.operation.attributes, self.kernels.values()
        self._shared = attributes[abi.ARENA_BYTES].value if abi.ARENA_BYTES in attributes else 0
        self._private = self._shared + max((x.shared_bytes for x in chosen), default=0)
        attributes[abi.ARENA_BYTES] = graph.i64_attribute(self._private)
        worker_bytes = max((x.private_bytes for x in chosen), default=0)
        attributes[abi.WORKER_BYTES] = graph.i64_attribute(worker_bytes)

    def emit(self, function: Operation, options: Options) -> None:
        """Build the functions of one of `kernels` at the insertion point."""
        kernel = Launched(Fusion(function), options.target, self.kernels[function])
        with function.location:
            emit(self.kernels[function], kernel)
            kernel.finish(self._shared, self._private)
