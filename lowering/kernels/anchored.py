"""A generic with reduction loops, and the epilogue that stores what it computes."""

from collections.abc import Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.indexing import index as indices
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Trace


def loop_extents(generic: Operation) -> list[int]:
    """Later operands have the say, since a window of one tap may not reach its operand's end."""
    extents = [1] * len(generic.attributes["iterator_types"])
    for operand, map_ in zip(generic.operands, generic.attributes["indexing_maps"], strict=True):
        for size, expr in zip(graph.shape(operand), map_.value.results, strict=True):
            if isinstance(expr, ir.AffineDimExpr):
                extents[expr.position] = size
    return extents


def kept_loops(generic: Operation) -> list[int]:
    """The loop of each dimension of the results."""
    *_, of_results = generic.attributes["indexing_maps"]
    return [expr.position for expr in of_results.value.results]


def store_results(
    frame: Frame, loops: Sequence[Index], values: Sequence[Var], trace: Trace | None = None
) -> list[tuple[Buffer, Index]]:
    """Run the epilogue on the anchor's `values` at `loops`, and return where it stored.

    Fusion has made sure that it reads the anchor's results at that place alone.
    """
    return store_at(frame, [loops[d] for d in kept_loops(frame.fusion.anchor)], values, trace)


def store_at(
    frame: Frame, at: Sequence[Index], values: Sequence[Var], trace: Trace | None = None
) -> list[tuple[Buffer, Index]]:
    """The same, given the index into the anchor's results."""
    anchor, roots = frame.fusion.anchor, frame.fusion.roots
    known = {result: lambda _, x=x: x for result, x in zip(anchor.results, values, strict=True)}
    evaluator = Evaluator({**frame.sources, **known}, trace)
    index = indices.reshape(at, graph.shape(anchor.results[0]), graph.shape(roots[0]))
    results = [evaluator.read(root, index) for root in roots]
    for output, result in zip(frame.outputs, results, strict=True):
        output.write(index, result)
    return [(output, output.offset(index)) for output in frame.outputs]
