"""What each ATen op means, in StableHLO or in other ATen ops. Importing a module registers it."""

from hloom.torch_backend.ops import (
    contractions,
    decompositions,
    elementwise,
    fourier,
    indexing,
    movement,
    pooling,
    random,
    reductions,
)
from hloom.torch_backend.ops.definition import DECOMPOSITIONS, LOWERINGS, Call

__all__ = [
    "DECOMPOSITIONS",
    "LOWERINGS",
    "Call",
    "contractions",
    "decompositions",
    "elementwise",
    "fourier",
    "indexing",
    "movement",
    "pooling",
    "random",
    "reductions",
]
