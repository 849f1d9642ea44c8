"""Multi-output fusion: loops over one shape become one loop, which loads each input once.

An FFT has two results, which several loops or a complex one tend to read. They become its epilogue.
"""

from collections.abc import Sequence

from hloom.dialect.target import Target
from hloom.transforms.fusion import policy
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group, Read, joined_inputs
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.merging import Merge


def _combine(first: Group, second: Group, target: Target) -> Group | Decision:
    model, roots = first.roots[0].type, [*first.roots, *second.roots]
    fed = [read for root in first.roots for read in second.inputs.get(root, ())]
    if second.kind is not Kind.LOOP:
        return Decision.refuse(f"{second.name} reads its operands out of order")
    may_join = _can_follow if first.kind is Kind.FFT else _can_share_loop
    if not (decision := may_join(first, second, fed)):
        return decision
    merged = Group(
        first.kind, 0, roots, first.anchor, first.anchor_place, first.nodes | second.nodes
    )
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


def _can_share_loop(first: Group, second: Group, fed: Sequence[Read]) -> Decision:
    model = first.roots[0].type
    if model.shape != second.roots[0].type.shape:
        return Decision.refuse("their shapes differ")
    if any(root.type.dtype.is_complex for root in (*first.roots, *second.roots)):
        return Decision.refuse("a result is complex")
    if not all(read.place.is_identity for read in fed):
        return Decision.refuse("that does not read this element for element")
    if not fed and not any(x in second.inputs and x.type.size >= model.size for x in first.inputs):
        return Decision.refuse("they share only inputs that are smaller than their results")
    return Decision.allow()


def _can_follow(first: Group, second: Group, fed: Sequence[Read]) -> Decision:
    root = second.roots[0]
    if any(x.type.dtype.is_complex and x in second.inputs for x in first.roots):
        return Decision.refuse("that reads a complex result")
    if root.type.dtype.is_complex:
        is_joined = root.producer is not None and root.producer.name == "stablehlo.complex"
        is_aligned = is_joined and all(read.place.is_identity_of_part for read in fed)
    else:
        is_aligned = all(read.place.is_identity for read in fed)
    if not fed or not is_aligned:
        return Decision.refuse("that does not read this element for element")
    return Decision.allow()


SIBLINGS = Merge("one loop", {Kind.LOOP, Kind.FFT}, _combine)
