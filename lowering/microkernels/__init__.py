"""The inner loops of matrix products: a table of instructions, and one function for each tile."""

from hloom.lowering.microkernels.accumulators import Accumulators, OuterProduct
from hloom.lowering.microkernels.function import Operand, Prefetch, multiply
from hloom.lowering.microkernels.table import Microkernel, candidates, named
from hloom.lowering.microkernels.tiles import RegisterTile, best_tile, cover, step_cycles

__all__ = [
    "Accumulators",
    "Microkernel",
    "Operand",
    "OuterProduct",
    "Prefetch",
    "RegisterTile",
    "best_tile",
    "candidates",
    "cover",
    "multiply",
    "named",
    "step_cycles",
]
