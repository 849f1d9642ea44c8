"""Schedules a product with few rows, whose operands both lie along the depth, as dot products."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.lowering import formulas, microkernels
from hloom.lowering.microkernels import Microkernel, RegisterTile
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction.operands import Contraction, Operand
from hloom.lowering.schedule.contraction.options import PREFETCHED_BYTES
from hloom.lowering.schedule.contraction.records import Dots, RowsAhead
from hloom.lowering.schedule.probe import Probe
from hloom.lowering.schedule.record import scratch_bytes
from hloom.lowering.vectorize.nest import Axis

# The epilogue takes this many columns at a time.
BLOCK = 16
# The sizes of a block whose tiles are spread, which is this much faster for each column.
_SPREAD_BLOCKS, _SPREAD_GAIN = (96, 80, 64, 48), 1.2
# Shorter columns would not make long streams.
_MIN_SPREAD_BYTES = 512
# A lane sums this many products at most. Longer sums need the blocks of a reduction.
_MAX_STEPS = 2048
# Fewer vectors along the depth do not repay summing the lanes.
_MIN_VECTORS = 2
# The most vectors that a step is widened to, so that it holds a whole group of packed weights.
_MAX_UNROLLED_VECTORS = 4
# Instructions that sum the lanes of one accumulator.
_SUMMING_INSTRUCTIONS = 4
# Registers for the constants and the intermediate values of dequantising.
_DECODING_REGISTERS = 3
# A step loads a whole vector for each row and column, often across two cache lines or from L2.
_CYCLES_PER_LOAD = 1.2


class DotsOption:
    """Operand `left` gives the rows, which are few. The other is read once, as it lies."""

    def __init__(self, problem: Contraction, left: int) -> None:
        self._problem, self._left = problem, left
        site, types = problem.site, (problem.types[left], problem.types[1 - left])
        self._right = right = problem.operand(1 - left)
        kernels = microkernels.candidates(*types, problem.accumulator, site.target)
        may_be_narrow = site.choose(Choice.NARROW_MICROKERNELS, True)
        self._probe = problem.with_results(0, 1)
        order = sorted(problem.depth, key=right.slope, reverse=True)
        self._depth = tiling.loops(site, self._probe, order)
        self._columns = tiling.loops(site, self._probe, problem.free[1 - left])
        self._kernel = min(
            (k for k in kernels if not k.widens and (may_be_narrow or k.depth_unit == 1)),
            key=lambda k: (not self._fills(k), k.slots / k.depth_unit),
        )
        self._rows = problem.size(problem.free[left])

    def _elements(self, kernel: Microkernel) -> int:
        """How many a vector holds."""
        return self._problem.site.target.lanes(kernel.accumulator.bytes) * kernel.depth_unit

    def _fills(self, kernel: Microkernel) -> bool:
        return self._depth[-1].size >= _MIN_VECTORS * self._elements(kernel)

    @property
    def is_valid(self) -> bool:
        problem = self._problem
        return (
            not problem.varies([*problem.depth, *problem.free[1 - self._left]])
            and problem.size(problem.depth) <= _MAX_STEPS * self._elements(self._kernel)
            and self._depth[-1].size >= self._elements(self._kernel)
            and self._right.lies_along(self._depth[-1].dims[-1])
        )

    @property
    def fills_tiles(self) -> bool:
        return self._fills(self._kernel) and self._columns[-1].size >= BLOCK

    def _tile(self) -> RegisterTile:
        kernel, target = self._kernel, self._problem.site.target
        spare = 1 + (kernel.slots > 1) + min(_DECODING_REGISTERS, self._right.decoding)
        tiles = [
            RegisterTile(rows, columns)
            for columns in (4, 2, 1)
            for rows in range(1, min(self._rows, target.machine.pointer_registers) + 1)
            if columns <= self._columns[-1].size
            and (rows + kernel.is_biased + 1) * columns + spare <= target.registers
        ]
        return min(tiles, key=self._cycles)

    def _cycles(self, tile: RegisterTile) -> float:
        problem, kernel = self._problem, self._kernel
        machine, sums = problem.site.target.machine, (tile.rows + kernel.is_biased) * tile.columns
        step = max(
            (sums * kernel.slots + tile.columns * self._right.decoding) / machine.fma_ports,
            (tile.rows + tile.columns) * _CYCLES_PER_LOAD,
            machine.fma_latency,
        )
        steps = problem.size(problem.depth) / self._elements(kernel)
        tiles = -(-self._rows // tile.rows) * problem.size(problem.free[1 - self._left])
        return tiles / tile.columns * (steps * step + sums * _SUMMING_INSTRUCTIONS / 2)

    @property
    def cycles(self) -> float:
        """For one product of the batch."""
        return self._cycles(self._tile())

    def schedule(self) -> Dots:
        problem, kernel, tile = self._problem, self._kernel, self._tile()
        (*others, columns), (*depth, inner) = self._columns, self._depth
        own, site = problem.free[self._left], problem.site
        rows = problem.axis(own, tile.rows)
        inner = replace(inner, tile=self._step(inner))
        outer = [*(problem.axis([d]) for d in problem.batch), *others]
        products = math.prod(axis.size for axis in outer)
        spread = self._spread(columns, tile, products)
        block = max(BLOCK, spread * tile.columns)
        # Bytes that several vectors share would not stay in registers for every column.
        vectors = tile.rows * inner.tile // self._elements(kernel)
        is_shared = self._right.slope(inner.dims[-1]) < 1 < vectors <= _MAX_UNROLLED_VECTORS
        plan = Dots(
            microkernel=kernel.name,
            left=self._left,
            outer=outer,
            rows=rows,
            columns=replace(columns, tile=tile.columns),
            depth=[*depth, *tiling.split(site, self._probe, [inner])],
            block=block,
            epilogue_lanes=BLOCK,
            spread=spread,
            most_rows=min(rows.size, 2 * self._rows) if rows.varies else rows.size,
            together=1 if is_shared else tile.columns,
            prefetch=_prefetch(problem, self._right, -(-self._rows // tile.rows), columns, tile),
            tasks=[min(products * -(-columns.size // block), site.tasks)],
        )
        element = formulas.scalar_type(kernel.accumulator)
        return replace(plan, private={"sums": scratch_bytes([element], plan.sums_shape)})

    def _spread(self, columns: Axis, tile: RegisterTile, products: int) -> int:
        """Memory delivers less to short streams that take turns within a few pages."""
        site, size = self._problem.site, columns.size

        def time(block: int) -> float:
            return -(-products * -(-size // block) // site.threads) * block

        blocks = [n for n in _SPREAD_BLOCKS if n <= size]
        if not blocks or tile.columns == 1:
            return 1
        block = min(blocks, key=time)
        stride = self._right.slope(columns.dims[-1]) * self._right.main_bytes
        is_far = stride >= _MIN_SPREAD_BYTES and products * size * stride >= PREFETCHED_BYTES
        pays = is_far and time(block) <= _SPREAD_GAIN * time(BLOCK)
        return block // tile.columns if site.choose(Choice.SPREAD_COLUMNS, pays) else 1

    def _step(self, axis: Axis) -> int:
        """If a step spans whole groups of packed weights, they share loads and need no tests."""
        each = self._elements(self._kernel)
        whole = [math.lcm(each, n) for n in _divisors(self._probe, axis.dims[-1])]
        fitting = [n for n in whole if n <= min(axis.size, _MAX_UNROLLED_VECTORS * each)]
        is_unrolled = self._problem.site.choose(Choice.UNROLL_LOOPS, True)
        return max(fitting, default=each) if is_unrolled else each


def _divisors(probe: Probe, d: int) -> Sequence[int]:
    indices = [*(offset for _, offset in probe.trace.loads), *probe.trace.conditions]
    return [atom.divisor for index in indices for atom in index.quotients(probe.point[d])]


def _prefetch(
    problem: Contraction, right: Operand, row_tiles: int, columns: Axis, tile: RegisterTile
) -> RowsAhead | None:
    """The hardware follows neither short streams within one page, nor one that pauses."""
    site, probe, size = problem.site, right.probe, right.main_bytes
    stride = int(right.slope(columns.dims[-1]) * size)
    bits = math.ceil(min(map(right.slope, problem.depth)) * size * 8)
    depth = [probe.point[d] for d in problem.depth]
    if right.uneven or not (
        stride and bits and all(x.is_function_of(depth) for x in probe.trace.conditions)
    ):
        return None
    column_bits = bits * problem.size(problem.depth)
    # Weights are narrowed when their model fits no cache, so they count as they are widened.
    elements = problem.size([*problem.batch, *columns.dims, *problem.depth])
    is_large = elements * max(bits, problem.accumulator.bits) >= 8 * PREFETCHED_BYTES
    in_flight = 8 * site.target.machine.in_flight_bytes
    is_followed = column_bits >= in_flight and row_tiles == 1 and not right.decoding
    if not site.choose(Choice.PREFETCH_PANELS, is_large and not is_followed):
        return None
    tiles = -(-in_flight // (column_bits * tile.columns))
    share = -(-tile.columns // row_tiles)
    return RowsAhead(stride=stride, bits=bits, distance=tiles, columns=share)
