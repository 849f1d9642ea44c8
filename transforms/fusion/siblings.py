"""Multi-output fusion: loops over one shape become one loop, which loads each input once."""

from hloom.dialect.target import Target
from hloom.transforms.fusion import policy
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group, joined_inputs
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.merging import Merge


def _combine(first: Group, second: Group, target: Target) -> Group | Decision:
    model, roots = first.roots[0].type, [*first.roots, *second.roots]
    if model.shape != second.roots[0].type.shape:
        return Decision.refuse("their shapes differ")
    if any(root.type.dtype.is_complex for root in roots):
        return Decision.refuse("a result is complex")
    fed = [read for root in first.roots for read in second.inputs.get(root, ())]
    if not all(read.place.is_identity for read in fed):
        return Decision.refuse("that does not read this element for element")
    if not fed and not any(x in second.inputs and x.type.size >= model.size for x in first.inputs):
        return Decision.refuse("they share only inputs that are smaller than their results")
    merged = Group(Kind.LOOP, 0, roots, nodes=first.nodes | second.nodes)
    merged.inputs = joined_inputs(first, second)
    merged.refusals = first.refusals + second.refusals
    merged.depth = max(second.depth, first.depth + max((read.depth for read in fed), default=0))
    if merged.depth > policy.MAX_DEPTH or len(merged.nodes) > policy.MAX_OPS:
        return Decision.refuse("it would be too large")
    written = [*second.roots, *(root for root in first.roots if root not in second.inputs)]
    streams = sum(x.type.size >= model.size for x in (*merged.inputs, *written))
    if streams > target.machine.loop_streams:
        return Decision.refuse(f"it would stream through {streams} tensors")
    return merged


SIBLINGS = Merge("one loop", {Kind.LOOP}, _combine)
