"""The bytes that a fusion must move, and the floating-point operations that it must do."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import cost, fourier
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

_NOT_ARITHMETIC = {"stablehlo.bitcast_convert", "stablehlo.convert", "stablehlo.select"}


class Work(NamedTuple):
    """`reads` is how many elements of each argument are needed: of a table, the gathered rows."""

    reads: list[int]
    written_bytes: int
    flops: int

    def moved_bytes(self, function: Operation) -> int:
        pairs = zip(self.reads, graph.body(function).arguments, strict=True)
        return self.written_bytes + sum(count * graph.dtype(x).bytes for count, x in pairs)


def of_fusion(function: Operation, functions: Mapping[str, Operation]) -> Work:
    block = graph.body(function)
    roots = graph.yielded(block)
    demand = Counter({root: graph.size(root) for root in roots})
    written = {root: graph.size(root) for root in roots}
    flops = 0

    def needed(value: Value) -> int:
        return min(demand[value], graph.size(value))

    for op in reversed(graph.operations(block)[:-1]):
        operands = list(op.operands)
        reads = list(map(graph.size, operands))
        tied = kinds.tied_operands(op) if kinds.tied_arguments(function) else 0
        if op.name == "func.call":
            stage = of_fusion(functions[op.attributes["callee"].value], functions)
            reads, flops = stage.reads, flops + stage.flops
        elif tied and op.results[0] in written:
            # Only the updated elements are touched, and only a scatter reads them.
            is_scatter = kinds.of_root(op) is Kind.SCATTER
            updated = reads[-1 if is_scatter else 1]
            reads[:tied] = [updated * is_scatter] * tied
            written.update(dict.fromkeys(op.results, updated))
            flops += updated * _region_flops(op)
        elif kinds.is_map(op):
            reads = [needed(op.result)] * len(operands)
            flops += needed(op.result) * _is_arithmetic(op)
        else:
            flops += _anchor_flops(op)
        for operand, count in zip(operands, reads, strict=True):
            demand[operand] += count
    written_bytes = sum(count * graph.dtype(root).bytes for root, count in written.items())
    return Work(list(map(needed, block.arguments)), written_bytes, flops)


def _is_arithmetic(op: Operation) -> bool:
    return traits.is_elementwise(op) and op.name not in _NOT_ARITHMETIC and _takes_floats(op)


def _takes_floats(op: Operation) -> bool:
    dtype = graph.dtype(op.operands[0])
    return dtype.is_float or dtype.is_complex


def _region_flops(op: Operation) -> int:
    return sum(map(_is_arithmetic, graph.walk(op)[:-1]))


def _anchor_flops(op: Operation) -> int:
    kind = kinds.of_root(op)
    if kind is Kind.CONTRACTION:
        return 2 * graph.size(op.result) * cost.contraction_depth(op) * _takes_floats(op)
    if kind is Kind.REDUCTION and op.name == "stablehlo.reduce_window":
        window = math.prod(views.Window.of(op).dimensions)
        return graph.size(op.results[0]) * window * _region_flops(op)
    if kind is Kind.FFT:
        return round(fourier.operations(op))
    if kind in (Kind.REDUCTION, Kind.SCAN):
        return graph.size(op.operands[0]) * _region_flops(op)
    return 0
