"""The reduction kind: along rows, down columns, over windows, and for thin contractions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels import anchored, loop
from hloom.lowering.kernels.block import WHOLE, Block
from hloom.lowering.kernels.kernel import Frame, Kernel, Shared
from hloom.lowering.kernels.reduction import reducer as reducers
from hloom.lowering.kernels.reduction.fold import Fold, Problem
from hloom.lowering.kernels.reduction.reducer import Values
from hloom.lowering.kernels.reduction.schedule import Schedule
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Trace
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.partition import shapes

# A reduction with few results is cut into chunks that threads share out. The cuts depend on the
# shape alone, so the result does not depend on the number of threads.
_MIN_CHUNK_ELEMENTS = 16 << 10
_MIN_CHUNK_STEPS = 64
_MAX_CHUNKS = 64
_ENOUGH_RESULTS = 32
# A streamed sum is not blocked beyond its few rows, so chunks keep it short.
_MAX_STREAMED_STEPS = 4096


def build_stage(frame: Frame, block: Block) -> None:
    Fold(_problem(frame, block), frame).build()


def build_reduction(kernel: Kernel, prepare: Callable[[Frame], None] = lambda frame: None) -> None:
    """`prepare` may change where the elements come from."""
    chunks = 1
    partials: list[Shared] = []

    def first_phase(frame: Frame) -> None:
        nonlocal chunks
        prepare(frame)
        fold = Fold(_problem(frame, WHOLE), frame)
        chunks = _chunks(fold.schedule) if fold.problem.reducer.commutes else 1
        if chunks == 1:
            loop.evenly(frame, kernel.threads, fold.schedule.kept)
            fold.build()
            return
        results = frame.fusion.anchor.results
        shape = [chunks, *graph.shape(results[0])]
        partials.extend(kernel.allocate(x.type.element_type, shape) for x in results)
        if frame.task is None:
            nest.repeat(chunks, lambda chunk: _fold_chunk(fold, chunks, chunk, buffers(frame)))
        else:
            frame.tasks = chunks
            _fold_chunk(fold, chunks, Index.of(frame.task, 0, chunks - 1), buffers(frame))

    def buffers(frame: Frame) -> list[Buffer]:
        return [partial.buffer(frame) for partial in partials]

    kernel.phase(kernel.tasks, first_phase)
    if chunks > 1:
        kernel.phase(1, lambda frame: _fold_partials(frame, chunks, buffers(frame)))


def _problem(frame: Frame, block: Block) -> Problem:
    generic = frame.fusion.anchor
    kept = anchored.kept_loops(generic)

    def evaluator() -> Evaluator:
        return Evaluator(frame.sources)

    if frame.fusion.kind is Kind.CONTRACTION:
        reducer: reducers.Reducer = reducers.SumOfProducts(generic, evaluator, frame.target)
    else:
        reducer = reducers.of_reduction(generic, evaluator)

    def read(evaluator: Evaluator, loops: Sequence[Index]) -> list[Var]:
        return [evaluator.read_operand(generic, n, loops) for n in range(reducer.count)]

    def write(
        loops: Sequence[Index], totals: Values, trace: Trace | None
    ) -> list[tuple[Buffer, Index]]:
        return anchored.store_results(frame, loops, reducer.finish(totals), trace)

    corner, extents = block.box(anchored.loop_extents(generic), kept)
    return Problem(corner, extents, kept, reducer, read, write)


def _chunks(schedule: Schedule) -> int:
    if not schedule.reduced:
        return 1
    outer = schedule.kept[:-1] if schedule.is_streamed else schedule.kept
    elements = schedule.steps * math.prod(axis.size for axis in schedule.kept)
    wanted = min(_MAX_CHUNKS, elements // _MIN_CHUNK_ELEMENTS, schedule.steps // _MIN_CHUNK_STEPS)
    if math.prod(axis.tiles for axis in outer) >= _ENOUGH_RESULTS:
        wanted = 1
    if schedule.is_streamed:
        wanted = max(min(wanted, 16), schedule.steps // _MAX_STREAMED_STEPS)
    wanted = min(wanted, _chunked_axis(schedule).tiles)
    return 1 << max(0, wanted.bit_length() - 1)


def _chunked_axis(schedule: Schedule) -> nest.Axis:
    """The outermost reduced axis that is long enough, or else the longest."""
    return max(schedule.reduced, key=lambda axis: min(axis.tiles, _ENOUGH_RESULTS))


def _fold_chunk(fold: Fold, chunks: int, chunk: Index, partials: Sequence[Buffer]) -> None:
    def write(
        loops: Sequence[Index], totals: Values, _: Trace | None
    ) -> list[tuple[Buffer, Index]]:
        for partial, total in zip(partials, totals, strict=True):
            partial.write([chunk, *(loops[d] for d in fold.problem.kept)], total)
        return []

    axis = _chunked_axis(fold.schedule)
    ((start, size),) = shapes.box([axis.tiles], [chunks], chunk.build())
    axis.share, axis.span = (start, start + size), -(-axis.tiles // chunks)
    fold.problem = replace(fold.problem, write=write)
    fold.build()


def _fold_partials(frame: Frame, chunks: int, partials: Sequence[Buffer]) -> None:
    """The same reduction with one more loop in front, over the chunks, and no other to reduce."""
    whole = _problem(frame, WHOLE)
    kept = [d + 1 for d in whole.kept]

    def read(evaluator: Evaluator, loops: Sequence[Index]) -> list[Var]:
        index = [loops[d] for d in (0, *kept)]
        evaluator.trace.loads += [(partial, partial.offset(index)) for partial in partials]
        return [partial.read(index) for partial in partials]

    problem = Problem(
        [Index()] * (len(whole.extents) + 1),
        [chunks, *(size if d in whole.kept else 1 for d, size in enumerate(whole.extents))],
        kept,
        whole.reducer.of_totals(),
        read,
        lambda loops, totals, trace: whole.write(loops[1:], totals, trace),
    )
    Fold(problem, frame).build()
