"""Decides how each kernel runs, and writes that in the IR. `lowering/kernels/` only follows it."""

from collections.abc import Callable
from dataclasses import replace

from hloom.dialect import abi as abi
from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.bindings import Value as Value
from hloom.dialect.passes import Options, module_pass
from hloom.lowering.anchors.block import WHOLE
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.schedule import (
    attention,
    contraction,
    fft,
    inlining,
    linear_algebra,
    loop,
    record,
    reduction,
    rows,
    scan,
    scatter,
    sort,
)
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.record import SCHEDULE, Schedule, Versions
from hloom.lowering.schedule.site import Site
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.partition import Budget

SCHEDULERS: dict[Kind, Callable[[Site], Schedule]] = {
    Kind.ATTENTION: attention.schedule_attention,
    Kind.CONTRACTION: contraction.schedule_contraction,
    Kind.FFT: fft.schedule_fft,
    Kind.LAPACK: linear_algebra.schedule_linear_algebra,
    Kind.LOOP: loop.schedule_loop,
    Kind.REDUCTION: reduction.schedule_any_length,
    Kind.ROWS: lambda site: rows.schedule_rows(site, _schedule),
    Kind.SCAN: scan.schedule_scan,
    Kind.SCATTER: scatter.schedule_scatter,
    Kind.SORT: sort.schedule_sort,
    Kind.UPDATE: loop.schedule_update,
}


def kernels(module: Module) -> list[Operation]:
    """The fusions that are launched. A stage has its schedule inside that of its row kernel."""
    fusions = filter(graph.is_fusion, graph.functions(module))
    return [function for function in fusions if kinds.STAGE not in function.attributes]


@module_pass("hloom-schedule")
def schedule(module: Module, options: Options) -> None:
    """Choose the strategy, tiles, tasks and scratch memory of each kernel that has none yet."""
    undecided = [function for function in kernels(module) if SCHEDULE not in function.attributes]
    inlined = inlining.choose(module, undecided)
    for function in undecided:
        chosen = _of_kernel(Fusion(function), options, graph.symbol(function) in inlined)
        record.write(function, chosen)


def _of_kernel(fusion: Fusion, options: Options, inline: bool) -> Schedule:
    sources = fusion.sources([WHOLE.layout(x) for x in fusion.arguments])
    outputs = [WHOLE.layout(x) for x in fusion.results]
    budget = Budget.of(fusion.function)
    site = Site(fusion, options, sources, outputs, budget.threads, budget.tasks)
    chosen = replace(_schedule(site), threshold=budget.threshold)
    if isinstance(chosen, Versions):
        versions = [replace(x, threshold=budget.threshold) for x in chosen.versions]
        chosen = replace(chosen, versions=versions, threshold=())
    return replace(chosen, inline=site.choose(Choice.INLINE_SMALL_KERNELS, inline))


def _schedule(site: Site) -> Schedule:
    if not any(map(graph.size, site.fusion.results)):
        return Schedule()
    return SCHEDULERS[site.fusion.kind](site)
