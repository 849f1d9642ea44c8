"""The block of results that a microkernel holds in registers, and what it costs."""

from dataclasses import dataclass
from functools import cache

from hloom.dialect.target import Target
from hloom.lowering.microkernels.table import Microkernel

# A panel is read from L2, which delivers less than a vector a cycle.
_CYCLES_PER_PANEL_VECTOR = 1.3
# What a step loses to the loop's own instructions, and to each stream of loads that it follows.
_CYCLES_PER_STEP = 0.3
_CYCLES_PER_ROW = 0.06
_CYCLES_PER_VECTOR = 0.05
# A chain of multiply-adds that only just hides their latency stalls now and then.
_LATENCY_MARGIN = 0.5
# The share of a multiply-add's slot that converting one vector of the right operand takes.
_WIDENING_SLOTS = 1.5
_MAX_VECTORS = 4


@dataclass(frozen=True)
class RegisterTile:
    """If `columns` is no multiple of the lanes, the last vector overlaps the one before."""

    rows: int
    columns: int


@cache
def step_cycles(kernel: Microkernel, tile: RegisterTile, target: Target) -> float:
    """The time of one step along the depth, which covers `depth_unit` elements."""
    machine, vectors = target.machine, -(-tile.columns // target.lanes(kernel.accumulator.bytes))
    slots = (tile.rows + kernel.is_biased) * vectors * kernel.slots
    bound = max(
        (slots + _WIDENING_SLOTS * vectors * kernel.widens) / machine.fma_ports,
        (tile.rows + vectors) / machine.load_ports,
        machine.fma_latency + _LATENCY_MARGIN,
        _CYCLES_PER_PANEL_VECTOR
        * vectors
        * kernel.right.bytes
        * kernel.depth_unit
        / kernel.accumulator.bytes,
    )
    return bound + _CYCLES_PER_STEP + _CYCLES_PER_ROW * tile.rows + _CYCLES_PER_VECTOR * vectors


def cover(
    kernel: Microkernel, tile: RegisterTile, rows: int, columns: int, target: Target
) -> float:
    """Cycles for each element of the depth of a product with so many rows and columns."""
    tiles = -(-rows // tile.rows) * -(-columns // tile.columns)
    return tiles * step_cycles(kernel, tile, target) / kernel.depth_unit


@cache
def best_tile(
    kernel: Microkernel, rows: int, columns: int, target: Target, panel: int | None = None
) -> RegisterTile:
    """If the right operand lies in pieces of `panel` columns, prefer tiles that divide those."""
    lanes = target.lanes(kernel.accumulator.bytes)
    # One register holds an element of a row; a product or a bias that is kept apart takes one more.
    spare = 1 + (kernel.slots > 1 or kernel.is_biased or not target.has_fma)
    tiles = [
        RegisterTile(r, v * lanes)
        for r in range(1, min(rows, target.machine.pointer_registers) + 1)
        for v in range(1, _MAX_VECTORS + 1)
        if (r + kernel.is_biased + 1) * v + spare <= target.registers
    ]
    tiles = [tile for tile in tiles if (panel or 0) % tile.columns == 0] or tiles
    return min(tiles, key=lambda tile: cover(kernel, tile, rows, columns, target))
