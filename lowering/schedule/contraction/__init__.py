"""Schedules for dots and convolutions. Thin ones, which reuse too little, run as reductions."""

import math
from collections.abc import Sequence

from hloom.dialect import graph
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import options
from hloom.lowering.schedule.contraction.dots import DotsOption
from hloom.lowering.schedule.contraction.operands import Contraction
from hloom.lowering.schedule.contraction.product import schedule_product
from hloom.lowering.schedule.contraction.records import CopiedReduction, Dots, Product
from hloom.lowering.schedule.record import Schedule, Versions, scratch_bytes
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
# What to reckon with for a size that varies, and for the product of those that make up the rows.
_TYPICAL_EXTENT = 32
_TYPICAL_ROWS = 96
# The most rows for which weights may be left unpacked. The first limit is taken at which they are.
_FEW_ROWS = (24, 12, 8)


def is_thin(rows: int, columns: int, depth: int) -> bool:
    return min(rows, columns) <= _THIN or depth <= _SHALLOW


def schedule_contraction(site: Site) -> Schedule:
    problem = Contraction(site)
    if not problem.varying:
        return _schedule(problem)
    assumed = {
        d: problem.lengths[d].bounds[0] * (1 if d in problem.batch else _TYPICAL_EXTENT)
        for d in problem.varying
    }
    sides = [free for free in problem.free if problem.varies(free)]
    if len(sides) != 1 or problem.varies(problem.depth):
        return _schedule(Contraction(site, assumed), has_limit=False)
    return _for_any_rows(problem, sides[0], assumed)


def _for_any_rows(problem: Contraction, rows: Sequence[int], assumed: dict[int, int]) -> Schedule:
    """The weights are static. One row, and a few, each want a schedule of their own."""
    site, varying = problem.site, [d for d in rows if d in problem.varying]
    least = math.prod(problem.lengths[d].bounds[0] for d in rows)

    def with_rows(count: int, has_limit: bool) -> Schedule:
        own = {d: problem.lengths[d].bounds[0] for d in varying}
        own[varying[-1]] *= max(1, count // least)
        return _schedule(Contraction(site, assumed | own), has_limit)

    many, versions = with_rows(_TYPICAL_ROWS, has_limit=False), dict[int, Schedule]()
    if isinstance(many, Product) and site.choose(Choice.SPECIALIZE_FEW_ROWS, True):
        if least == 1:
            versions[1] = schedule_reduction(site, single=rows)
        for limit in _FEW_ROWS if many.packing is not None else ():
            few = with_rows(limit // 2, has_limit=True) if limit >= 2 * least else many
            if isinstance(few, Dots) or (isinstance(few, Product) and few.packing is None):
                versions[min(limit, getattr(few, "most_rows", limit))] = few
                break
    if not versions:
        return many
    sizes = [problem.extents[d] for d in rows]
    return Versions(sizes=sizes, limits=list(versions), versions=[*versions.values(), many])


def _schedule(problem: Contraction, has_limit: bool = True) -> Schedule:
    """Dot products hold all their rows, so there must be a limit to those if they vary."""
    site = problem.site
    rows, columns, depth = map(problem.size, (*problem.free, problem.depth))
    if depth == 1 or max(rows, columns) == 1:
        return schedule_reduction(site)
    small = int(columns < rows)
    may_dot = has_limit or not problem.varies(problem.free[small])
    pays = not is_thin(rows, columns, depth) or _has_narrow_panels(problem, small)
    if site.choose(Choice.TILE_PRODUCTS, pays):
        option = options.best_option(problem)
        if may_dot and min(rows, columns) <= _MAX_DOTS_ROWS and _lies_along_depth(problem, small):
            dots = DotsOption(problem, small)
            pays = dots.fills_tiles and dots.cycles < options.cycles(problem, option)
            if dots.is_valid and site.choose(Choice.DOT_PRODUCTS, pays):
                return dots.schedule()
        return schedule_product(problem, option)
    if not may_dot:
        return schedule_reduction(site)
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
    # The copy stands in for the tensor in the whole kernel, but holds only what windows reach.
    is_whole = tuple(problem.box(small)[1]) == graph.shape(problem.anchor.operands[small])
    if site.block.sizes or not is_whole:
        return None
    is_along = [_lies_along_depth(problem, n) for n in (small, 1 - small)]
    pays = min(max(sizes), problem.size(problem.depth)) >= _MIN_REUSE
    if is_along != [False, True] or not site.choose(Choice.COPY_SMALL_OPERANDS, pays):
        return None
    copy = problem.copy(small, problem.types[small])
    layout = problem.copy_layout(small, problem.types[small])
    copied = site.reading(problem.anchor.operands[small], layout)
    reduction = _thin(Contraction(copied, problem.assumed), small)
    return CopiedReduction(
        copy=copy,
        reduction=reduction,
        tasks=[nest.tasks(copy.axes), *reduction.tasks],
        shared={"copy": scratch_bytes([layout.element], copy.shape), **reduction.shared},
        private=reduction.private,
    )
