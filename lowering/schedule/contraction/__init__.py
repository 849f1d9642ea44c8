"""Schedules for dots and convolutions. Thin ones, which reuse too little, run as reductions."""

from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction.operands import Contraction
from hloom.lowering.schedule.contraction.product import schedule_product
from hloom.lowering.schedule.contraction.records import CopiedReduction
from hloom.lowering.schedule.record import Schedule, scratch_bytes
from hloom.lowering.schedule.reduction import schedule_reduction
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize import nest

# With no more rows or columns than this, or no more depth, a register tile reuses too little.
_THIN = 4
_SHALLOW = 8
# How often an element must be read to repay its copy.
_MIN_REUSE = 16


def is_thin(rows: int, columns: int, depth: int) -> bool:
    return min(rows, columns) <= _THIN or depth <= _SHALLOW


def schedule_contraction(site: Site) -> Schedule:
    problem = Contraction(site)
    rows, columns, depth = map(problem.size, (*problem.free, problem.depth))
    has_tiles = depth > 1 and max(rows, columns) > 1
    if has_tiles and site.choose(Choice.TILE_PRODUCTS, not is_thin(rows, columns, depth)):
        return schedule_product(problem)
    return _with_copy(problem) or schedule_reduction(site)


def _with_copy(problem: Contraction) -> CopiedReduction | None:
    """A small operand that is read many times is laid out along the depth, as the other is."""
    site, sizes = problem.site, [problem.size(free) for free in problem.free]
    small = sizes.index(min(sizes))
    if site.block.sizes:
        return None
    operands = problem.operand(small), problem.operand(1 - small)
    is_along = [any(x.stride(d) == 1 for d in problem.depth) for x in operands]
    pays = min(max(sizes), problem.size(problem.depth)) >= _MIN_REUSE
    if is_along != [False, True] or not site.choose(Choice.COPY_SMALL_OPERANDS, pays):
        return None
    copy = problem.copy(small, problem.types[small])
    layout = problem.copy_layout(small, problem.types[small])
    reduction = schedule_reduction(site.reading(problem.anchor.operands[small], layout))
    return CopiedReduction(
        copy=copy,
        reduction=reduction,
        tasks=[nest.tasks(copy.axes), *reduction.tasks],
        shared={"copy": scratch_bytes([layout.element], copy.shape), **reduction.shared},
        private=reduction.private,
    )
