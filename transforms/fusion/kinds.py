"""The kinds of kernel, and the attributes through which a fusion describes itself."""

from enum import StrEnum

from hloom.dialect import constants, graph, traits, views
from hloom.dialect.bindings import Operation
from hloom.transforms import fourier, lapack, scans

# On a fusion: pairs (argument, result), flattened. The result may be written over the argument.
OVERWRITES = "hloom.overwrites"
# On a fusion: how many leading arguments are updated in place to give the leading results.
TIED = "hloom.tied"
# On a row fusion: into how many parts each axis cuts the work. A row is one part of each.
ROWS = "hloom.rows"
# On a row fusion: the most parts of each axis that one block may have.
BLOCK = "hloom.block"
# On the call of a stage: the dimension of its results, those of size 1 aside, that each axis cuts.
ROW_DIMS = "hloom.row_dims"
# On a fusion that only row fusions call.
STAGE = "hloom.stage"
# On a multiply: it forms an FMA with its one user.
CONTRACT = "hloom.contract"
# On a map: it is a step in making weights of narrower ones, which only their reader may take.
EXPANDS = "hloom.expands"
# On a call: why the values that it computes were not fused into their users.
REFUSALS = "hloom.refusals"


class Kind(StrEnum):
    """The value of `hloom.fusion`. All but `LOOP` and `ROWS` are built around an anchor op."""

    LOOP = "loop"
    ROWS = "rows"
    UPDATE = "update"
    REDUCTION = "reduction"
    CONTRACTION = "contraction"
    SCAN = "scan"
    SCATTER = "scatter"
    SORT = "sort"
    LAPACK = "lapack"
    ATTENTION = "attention"
    FFT = "fft"


_ANCHORS = {
    traits.ATTENTION: Kind.ATTENTION,
    traits.TOP_K: Kind.SORT,
    "stablehlo.convolution": Kind.CONTRACTION,
    "stablehlo.dot_general": Kind.CONTRACTION,
    "stablehlo.dynamic_update_slice": Kind.UPDATE,
    "stablehlo.reduce": Kind.REDUCTION,
    "stablehlo.reduce_window": Kind.REDUCTION,
    "stablehlo.scatter": Kind.SCATTER,
    "stablehlo.sort": Kind.SORT,
}
# Elementwise ops on the anchor's result run before it is stored.
WITH_EPILOGUE = frozenset({Kind.REDUCTION, Kind.CONTRACTION, Kind.SCAN, Kind.ATTENTION, Kind.FFT})


def of_fusion(function: Operation) -> Kind:
    return Kind(function.attributes[graph.FUSION].value)


def of_root(op: Operation) -> Kind | None:
    """The kind of kernel that `op` is alone, or None if no kernel computes it."""
    if scans.is_scan(op):
        return Kind.SCAN
    if lapack.is_call(op):
        return Kind.LAPACK
    if fourier.is_call(op):
        return Kind.FFT
    name = views.composite_name(op) or op.name
    return _ANCHORS.get(name, Kind.LOOP if is_map(op) else None)


def is_map(op: Operation) -> bool:
    """Whether `op` is an index map and a scalar formula, so that any reader can compute it."""
    return op.name in traits.DATA_MOVEMENT or traits.is_elementwise(op) or is_free(op)


def is_free(op: Operation) -> bool:
    """Whether `op` reads nothing, so that computing it always beats loading it."""
    name = op.name
    return bool(name == "stablehlo.iota" or (name == "stablehlo.constant" and _is_scalar(op)))


def _is_scalar(constant: Operation) -> bool:
    return constants.is_splat(constant) and not graph.dtype(constant.result).is_complex


def tied_operands(op: Operation) -> int:
    """How many leading operands `op` updates in place when it is the anchor."""
    return len(op.results) if _ANCHORS.get(op.name) in (Kind.UPDATE, Kind.SCATTER) else 0


def stored_operands(op: Operation) -> int:
    """How many leading operands must be in memory when `op` is the anchor."""
    return len(op.operands) if lapack.is_call(op) else tied_operands(op)


def tied_arguments(fusion: Operation) -> int:
    return graph.integer(fusion, TIED) if TIED in fusion.attributes else 0
