"""Schedules for reductions: along rows, down columns, over windows, and for thin contractions."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors import generic
from hloom.lowering.schedule import boxes, fold
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.fold import Fold
from hloom.lowering.schedule.probe import Tracer
from hloom.lowering.schedule.record import Schedule, Versions, scratch_bytes
from hloom.lowering.schedule.site import Site
from hloom.lowering.to_linalg.reductions import REDUCER
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Layout
from hloom.transforms.fusion.kinds import Kind

# A reduction with few results is cut into chunks that threads share out. The cuts depend on the
# shape alone, so the result does not depend on the number of threads.
_ENOUGH_RESULTS = 32
_MIN_CHUNK_ELEMENTS = 16 << 10
_MIN_CHUNK_STEPS = 64
# Where sizes vary, chunks are all that threads can share, so shorter ones repay.
_MIN_VARYING_STEPS = 24
_MAX_CHUNKS = 64
# Each chunk of a streamed reduction stores whole rows of totals.
_MAX_STREAMED_CHUNKS = 16
# A streamed sum is not blocked beyond its few rows, so chunks keep it short.
_MAX_STREAMED_STEPS = 4096
# So many elements stay in L2, and take a core about as long as a hand-off.
_SHORT_ELEMENTS = 64 << 10
_IF_LONG = frozenset({Choice.CHUNK_REDUCTIONS, Choice.STREAM_COLUMNS})


@dataclass(frozen=True, kw_only=True)
class Reduction(Schedule, strategy="reduction"):
    fold: Fold


@dataclass(frozen=True, kw_only=True)
class ChunkedReduction(Schedule, strategy="chunked_reduction"):
    """`fold` takes each chunk of one reduced axis to partial totals, and `combine` folds those.

    Attributes:
        axis: The position of that axis among the reduced ones.
        least: If sizes vary, there are only as many chunks as have so many steps and elements.
        combine: The same reduction with one more loop in front, and no other to reduce.
    """

    fold: Fold
    axis: int
    chunks: int
    least: Sequence[int] = ()
    combine: Fold


def schedule_any_length(site: Site) -> Schedule:
    """Chunks and streams repay only a long reduction, so one that varies may be short without."""
    long, anchor = schedule_reduction(site), site.fusion.anchor
    is_plain = isinstance(long, Reduction) and not long.fold.strip
    if site.block.sizes or is_plain or not any(axis.varies for axis in long.fold.reduced):
        return long
    if not site.choose(Choice.SPECIALIZE_SHORT_REDUCTIONS, _IF_LONG.isdisjoint(site.target.forced)):
        return long
    disable = site.options.disable | _IF_LONG
    short = schedule_reduction(replace(site, options=replace(site.options, disable=disable)))
    results = math.prod(axis.size for axis in long.fold.kept if not axis.varies)
    extents, kept = generic.loop_extents(anchor), generic.kept_loops(anchor)
    return Versions(
        sizes=[size for d, size in enumerate(extents) if d not in kept],
        limits=[max(_MIN_CHUNK_STEPS, _SHORT_ELEMENTS // results)],
        versions=[short, long],
    )


def schedule_reduction(site: Site, single: Collection[int] = ()) -> Reduction | ChunkedReduction:
    """The loops in `single` are known to have one step."""
    anchor, is_product = site.fusion.anchor, site.fusion.kind is Kind.CONTRACTION
    kept, commutes = generic.kept_loops(anchor), is_product or REDUCER in anchor.attributes
    corner, extents = site.block.box(generic.loop_extents(anchor), kept)
    lengths = site.block.true_box(site.lengths, generic.loop_extents(anchor), kept)
    extents = [1 if d in single else size for d, size in enumerate(extents)]

    def run(tracer: Tracer, loops: list[Index]) -> None:
        for operand in range(2 if is_product else len(anchor.results)):
            tracer.read_operand(anchor, operand, loops)
        _trace_epilogue(site, tracer, [loops[d] for d in kept])

    whole = fold.choose(site, site.probe(extents, run, corner, lengths), kept, commutes)
    may_chunk = commutes and whole.reduced and not site.block.sizes
    if may_chunk and (chunked := _chunked(site, whole)):
        return chunked
    whole = replace(
        whole, kept=boxes.shared_out(whole.kept, site.threads, 1 if whole.strip else None)
    )
    return Reduction(fold=whole, tasks=[nest.tasks(whole.kept)], private=_strips(site, whole))


def _trace_epilogue(site: Site, tracer: Tracer, at: Sequence[Index]) -> None:
    """It decides which loops can merge, but is too rare to weigh on the tile."""
    count = len(tracer.trace.ops)
    site.trace_epilogue(tracer, at)
    del tracer.trace.ops[count:]


def _strips(site: Site, *folds: Fold) -> dict[str, int]:
    size = max(each.strip * math.prod(axis.tile for axis in each.kept) for each in folds)
    types = generic.state_types(site.fusion.anchor)
    return {"strip": scratch_bytes(types, [size])} if size else {}


def _chunked(site: Site, whole: Fold) -> ChunkedReduction | None:
    # The outermost reduced axis that is long enough, or else the longest.
    tiles = [min(axis.tiles, _ENOUGH_RESULTS) for axis in whole.reduced]
    axis = tiles.index(max(tiles))
    wanted = min(_chunks(site, whole), whole.reduced[axis].tiles)
    if wanted < 2:
        return None
    chunks, anchor = 1 << (wanted.bit_length() - 1), site.fusion.anchor
    elements = [result.type.element_type for result in anchor.results]
    shape = [chunks, *graph.shape(anchor.results[0])]

    def run(tracer: Tracer, loops: list[Index]) -> None:
        for element in elements:
            tracer.store(Layout.of(element, shape), loops)
        _trace_epilogue(site, tracer, loops[1:])

    varies = any(x.varies for x in whole.reduced)
    lengths = [Index.unknown(1, chunks) if varies else Index(chunks), *site.lengths(shape[1:])]
    combine = fold.choose(
        site, site.probe(shape, run, None, lengths), range(1, len(shape)), commutes=True
    )
    # Threads beyond the chunks share out the results.
    kept = boxes.shared_out(whole.kept, -(-site.threads // chunks), 1 if whole.strip else None)
    return ChunkedReduction(
        fold=replace(whole, kept=kept),
        axis=axis,
        chunks=chunks,
        least=[_MIN_VARYING_STEPS, _MIN_CHUNK_ELEMENTS] if varies else (),
        combine=combine,
        tasks=[chunks * nest.tasks(kept) if site.tasks > 1 else 1, 1],
        shared={"partials": scratch_bytes(elements, shape)},
        private=_strips(site, whole, combine),
    )


def _chunks(site: Site, whole: Fold) -> int:
    steps = math.prod(axis.size for axis in whole.reduced)
    # An axis that varies may turn out to have one result.
    kept = [replace(axis, shape=[1]) if axis.varies else axis for axis in whole.kept]
    elements = steps * math.prod(axis.size for axis in kept)
    most = _MAX_STREAMED_CHUNKS if whole.strip else _MAX_CHUNKS
    worthwhile = min(most, elements // _MIN_CHUNK_ELEMENTS, steps // _MIN_CHUNK_STEPS)
    results = math.prod(axis.tiles for axis in (kept[:-1] if whole.strip else kept))
    is_chunked = site.choose(Choice.CHUNK_REDUCTIONS, results < _ENOUGH_RESULTS and worthwhile > 1)
    chunks = max(2, worthwhile) if is_chunked else 1
    return max(chunks, steps // _MAX_STREAMED_STEPS) if whole.strip else chunks
