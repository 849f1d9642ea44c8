"""A rough estimate of how long a fusion takes on one core."""

import math

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.target import Target
from hloom.transforms import cost, fourier, lapack
from hloom.transforms.attention import composite as attention
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

# LAPACK on a small matrix is scalar code, and has a price for each call.
_LAPACK_CALL_NANOSECONDS = 150
# The eigenproblem takes about one rotation for each element, and each waits for the one before.
_ROTATION_NANOSECONDS = 60
# The instructions that check an index and go to its place. No vector shares them out.
_SCALAR_ACCESS = 4
# The butterflies keep few of a core's ports busy, and their points are copied in and out.
_FFT_OVERHEAD = 3


def nanoseconds(function: Operation, target: Target) -> float:
    block = graph.body(function)
    ops = graph.operations(block)[:-1]
    if kinds.of_fusion(function) is Kind.ROWS:
        symbols = ir.SymbolTable(function.parent)
        return sum(nanoseconds(symbols[call.attributes["callee"].value], target) for call in ops)
    if kinds.of_fusion(function) is Kind.LAPACK:
        return graph.shape(ops[-1].operands[0])[0] * _per_matrix(lapack.Call.of(ops[-1]), target)
    # Producers are computed where they are read, so a slice of a large value costs the slice.
    elements = max(map(_elements_visited, [ops[-1], *(op for op in ops if not kinds.is_map(op))]))
    written = [] if kinds.TIED in function.attributes else graph.yielded(block)
    moved = sum(
        min(graph.size(value), elements) * graph.dtype(value).bytes
        for value in (*block.arguments, *written)
    )
    instructions = sum(_instructions(op, elements) for op in ops) / target.lanes(4)
    instructions += sum(_SCALAR_ACCESS * _scalar_accesses(op, elements) for op in ops)
    computing = instructions / target.machine.instructions_per_nanosecond
    # Weights are seldom in a near cache, and a product with few rows does little but wait for them.
    machine, is_product = target.machine, kinds.of_fusion(function) is Kind.CONTRACTION
    speed = machine.far_bytes_per_nanosecond if is_product else machine.cached_bytes_per_nanosecond
    return computing + moved / speed


def _scalar_accesses(op: Operation, elements: int) -> int:
    """How many places that are known only at run time `op` goes to, one at a time."""
    if op.name == "stablehlo.gather":
        indices, components = op.operands[1], views.GatherDims.of(op).start_index_map
    elif op.name == "stablehlo.scatter":
        indices = op.operands[len(op.results)]
        components = views.ScatterDims.of(op).scatter_dims_to_operand_dims
    else:
        return 0
    return min(elements, graph.size(indices) // max(1, len(components)))


def _per_matrix(call: lapack.Call, target: Target) -> float:
    if call.family not in lapack.GENERATED:
        return _LAPACK_CALL_NANOSECONDS + call.operations
    steps = _ROTATION_NANOSECONDS * call.shapes[0][0] ** 2 if call.family == "syevd" else 0
    moved = sum(array.bytes for array in call.visible) / target.machine.far_bytes_per_nanosecond
    return moved + (call.operations + steps) / target.lanes(call.dtype.bytes)


def _elements_visited(op: Operation) -> int:
    kind = kinds.of_root(op)
    if kind is Kind.LOOP:
        return graph.size(op.result)
    if kind in (Kind.UPDATE, Kind.SCATTER):
        return graph.size(op.operands[1 if kind is Kind.UPDATE else -1])
    if op.name == "stablehlo.reduce_window" and kind is not Kind.SCAN:
        return graph.size(op.results[0]) * math.prod(views.Window.of(op).dimensions)
    return max(map(graph.size, (*op.operands, *op.results)))


def _instructions(op: Operation, elements: int) -> float:
    kind = kinds.of_root(op)
    if kinds.is_map(op):
        return cost.instructions(op) * min(elements, graph.size(op.result))
    if kind is Kind.CONTRACTION:
        return graph.size(op.result) * cost.contraction_depth(op)
    if kind is Kind.ATTENTION:
        return attention.instructions(op)
    if kind is Kind.FFT:
        return _FFT_OVERHEAD * fourier.operations(op) * graph.dtype(op.results[0]).bytes / 4
    if kind is Kind.SORT:
        length = graph.shape(op.results[0])[views.sort_dimension(op)]
        return elements * math.log2(length + 1) * 16
    joins = 5 if kind is Kind.SCAN else 1
    return joins * elements * (1 + sum(len(block.operations) for block in graph.blocks(op)))
