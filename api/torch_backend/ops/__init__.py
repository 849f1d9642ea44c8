"""What each ATen op means, in StableHLO or in other ATen ops. Importing a module registers it."""

from hloom.torch_backend.ops import (  # noqa: F401
    attention,
    bags,
    checks,
    contractions,
    control,
    decompositions,
    distances,
    elementwise,
    factorizations,
    foreach,
    fourier,
    gradients,
    indexing,
    linalg,
    masks,
    movement,
    pooling,
    precision,
    quantized,
    random,
    reductions,
    resize,
    sampling,
    special,
)
from hloom.torch_backend.ops.definition import CHECKS, DECOMPOSITIONS, LOWERINGS, REFINEMENTS, Call

__all__ = ["CHECKS", "DECOMPOSITIONS", "LOWERINGS", "REFINEMENTS", "Call"]
