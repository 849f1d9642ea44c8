"""Multi-output fusion: loops over one shape become one loop, which loads each input once."""

from hloom.dialect import graph
from hloom.transforms.fusion import policy
from hloom.transforms.fusion.groups import Group, joined_inputs
from hloom.transforms.fusion.kinds import Kind

# Past this many streams the hardware prefetcher loses track, and pointers no longer fit registers.
_MAX_STREAMS = 14


def combine(first: Group, second: Group) -> Group | None:
    if not first.kind is second.kind is Kind.LOOP:
        return None
    model = first.roots[0]
    if graph.shape(model) != graph.shape(second.roots[0]):
        return None
    if any(graph.dtype(root).is_complex for root in (*first.roots, *second.roots)):
        return None
    fed = [read for root in first.roots for read in second.inputs.get(root, ())]
    shared = [x for x in first.inputs if x in second.inputs and graph.size(x) >= graph.size(model)]
    if not (fed or shared) or not all(read.is_identity for read in fed):
        return None
    merged = Group(Kind.LOOP, 0, [*first.roots, *second.roots], None, first.ops | second.ops)
    merged.inputs = joined_inputs(first, second)
    merged.row_dims = first.row_dims
    merged.refusals = first.refusals + second.refusals
    merged.depth = max(second.depth, first.depth + max((read.depth for read in fed), default=0))
    streams = [x for x in (*merged.inputs, *second.roots) if graph.size(x) >= graph.size(model)]
    passed_on = [root for root in first.roots if root not in second.inputs]
    is_full = merged.depth > policy.MAX_DEPTH or len(merged.ops) > policy.MAX_OPS
    return None if is_full or len(streams) + len(passed_on) > _MAX_STREAMS else merged
