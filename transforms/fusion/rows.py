"""Row fusion: kernels become stages that run in turn on a few rows, which stay in cache.

Softmax is a maximum, a map, a sum and a map. Attention has a contraction on each side of those.
"""

import math
from collections.abc import Iterator

from hloom.dialect import graph, views
from hloom.dialect.bindings import Value
from hloom.transforms.fusion import alignment
from hloom.transforms.fusion.groups import Group, joined_inputs
from hloom.transforms.fusion.kinds import Kind

# Smaller tensors stay in cache anyway, and longer rows do not.
_MIN_BYTES = 48 << 10
_MAX_ROW_BYTES = 1 << 20
# Fewer rows would not keep the threads evenly busy.
_MIN_ROWS = 8
_MAX_STAGES = 12
# A contraction packs its right operand again for each block of rows.
_MAX_SHARED_OPERAND_BYTES = 96 << 10
_MAX_BATCHED_OPERAND_BYTES = 2 << 20
_LARGE_SAVING = 8


def combine(first: Group, second: Group) -> Group | None:
    stages = [*(first.stages or [first]), *(second.stages or [second])]
    if len(stages) > _MAX_STAGES or not all(map(_can_be_stage, stages)):
        return None
    reads = [read for root in first.roots for read in second.inputs.get(root, ())]
    if not reads:
        shared = (x for x in first.inputs if x in second.inputs)
        largest = max(shared, key=graph.size_in_bytes, default=None)
        if largest is None or graph.size_in_bytes(largest) < _MIN_BYTES:
            return None
        reads = first.inputs[largest] + second.inputs[largest]
    dims = min(first.row_dims, second.row_dims, *(read.aligned for read in reads))
    rows = math.prod(alignment.long_dims(second.roots[0])[:dims])
    largest_bytes = max(graph.size_in_bytes(x) for stage in stages for x in _by_row(stage, dims))
    if rows < _MIN_ROWS or largest_bytes < _MIN_BYTES or largest_bytes > rows * _MAX_ROW_BYTES:
        return None
    if not all(_repays_packing(stage, stages, dims) for stage in stages):
        return None
    merged = Group(Kind.ROWS, 0, [*first.roots, *second.roots], stages=stages, row_dims=dims)
    merged.inputs = joined_inputs(first, second)
    return merged


def _by_row(stage: Group, dims: int) -> Iterator[Value]:
    """The tensors of which a block of rows needs only its own part."""
    yield from stage.roots
    yield from (x for x, reads in stage.inputs.items() if all(r.aligned >= dims for r in reads))


def _can_be_stage(stage: Group) -> bool:
    if stage.kind is Kind.CONTRACTION:
        return stage.anchor is not None and stage.anchor.name == "stablehlo.dot_general"
    # A few rows of a transpose would use a sliver of each cache line.
    is_transposing = any(
        op.name == "stablehlo.transpose" and alignment.kept_dims(op, 0) == 0
        for op in stage.ops.values()
    )
    return stage.kind in (Kind.LOOP, Kind.REDUCTION) and not is_transposing


def _repays_packing(stage: Group, stages: list[Group], dims: int) -> bool:
    if stage.kind is not Kind.CONTRACTION or stage.anchor is None:
        return True
    dot = stage.anchor
    shape, numbers = graph.shape(dot.result), views.DotDims.of(dot)
    batches = len(numbers.lhs_batching_dimensions)
    split = batches + len(numbers.lhs_free(graph.rank(dot.operands[0])))
    last = [d for d, size in enumerate(shape) if size != 1][dims - 1]
    if last < batches:
        return True
    if last >= split and math.prod(shape[batches:split]) > 1:
        return False
    size = graph.size_in_bytes(dot.operands[last < split])
    count = math.prod(shape[:batches])
    limit = _MAX_BATCHED_OPERAND_BYTES if count > 1 else _MAX_SHARED_OPERAND_BYTES
    saved = max(graph.size_in_bytes(root) for other in stages[:-1] for root in other.roots)
    return saved >= size and (size <= limit * count or saved >= _LARGE_SAVING * size)
