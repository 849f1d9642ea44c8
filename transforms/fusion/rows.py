"""Row fusion: kernels become stages that run in turn on a few rows, which stay in cache.

Softmax is a maximum, a map, a sum and a map. The rows are numbered by whichever dimensions the
index maps between the stages preserve, leading or not.
"""

import math
from collections.abc import Iterator, Sequence

from hloom.dialect.target import Target
from hloom.transforms.fusion.blocking import Blocking
from hloom.transforms.fusion.dataflow import Tensor
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group, RowAxis, joined_inputs
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.merging import Merge

# This bounds the code of one kernel.
_MAX_STAGES = 12


def _combine(first: Group, second: Group, target: Target) -> Group | Decision:
    for group in (first, second):
        if not group.stages and not _can_be_stage(group):
            return Decision.refuse(f"{group.name} does not run on a block of rows")
    stages = [*(first.stages or [first]), *(second.stages or [second])]
    largest = max(x.type.bytes for stage in stages for x in (*stage.inputs, *stage.roots))
    if largest < target.l1_bytes:
        return Decision.refuse("their tensors stay in the first cache anyway")
    if len(stages) > _MAX_STAGES:
        return Decision.refuse(f"it would have {len(stages)} stages")
    between = [root for root in first.roots if root in second.inputs]
    if not between:
        between = [max((x for x in first.inputs if x in second.inputs), key=lambda x: x.type.bytes)]
        if between[0].type.bytes < target.l1_bytes:
            return Decision.refuse("the input that they share stays in the first cache anyway")
    axes = [axis for axis in _joined_axes(first, second, between) if axis.parts > 1]
    if not axes:
        return Decision.refuse("the index maps between them preserve no dimension")
    blocking = Blocking(stages, axes, target)
    if not (decision := blocking.pays(first.gain + second.gain)):
        return decision
    merged = Group(Kind.ROWS, 0, [*first.roots, *second.roots], stages=stages)
    merged.inputs = joined_inputs(first, second)
    merged.axes, merged.block, merged.gain = blocking.axes, blocking.block, blocking.gain
    return merged


def _can_be_stage(group: Group) -> bool:
    if group.kind is Kind.CONTRACTION:
        # With few rows, each block would read all the weights for next to nothing.
        assert group.anchor is not None
        return group.name == "stablehlo.dot_general" and not group.anchor.form.varies
    return group.kind in (Kind.LOOP, Kind.REDUCTION)


def _axes(group: Group) -> Sequence[RowAxis]:
    """A stage cuts its anchor and its results along the dimension of the same number."""
    if group.stages:
        return group.axes
    if group.anchor_place is None:
        return [RowAxis(size, {group: d}) for d, size in enumerate(group.roots[0].type.long)]
    links = group.anchor_place.links.items()
    return [RowAxis(link.parts, {group: d}) for d, link in links if link.dimension == d]


def _joined_axes(first: Group, second: Group, between: Sequence[Tensor]) -> Iterator[RowAxis]:
    """The axes of the two that cut each tensor `between` them along the same dimension."""
    cuts = [(axis, [_cut(axis, x) for x in between]) for axis in _axes(first)]
    for axis in _axes(second):
        own = [_cut(axis, x) for x in between]
        for other, others in cuts:
            if all(a and b and a[0] == b[0] for a, b in zip(own, others, strict=True)):
                parts = math.gcd(*(cut[1] for cut in (*own, *others) if cut))
                yield RowAxis(parts, {**other.dimensions, **axis.dimensions})


def _cut(axis: RowAxis, x: Tensor) -> tuple[int, int] | None:
    """The one dimension of `x` that all the stages cut along `axis`, and into how many parts."""
    dimensions, parts = set(), axis.parts
    for stage, d in axis.dimensions.items():
        if x in stage.roots:
            dimensions.add(d)
        for read in stage.inputs.get(x, ()):
            if (link := read.place.links.get(d)) is None:
                return None
            dimensions.add(link.dimension)
            parts = math.gcd(parts, link.parts)
    return (dimensions.pop(), parts) if len(dimensions) == 1 else None


ROWS = Merge("one row kernel", set(Kind), _combine)
