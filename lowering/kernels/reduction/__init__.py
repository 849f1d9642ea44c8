"""The reduction kind: along rows, down columns, over windows, and for thin contractions."""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering import formulas
from hloom.lowering.anchors import generic
from hloom.lowering.anchors.block import WHOLE, Block
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.reduction import reducer as reducers
from hloom.lowering.kernels.reduction.fold import Folder, Problem
from hloom.lowering.kernels.reduction.reducer import Values
from hloom.lowering.schedule.fold import Fold
from hloom.lowering.schedule.reduction import ChunkedReduction, Reduction
from hloom.lowering.to_linalg.contractions import operand_types
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.lengths import product
from hloom.transforms.fusion.kinds import Kind


@emit.register
def _reduction(schedule: Reduction, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        fold = _sized(schedule.fold, _lengths(frame, kernel.block))
        fold = replace(fold, kept=nest.of_task(fold.kept, frame.task))
        Folder(_problem(frame, kernel.block), fold, frame).build()


@emit.register
def _chunked(schedule: ChunkedReduction, kernel: Kernel) -> None:
    with kernel.phase() as first:
        chunks, parts = _chunks(schedule, first), nest.tasks(schedule.fold.kept)
        first.each(
            chunks * parts, lambda n: _fold_chunk(schedule, first, chunks, n // parts, n % parts)
        )
    with kernel.phase() as last:
        _combine(schedule, last)


def _lengths(frame: Frame, block: Block) -> list[Index]:
    anchor = frame.fusion.anchor
    return block.true_box(frame.lengths, generic.loop_extents(anchor), generic.kept_loops(anchor))


def _sized(fold: Fold, lengths: Sequence[Index]) -> Fold:
    kept, reduced = (nest.sized(axes, lengths) for axes in (fold.kept, fold.reduced))
    return replace(fold, kept=kept, reduced=reduced)


def _problem(frame: Frame, block: Block) -> Problem:
    anchor = frame.fusion.anchor

    def evaluator() -> Evaluator:
        return Evaluator(frame.sources)

    if frame.fusion.kind is Kind.CONTRACTION:
        reducer: reducers.Reducer = reducers.SumOfProducts(anchor, evaluator)
    else:
        reducer = reducers.of_reduction(anchor, evaluator, frame.target)

    def read(loops: Sequence[Index]) -> list[Var]:
        shared = evaluator()
        elements = [shared.read_operand(anchor, n, loops) for n in range(reducer.count)]
        if frame.fusion.kind is not Kind.CONTRACTION:
            return elements
        *types, wide = operand_types(anchor)
        return [formulas.convert(x, dtype, wide) for x, dtype in zip(elements, types, strict=True)]

    def write(loops: Sequence[Index], totals: Values) -> None:
        epilogue.store_results(frame, loops, reducer.finish(totals))

    corner, _ = block.box(generic.loop_extents(anchor), generic.kept_loops(anchor))
    return Problem(corner, reducer, read, write)


def _chunks(schedule: ChunkedReduction, frame: Frame) -> Index:
    if not schedule.least:
        return Index(schedule.chunks)
    fold = _sized(schedule.fold, _lengths(frame, WHOLE))
    steps, results = (product([x.length for x in axes]) for axes in (fold.reduced, fold.kept))
    sizes = steps, product([steps, results])
    by_steps, by_elements = (x.build() // n for x, n in zip(sizes, schedule.least, strict=True))
    return Index.of(by_steps.min(by_elements).min(schedule.chunks).max(1), 1, schedule.chunks)


def _partials(schedule: ChunkedReduction, frame: Frame) -> list[Buffer]:
    results = frame.fusion.anchor.results
    shape = [schedule.chunks, *graph.shape(results[0])]
    return frame.scratch_tensors("partials", [x.type.element_type for x in results], shape)


def _fold_chunk(
    schedule: ChunkedReduction, frame: Frame, chunks: Index, chunk: Index, part: Index
) -> None:
    partials, kept = _partials(schedule, frame), generic.kept_loops(frame.fusion.anchor)

    def write(loops: Sequence[Index], totals: Values) -> None:
        for partial, total in zip(partials, totals, strict=True):
            partial.write([chunk, *(loops[d] for d in kept)], total)

    fold = _sized(schedule.fold, _lengths(frame, WHOLE))
    reduced = list(fold.reduced)
    axis = reduced[schedule.axis]
    share = nest.part(nest.bound(axis.count), nest.bound(chunks), chunk.build())
    reduced[schedule.axis] = replace(axis, share=share, span=-(-axis.tiles // schedule.chunks))
    problem = replace(_problem(frame, WHOLE), write=write)
    own = replace(fold, kept=nest.of_task(fold.kept, part.build()), reduced=reduced)
    Folder(problem, own, frame).build()


def _combine(schedule: ChunkedReduction, frame: Frame) -> None:
    partials, reducer = _partials(schedule, frame), _problem(frame, WHOLE).reducer
    problem = Problem(
        [Index()] * len(partials[0].strides),
        reducer.of_totals(),
        lambda loops: [partial.read(loops) for partial in partials],
        lambda loops, totals: epilogue.store_at(frame, loops[1:], reducer.finish(totals)),
    )
    lengths = frame.lengths(graph.shape(frame.fusion.anchor.results[0]))
    Folder(problem, _sized(schedule.combine, [_chunks(schedule, frame), *lengths]), frame).build()
