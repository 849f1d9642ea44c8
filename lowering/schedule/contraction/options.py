"""The ways to run a contraction: which operand gives the rows, and on which microkernel."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from hloom.lowering import microkernels
from hloom.lowering.microkernels import Microkernel, RegisterTile
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction.operands import Contraction, Operand
from hloom.lowering.vectorize.nest import Axis

# Up to this many tiles of rows, packing would cost about as much as multiplying.
_FEW_ROW_TILES = 3
_FEW_COMPUTING_TILES = 3
# So few rows of the left operand stay in L1 together, however far apart they are.
_FEW_FAR_STEPS = 8
# About how many rows share one packing of a panel.
ROWS_PER_PACKING = 512
# A smaller operand is likely to be in cache, or costs little if it is not.
PREFETCHED_BYTES = 128 << 10

# Cycles for each element that is not in cache. Rows that come from memory are not prefetched, as
# panels are.
PANEL_CYCLES = 0.2
STREAMED_ROW_CYCLES = 0.3
# Cycles for each element, on top of that.
PACKING_CYCLES = 0.1
_TRANSPOSING_CYCLES = 0.2
_CONDITION_CYCLES = 1.0
_COPY_CYCLES = 0.7
_SPILLED_COPY_CYCLES = 1.0
_SCATTERED_RESULT_CYCLES = 2.0
# Cycles for each instruction that widens or dequantises a vector.
_DECODING_CYCLES = 0.8


class Panels(Enum):
    """How the microkernel gets its right operand."""

    IN_PLACE = auto()
    COMPUTED = auto()
    PACKED = auto()


@dataclass(frozen=True)
class Option:
    """
    Attributes:
        rows: The left operand as the microkernel finds it, which is in a copy if `is_copied`.
        columns: The loops of the right operand. Lanes run along the last.
        grouped: The loop along which a lane holds several elements.
    """

    left: int
    kernel: Microkernel
    tile: RegisterTile
    rows: Operand
    is_copied: bool
    right: Operand
    columns: Sequence[Axis]
    grouped: int | None
    panels: Panels

    @property
    def is_in_place(self) -> bool:
        return self.panels is Panels.IN_PLACE

    def unit(self, d: int) -> int:
        return self.kernel.depth_unit if d == self.grouped else 1

    def flat_step(self, depth: Sequence[Axis]) -> int | None:
        """How far a step moves the right operand's largest source, if `depth` is one loop to it."""
        probe = self.right.probe
        if probe.trace.conditions or not probe.trace.loads:
            return None
        _, offset = max(probe.trace.loads, key=lambda load: load[0].bytes)
        loops = [probe.point[d] for axis in depth for d in axis.dims]
        sizes = [probe.shape[d] for axis in depth for d in axis.dims]
        steps = [offset.coefficient(symbol) for symbol in loops]
        pairs = zip(itertools.pairwise(steps), sizes[1:], strict=True)
        is_flat = all(outer == inner * size for (outer, inner), size in pairs)
        return steps[-1] if is_flat and not any(map(offset.divides, loops)) else None


def best_option(problem: Contraction) -> Option:
    return min(_options(problem), key=lambda option: cycles(problem, option))


def _options(problem: Contraction) -> Iterator[Option]:
    site, operands = problem.site, [problem.operand(n) for n in range(2)]
    sides = [left for left in range(2) if problem.free[1 - left]]
    sides = [left for left in sides if not _is_narrow_and_large(problem, left)] or sides
    for left in sides if site.choose(Choice.SWAP_OPERANDS, True) else sides[:1]:
        columns = tiling.loops(site, problem.with_results(1 - left), problem.free[1 - left])
        types = problem.types[left], problem.types[1 - left], problem.accumulator
        for kernel in microkernels.candidates(*types, site.target):
            is_wide = kernel.right is kernel.accumulator
            if is_wide or site.choose(Choice.NARROW_MICROKERNELS, True):
                yield from _option(problem, left, kernel, operands, columns)


def _is_narrow_and_large(problem: Contraction, n: int) -> bool:
    """As the rows, such weights would be widened into a copy."""
    operand, (own, other) = problem.operand(n), (problem.size(problem.free[i]) for i in (n, 1 - n))
    wide = own * problem.size(problem.depth) * operand.dtype.bytes
    return operand.is_narrow and own > other and wide > problem.site.target.l2_bytes


def _option(
    problem: Contraction,
    left: int,
    kernel: Microkernel,
    operands: Sequence[Operand],
    columns: Sequence[Axis],
) -> Iterator[Option]:
    rows, right, target = operands[left], operands[1 - left], problem.site.target
    if is_copied := not _reads_rows_in_place(problem, rows, kernel):
        rows = problem.copied(left, kernel.left)
    grouped = _grouped(problem, rows) if kernel.depth_unit > 1 else None
    if kernel.depth_unit > 1 and (grouped is None or grouped in problem.varying):
        return
    walk, count = right.walk(columns[-1].dims[-1]), problem.size(problem.free[left])
    tile = microkernels.best_tile(
        kernel, count, columns[-1].size, target, walk.width if walk else None
    )
    option = Option(left, kernel, tile, rows, is_copied, right, columns, grouped, Panels.IN_PLACE)
    if _reads_panels_in_place(problem, option):
        yield option
    elif not kernel.widens:
        is_computed = _computes_panels(problem, option)
        yield replace(option, panels=Panels.COMPUTED if is_computed else Panels.PACKED)


