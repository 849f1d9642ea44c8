"""Schedules a contraction on a microkernel."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.lowering import formulas, microkernels
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import blocks, options, prefetch
from hloom.lowering.schedule.contraction.operands import Contraction
from hloom.lowering.schedule.contraction.options import Option, Panels
from hloom.lowering.schedule.contraction.records import Packing, Product
from hloom.lowering.schedule.record import scratch_bytes
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.partition import MAX_TASKS_PER_THREAD

# Blocks are handed out one by one, so that a slow thread takes fewer, up to this many each.
_TASKS_PER_THREAD = 32
# A call takes some 30 cycles. Below this many cycles of work, compiling the tile again repays.
_MIN_CALLED_CYCLES = 200
# A narrower tile for the last panel is one more function to compile. It must save this share.
_MIN_LAST_PANEL_SAVING = 0.04
_NEARLY = 1.1
# With more vectors in a tile, the epilogue takes half of it at a time.
_MAX_EPILOGUE_VECTORS = 3


def schedule_product(problem: Contraction, option: Option) -> Product:
    site = problem.site
    kernel, tile, own = option.kernel, option.tile, problem.free[option.left]
    *others, columns = option.columns
    depth = _depth(problem, option)
    square = _square(problem, option, depth) if option.panels is Panels.PACKED else 1
    is_halved = tile.columns > _MAX_EPILOGUE_VECTORS * site.target.lanes(kernel.accumulator.bytes)
    plan = Product(
        microkernel=kernel.name,
        tile=tile,
        last_columns=_last_columns(problem, option),
        last_rows=_last_rows(problem, option),
        left=option.left,
        outer=[*(problem.axis([d]) for d in problem.batch), *others],
        rows=problem.axis(own),
        columns=columns,
        depth=depth,
        grouped=option.grouped,
        interleaves=_interleaves(problem, option, square),
        blocks=blocks.choose(problem, option, depth, square),
        copy=problem.copy(option.left, kernel.left) if option.is_copied else None,
        left_steps=_steps(option, depth, is_left=True),
        right_steps=_steps(option, depth, is_left=False) if option.is_in_place else (),
        epilogue_lanes=tile.columns // 2 if is_halved else tile.columns,
    )
    private = {"sums": scratch_bytes([formulas.scalar_type(kernel.accumulator)], plan.sums_shape)}
    if option.panels is Panels.PACKED:
        is_flat = square > 1 and plan.blocks.split == 0 and option.flat_step(depth) is not None
        is_flat = is_flat and len(depth) > 1 and not problem.varies(problem.depth)
        plan = replace(plan, packing=Packing(square=square, is_flat=is_flat))
        private["panels"] = scratch_bytes([kernel.lane_type(kernel.right)], plan.panels_shape)
    count = math.prod(plan.grid)
    # Where sizes vary, most tasks may turn out to be empty.
    most = site.threads * (MAX_TASKS_PER_THREAD if problem.varying else _TASKS_PER_THREAD)
    tasks, shared = [min(count, most) if site.tasks > 1 else 1], {}
    if plan.copy is not None:
        tasks.insert(0, nest.tasks(plan.copy.axes))
        # A ragged depth unit reads past the last row.
        size = math.prod(plan.copy.shape) + kernel.depth_unit - 1
        shared["copy"] = scratch_bytes([formulas.scalar_type(kernel.left)], [size])
    call = plan.block_steps // plan.calls * microkernels.step_cycles(kernel, tile, site.target)
    return replace(
        plan,
        prefetch=prefetch.next_block(problem, option, plan),
        prefetched_lines=prefetch.next_rows(problem, option, plan),
        prefetched_tensors=prefetch.epilogue(problem, plan),
        inlines_microkernel=site.choose(Choice.INLINE_MICROKERNELS, call < _MIN_CALLED_CYCLES),
        tasks=tasks,
        shared=shared,
        private=private,
    )


def _depth(problem: Contraction, option: Option) -> list[Axis]:
    """Packing transposes best along the depth that is contiguous; else follow the rows' layout."""
    is_free = option.is_in_place or option.right.stride(option.columns[-1].dims[-1]) == 1
    guide, extents = option.rows if is_free else option.right, problem.extents
    may_merge = problem.site.choose(Choice.MERGE_LOOPS, True)
    groups: list[list[int]] = []
    for d in sorted(problem.depth, key=lambda d: -guide.stride(d)):
        if (
            groups
            and may_merge
            and extents[d] % option.unit(d) == 0
            and all(x.probe.walks_as_one(groups[-1][-1], d) for x in (option.rows, option.right))
        ):
            groups[-1].append(d)
        else:
            groups.append([d])
    shapes = ([-(-extents[d] // option.unit(d)) for d in group] for group in groups)
    return [replace(problem.axis(x), shape=shape) for x, shape in zip(groups, shapes, strict=True)]


def _steps(option: Option, depth: Sequence[Axis], is_left: bool) -> list[int]:
    operand = option.rows if is_left else option.right
    steps = (operand.step(axis.dims[-1], option.unit(axis.dims[-1])) for axis in depth)
    return [step * operand.dtype.bytes for step in steps if step is not None]


def _square(problem: Contraction, option: Option, depth: Sequence[Axis]) -> int:
    right, site = option.right, problem.site
    across, along = option.columns[-1].dims[-1], depth[-1].dims[-1]
    is_transposed = right.slope(across) > MAX_DENSE_STRIDE and right.lies_along(along)
    is_ragged = any(problem.extents[d] % option.unit(d) for d in problem.depth)
    if not is_transposed or is_ragged or not site.choose(Choice.TILE_TRANSPOSES, True):
        return 1
    return min(tiling.SQUARE, site.target.lanes(option.kernel.accumulator.bytes))


def _interleaves(problem: Contraction, option: Option, square: int) -> bool:
    if (d := option.grouped) is None or option.is_in_place or square > 1:
        return False
    return problem.extents[d] % option.unit(d) != 0 or not option.right.lies_along(d)


def _last_columns(problem: Contraction, option: Option) -> int:
    size, width = option.columns[-1].size, option.tile.columns
    if option.columns[-1].varies:
        return width
    rest = size % width or width
    rounded = rest + -rest % problem.site.target.lanes(option.kernel.accumulator.bytes)
    pays = width - rounded >= _MIN_LAST_PANEL_SAVING * size
    wanted = [rounded] if problem.site.choose(Choice.NARROW_LAST_PANELS, pays) else [width, rounded]
    readable = (
        n for n in wanted if not option.is_in_place or options.may_overread(option, n - rest)
    )
    return next(readable, rest)


def _last_rows(problem: Contraction, option: Option) -> int:
    """If the rows vary: the most whose step takes hardly longer than that of a single row."""
    site, tile = problem.site, option.tile
    if option.panels is Panels.COMPUTED or not problem.varies(problem.free[option.left]):
        return 0
    cycles = {
        rows: microkernels.step_cycles(option.kernel, replace(tile, rows=rows), site.target)
        for rows in range(1, tile.rows + 1)
    }
    rows = max(n for n in cycles if cycles[n] <= _NEARLY * cycles[1])
    return rows if rows < tile.rows and site.choose(Choice.SPECIALIZE_FEW_ROWS, True) else 0
