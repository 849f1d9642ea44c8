"""The kernel kinds, and the pass that builds each fusion as one of them."""

from collections import defaultdict
from collections.abc import Callable

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import ops
from hloom.lowering.kernels import contraction, lapack, loop, reduction, rows, scan, scatter, sort
from hloom.lowering.kernels.kernel import Kernel
from hloom.lowering.math import expand_math
from hloom.lowering.vectorize.widening import widen_vectors
from hloom.transforms.fusion.kinds import STAGE, Kind

BUILDERS: dict[Kind, Callable[[Kernel], None]] = {
    Kind.CONTRACTION: contraction.build_contraction,
    Kind.REDUCTION: reduction.build_reduction,
    Kind.LAPACK: lapack.build_lapack,
    Kind.LOOP: loop.build_loop,
    Kind.ROWS: rows.build_rows,
    Kind.SCAN: scan.build_scan,
    Kind.SCATTER: scatter.build_scatter,
    Kind.SORT: sort.build_sort,
    Kind.UPDATE: loop.build_update,
}


@module_pass("hloom-vectorize")
def vectorize(module: Module, options: Options) -> None:
    """Tile and vectorise each fusion, with polynomials for its math."""
    fusions = list(filter(graph.is_fusion, graph.functions(module)))
    constants: dict[str, dict[int, list[Operation]]] = defaultdict(dict)
    for op in graph.operations(module.body):
        if ops.READER in op.attributes:
            callee, argument = op.attributes[ops.READER]
            constants[callee.value].setdefault(argument.value, []).append(op)
    kernels = [
        Kernel(function, options, constants[graph.symbol(function)])
        for function in fusions
        if STAGE not in function.attributes
    ]
    for kernel in kernels:
        function = kernel.fusion.function
        if any(map(graph.size, kernel.fusion.results)):
            with ir.InsertionPoint(function), function.location:
                BUILDERS[kernel.fusion.kind](kernel)
    # Kernels run one at a time, so all use the same scratch memory, which follows the values.
    attributes = module.operation.attributes
    values = (
        graph.integer(module.operation, abi.ARENA_BYTES) if abi.ARENA_BYTES in attributes else 0
    )
    arena = values + max((kernel.shared.size for kernel in kernels), default=0)
    for kernel in kernels:
        with ir.InsertionPoint(kernel.fusion.function), kernel.fusion.function.location:
            kernel.finish(values, arena)
    for function in fusions:
        function.erase()
    attributes[abi.ARENA_BYTES] = graph.i64_attribute(arena)
    private = max((kernel.private_bytes for kernel in kernels), default=0)
    attributes[abi.WORKER_BYTES] = graph.i64_attribute(private)
    widen_vectors(module.operation, options.target)
    expand_math(module.operation, options.target)
