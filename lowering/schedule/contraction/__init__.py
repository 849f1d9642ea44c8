"""Schedules for dots and convolutions. Thin ones, which reuse too little, run as reductions."""

from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import options
from hloom.lowering.schedule.contraction.dots import DotsOption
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
# With more rows than this, packing always repays.
_MAX_DOTS_ROWS = 64
# Threads share out the columns alone, and fewer would not keep them busy.
_MIN_PANEL_COLUMNS = 256


def is_thin(rows: int, columns: int, depth: int) -> bool:
    return min(rows, columns) <= _THIN or depth <= _SHALLOW


def schedule_contraction(site: Site) -> Schedule:
    problem = Contraction(site)
    rows, columns, depth = map(problem.size, (*problem.free, problem.depth))
    if depth == 1 or max(rows, columns) == 1:
        return schedule_reduction(site)
    small = int(columns < rows)
    pays = not is_thin(rows, columns, depth) or _has_narrow_panels(problem, small)
    if site.choose(Choice.TILE_PRODUCTS, pays):
        option = options.best_option(problem)
        if min(rows, columns) <= _MAX_DOTS_ROWS and _lies_along_depth(problem, small):
            dots = DotsOption(problem, small)
            pays = dots.fills_tiles and dots.cycles < options.cycles(problem, option)
            if dots.is_valid and site.choose(Choice.DOT_PRODUCTS, pays):
                return dots.schedule()
        return schedule_product(problem, option)
    return _with_copy(problem, small) or _thin(problem, small)


def _has_narrow_panels(problem: Contraction, small: int) -> bool:
    """Whether the work of a thin product is in widening long rows, which a tile does best."""
    rows, columns = problem.size(problem.free[small]), problem.free[1 - small]
    if problem.extents[columns[-1]] < _MIN_PANEL_COLUMNS or problem.size(problem.depth) <= _SHALLOW:
        return False
    right = problem.operand(1 - small)
    is_narrow = right.main_bytes < problem.accumulator.bytes and rows > 1
    return right.lies_along(columns[-1]) and (is_narrow or right.decoding > 1)


def _lies_along_depth(problem: Contraction, n: int) -> bool:
    return any(map(problem.operand(n).lies_along, problem.depth))


def _thin(problem: Contraction, small: int) -> Schedule:
    if _lies_along_depth(problem, small):
        dots = DotsOption(problem, small)
        if dots.is_valid and problem.site.choose(Choice.DOT_PRODUCTS, dots.fills_tiles):
            return dots.schedule()
    return schedule_reduction(problem.site)


def _with_copy(problem: Contraction, small: int) -> CopiedReduction | None:
    """A small operand that is read many times is laid out along the depth, as the other is."""
    site, sizes = problem.site, [problem.size(free) for free in problem.free]
    if site.block.sizes:
        return None
    is_along = [_lies_along_depth(problem, n) for n in (small, 1 - small)]
    pays = min(max(sizes), problem.size(problem.depth)) >= _MIN_REUSE
    if is_along != [False, True] or not site.choose(Choice.COPY_SMALL_OPERANDS, pays):
        return None
    copy = problem.copy(small, problem.types[small])
    layout = problem.copy_layout(small, problem.types[small])
    reduction = _thin(Contraction(site.reading(problem.anchor.operands[small], layout)), small)
    return CopiedReduction(
        copy=copy,
        reduction=reduction,
        tasks=[nest.tasks(copy.axes), *reduction.tasks],
        shared={"copy": scratch_bytes([layout.element], copy.shape), **reduction.shared},
        private=reduction.private,
    )
