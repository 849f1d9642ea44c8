"""A generic with reduction loops, and how its results reach those of the fusion."""

from collections.abc import Sequence

from hloom.dialect import dtypes, graph, native
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index, reshape
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.to_linalg.reductions import REDUCER, SELECTION
from hloom.lowering.vectorize.interpreter import operand_index


def loop_extents(generic: Operation) -> list[int]:
    extents = [1] * len(generic.attributes["iterator_types"])
    for operand, map_ in zip(generic.operands, generic.attributes["indexing_maps"], strict=True):
        for size, expr in zip(graph.shape(operand), map_.value.results, strict=True):
            if isinstance(expr, ir.AffineDimExpr):
                extents[expr.position] = size
    return extents


def kept_loops(generic: Operation) -> list[int]:
    """The loop of each dimension of the results."""
    *_, of_results = generic.attributes["indexing_maps"]
    return [expr.position for expr in of_results.value.results]


def reach(generic: Operation, operand: int, lengths: Sequence[Index]) -> list[Index]:
    """The size of the box of an operand that loops of these lengths read."""
    return [last + 1 for last in operand_index(generic, operand, [x - 1 for x in lengths])]


def same_place(fusion: Fusion, at: Sequence[Index], x: Value) -> list[Index]:
    """The index `at` of the anchor's results, in a tensor that has as many elements."""
    return reshape(at, graph.shape(fusion.anchor.results[0]), graph.shape(x))


def result_indices(fusion: Fusion, at: Sequence[Index]) -> list[list[list[Index]]]:
    """Where each root has what the epilogue computes from the anchor's results `at`.

    That is one index, or one for each part of a complex root.
    """
    indices = []
    for result in fusion.results:
        index, is_complex = same_place(fusion, at, result), graph.dtype(result).is_complex
        indices.append([[*index, Index(part)] for part in range(2)] if is_complex else [index])
    return indices


def monoids(op: Operation) -> list[tuple[str, DType]]:
    """The op and the type of each result, if each is one commutative op of its own."""
    names = (name.value for name in graph.attributes(op).get(REDUCER, []))
    pairs = (name.split(":") for name in names if name != SELECTION)
    return [(name, dtypes.DTYPES[dtype]) for name, dtype in pairs]


def monoid(op: Operation) -> tuple[str, DType] | None:
    """That of an op with a single result."""
    return found[0] if len(found := monoids(op)) == 1 else None


def is_float_extremum(generic: Operation) -> bool:
    found = monoid(generic)
    return found is not None and found[0] in ("maximum", "minimum") and found[1].is_float


def state_types(generic: Operation) -> list[Type]:
    """What a reduction holds for each result while it folds."""
    elements = [result.type.element_type for result in generic.results]
    if is_float_extremum(generic):
        return [native.int_type(native.element_bits(elements[0]))] * 2
    return elements