def _computes_panels(problem: Contraction, option: Option) -> bool:
    """Each tile of rows computes them again, so there must be few."""
    if not option.right.lies_along(option.columns[-1].dims[-1]) or option.columns[-1].varies:
        return False
    has_few_rows = (
        problem.size(problem.free[option.left]) <= _FEW_COMPUTING_TILES * option.tile.rows
    )
    return problem.site.choose(Choice.COMPUTE_PANELS, has_few_rows)


def _grouped(problem: Contraction, rows: Operand) -> int | None:
    contiguous = (d for d in problem.depth if rows.step(d) == 1)
    return max(contiguous, key=problem.extents.__getitem__, default=None)


def _reads_rows_in_place(problem: Contraction, rows: Operand, kernel: Microkernel) -> bool:
    if rows.dtype is not kernel.left or any(rows.step(d) is None for d in problem.depth):
        return False
    if kernel.depth_unit > 1:
        # A ragged unit reads past its row, and only a copy has room for that.
        grouped = _grouped(problem, rows)
        if grouped is None or problem.extents[grouped] % kernel.depth_unit:
            return False
    nearest = min(map(rows.stride, problem.depth)) * rows.dtype.bytes
    is_near = nearest < problem.site.target.machine.far_bytes
    pays = is_near or problem.size(problem.depth) <= _FEW_FAR_STEPS
    return problem.site.choose(Choice.READ_ROWS_IN_PLACE, pays)


def _reads_panels_in_place(problem: Contraction, option: Option) -> bool:
    kernel, tile, right, axis = option.kernel, option.tile, option.right, option.columns[-1]
    target, walk = problem.site.target, right.walk(axis.dims[-1])
    steps = [right.step(d, option.unit(d)) for d in problem.depth]
    if (
        right.dtype is not kernel.right
        or axis.varies
        or walk is None
        or walk.stride != kernel.depth_unit
        or (walk.width or 0) % tile.columns
        or None in steps
        or any(problem.extents[d] % option.unit(d) for d in problem.depth)
    ):
        return False
    lanes = target.lanes(kernel.accumulator.bytes)
    needs_whole_vectors = axis.size < lanes or kernel.depth_unit > 1
    if needs_whole_vectors and not may_overread(option, -axis.size % lanes):
        return False
    is_panels = tile.columns * kernel.depth_unit in steps
    has_few_rows = problem.size(problem.free[option.left]) <= _FEW_ROW_TILES * tile.rows
    is_small = problem.size(problem.depth) * axis.size * right.dtype.bytes <= target.l1_bytes // 2
    return problem.site.choose(Choice.READ_PANELS_IN_PLACE, is_panels or has_few_rows or is_small)


def may_overread(option: Option, columns: int) -> bool:
    """Whether the right operand's memory reaches so many columns past its last."""
    memory, offset = option.right.probe.trace.loads[-1]
    if columns and option.right.varies:
        return False
    return not columns or offset.bounds[1] + columns * option.kernel.depth_unit < memory.size


def cycles(problem: Contraction, option: Option) -> float:
    """For one product of the batch."""
    kernel, right, axis, left = option.kernel, option.right, option.columns[-1], option.left
    target, last = problem.site.target, axis.dims[-1]
    rows, columns, depth = map(
        problem.size, (problem.free[left], problem.free[1 - left], problem.depth)
    )
    padded = depth
    if option.grouped is not None:
        size = problem.extents[option.grouped]
        padded = depth // size * (size + -size % kernel.depth_unit)
    width = problem.size(axis.dims)
    multiplying = microkernels.cover(kernel, option.tile, rows, width, target) * padded
    panel = PANEL_CYCLES * right.dtype.bytes / kernel.accumulator.bytes
    decoding = _DECODING_CYCLES / target.lanes(kernel.accumulator.bytes)
    if option.panels is Panels.COMPUTED:
        panel += decoding * max(1, right.decoding) * -(-rows // option.tile.rows)
    elif option.panels is Panels.PACKED:
        panel += decoding * right.decoding
        panel += PACKING_CYCLES + _TRANSPOSING_CYCLES * (not right.lies_along(last))
        lanes = right.probe.point[last]
        panel += _CONDITION_CYCLES * any(x.moves(lanes) for x in right.probe.trace.conditions)
    copied = problem.copy_layout(left, kernel.left).size if option.is_copied else 0
    copied = copied * rows // math.prod(problem.extents[d] for d in problem.free[left])
    is_streamed = rows * depth * kernel.left.bytes > target.l2_bytes
    is_scattered = last != max([*problem.batch, *problem.free[0], *problem.free[1]])
    return (
        multiplying * (columns // width)
        + panel * columns * depth * -(-rows // ROWS_PER_PACKING)
        + (_COPY_CYCLES + _SPILLED_COPY_CYCLES * is_streamed) * copied / problem.size(problem.batch)
        + STREAMED_ROW_CYCLES * rows * depth * is_streamed
        + _SCATTERED_RESULT_CYCLES * rows * columns * is_scattered
    )
