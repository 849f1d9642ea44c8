"""What a product fetches into the cache while it multiplies."""

import math

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors import generic
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import blocks, options
from hloom.lowering.schedule.contraction.operands import Contraction
from hloom.lowering.schedule.contraction.options import Option, Panels
from hloom.lowering.schedule.contraction.records import Ahead, Product
from hloom.lowering.vectorize.buffer import element_bytes

# The fewest steps between prefetches.
_MIN_INTERVAL = 64
# The CPU drops most of a burst of more lines than this.
_MAX_BURST = 24


def next_block(problem: Contraction, option: Option, plan: Product) -> Ahead | None:
    loads, site = option.right.probe.trace.loads, problem.site
    is_one_block = math.prod([*plan.grid[:-1], *plan.depth_grid]) == 1
    if is_one_block or option.panels is Panels.COMPUTED or blocks.is_streamed(problem, option):
        return None
    if option.right.uneven or not (panel := _panel(option, plan)):
        return None
    is_large = max(memory.bytes for memory, _ in loads) >= options.PREFETCHED_BYTES
    if not site.choose(Choice.PREFETCH_PANELS, is_large):
        return None
    rows, row_bytes, stride = panel
    lines = rows * -(-row_bytes // site.target.machine.line_bytes)
    share = -(-lines // (plan.blocks.rows * plan.calls))
    steps, run = plan.block_steps // plan.calls, plan.block_shape[plan.blocks.order[-1]]
    # A run is cut into even parts, with a prefetch ahead of each.
    parts = max(1, run // max(_MIN_INTERVAL, steps // share))
    each = -(-share // (steps // run * parts))
    return Ahead(
        row_bytes=row_bytes, stride=stride, share=share, lines=each, interval=-(-run // parts)
    )


def _panel(option: Option, plan: Product) -> tuple[int, int, int] | None:
    """Where the source of a panel lies in a block: how many rows, their bytes and their stride."""
    kernel, probe, width = option.kernel, option.right.probe, plan.tile.columns
    if option.is_in_place:
        step = min(plan.right_steps, key=abs)
        return plan.block_steps, width * kernel.right.bytes * kernel.depth_unit, step
    if (along := option.flat_step(plan.depth[plan.blocks.split :])) is None:
        return None
    memory, offset = max(probe.trace.loads, key=lambda load: load[0].bytes)
    size, depth = element_bytes(memory.element), plan.block_steps * kernel.depth_unit
    across = offset.coefficient(probe.point[plan.columns.dims[-1]])
    if across == 1:
        return depth, width * size, along * size
    return (width, depth * size, across * size) if along == 1 else None


def next_rows(problem: Contraction, option: Option, plan: Product) -> int:
    """How many lines of each to fetch. A row ends before the hardware has learnt to follow it."""
    site, size = problem.site, option.kernel.left.bytes * option.kernel.depth_unit
    if option.is_copied or plan.row_tiles == 1 or list(plan.left_steps) != [size]:
        return 0
    line = site.target.machine.line_bytes
    lines = -(-plan.block_steps * size // (line * plan.blocks.columns))
    is_large = problem.size([*plan.rows.dims, *problem.depth]) * size > site.target.l2_bytes
    pays = is_large and lines * plan.tile.rows <= _MAX_BURST
    return lines if site.choose(Choice.PREFETCH_NEXT_ROWS, pays) else 0


def epilogue(problem: Contraction, plan: Product) -> list[int]:
    """The large tensors that lie as the results do. With a long depth their misses count little."""
    site, fusion = problem.site, problem.site.fusion
    if math.prod(plan.depth_grid) > 1 or problem.accumulator.is_complex:
        return []
    at = [Index.unknown(0, size - 1) for size in graph.shape(problem.anchor.results[0])]
    loads = site.probe([], lambda tracer, _: site.trace_epilogue(tracer, at)).trace.loads
    layouts = [*(site.sources[x] for x in fusion.arguments), *site.outputs]
    along, found = at[problem.kept.index(plan.columns.dims[-1])], []
    for n, (x, layout) in enumerate(
        zip([*fusion.arguments, *fusion.results], layouts, strict=True)
    ):
        if graph.size(x) != graph.size(problem.anchor.results[0]) or graph.dtype(x).is_complex:
            continue
        offset = layout.offset(generic.same_place(fusion, at, x))
        is_streamed = offset.coefficient(along) == 1 and any(
            memory is layout and own == offset for memory, own in loads
        )
        is_large = layout.bytes >= options.PREFETCHED_BYTES
        if is_streamed and site.choose(Choice.PREFETCH_EPILOGUES, is_large):
            found.append(n)
    return found
