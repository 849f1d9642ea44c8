"""Whether an op is computed inside the kernels that read it, or stored by a kernel of its own."""

from collections import Counter
from collections.abc import Callable, Sequence

from hloom.dialect import traits
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.dataflow import Node, Tensor
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Read
from hloom.transforms.fusion.kinds import Kind

# These bound the code of one kernel, and so the time and the stack that compiling it takes.
MAX_DEPTH = 96
MAX_OPS = 400
_MAX_PLACES = 12
# Each reshape of a permuted index multiplies the size of its expression.
_MAX_INDEX_TERMS = 64
# How many generations of producers must agree for two ops to count as the same step of a chain.
_LIKENESS = 4

Policy = Callable[[Node, Sequence[Read], BlockFacts], Decision]


def never_fuse(node: Node, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    return Decision.refuse("")


def should_fuse(node: Node, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    """Decide for all readers at once, so that a value is rounded alike wherever it is used."""
    name, result = node.name, node.results[0]
    for read in reads:
        if read.depth >= MAX_DEPTH:
            return Decision.refuse(f"the kernel that reads {name} is as deep as one may be")
        if len(read.group.nodes) >= MAX_OPS:
            return Decision.refuse(f"the kernel that reads {name} is full")
    if not node.form.is_map:
        return _should_anchor(node, reads)
    for read in reads:
        if _starts_a_repeat(result, read, facts):
            return Decision.refuse(f"a long chain repeats from {name}, so its kernels can be equal")
        if name in traits.DATA_MOVEMENT and read.place.terms > _MAX_INDEX_TERMS:
            return Decision.refuse(f"the index at which {name} is read is too intricate")
        if read.is_contracted and not _folds_into_packing(node):
            return Decision.refuse(f"a contraction reads each element of {name} many times")
        if facts.is_overwritten_before(node, read.group.position):
            return Decision.refuse(f"the operand of {name} is updated in place before its use")
        if facts.feeds_own_update(result, read.group.position):
            return Decision.refuse(f"{name} is computed from the tensor that it is written into")
    if (places := _most_places(reads)) > _MAX_PLACES:
        return Decision.refuse(f"one kernel would compute {name} at {places} indices")
    if name == "stablehlo.dynamic_update_slice" and not _is_last_update(result, reads):
        return Decision.refuse(f"{name} is cheaper in place")
    return _should_recompute(node, reads, facts)


def _should_anchor(node: Node, reads: Sequence[Read]) -> Decision:
    """Whether the loop that reads `node` becomes its epilogue."""
    name, group = node.name, reads[0].group
    if node.form.kind not in kinds.WITH_EPILOGUE:
        return Decision.refuse(f"{name} writes its results out of order")
    if len({x.type.shape for x in node.results}) > 1:
        return Decision.refuse(f"the results of {name} differ in shape")
    if any(read.group is not group for read in reads):
        return Decision.refuse(f"several kernels read {name}")
    if group.anchor is not None:
        return Decision.refuse(f"the kernel that reads {name} already has a {group.anchor.name}")
    if not all(read.place.is_identity for read in reads):
        return Decision.refuse(f"{name} is not read element for element")
    return Decision.allow()


def _should_recompute(node: Node, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    name, result = node.name, node.results[0]
    runs = sum([read.count_ for read in reads]) / max(1, result.type.size)
    # Counts are products of ratios, so one run for each element may come out a little above 1.
    if runs <= 1.001:
        return Decision.allow()
    if node.form.is_expensive:
        return Decision.refuse(f"{name} is expensive and would run {runs:.3g} times per element")
    if name in traits.DATA_MOVEMENT or facts.is_cheap_to_repeat(result):
        return Decision.allow()
    return Decision.refuse(
        f"{name} and its producers cost more than a load, "
        f"and would run {runs:.3g} times per element"
    )


def _most_places(reads: Sequence[Read]) -> int:
    return 1 if len(reads) == 1 else max(Counter(read.group for read in reads).values())


def _starts_a_repeat(x: Tensor, read: Read, facts: BlockFacts) -> bool:
    """Whether the chain has to be cut anyway, and the next kernel would end as this one does.

    Cut at the limit, an unrolled loop would give a different kernel for each op of its body.
    """
    is_due = read.depth > MAX_DEPTH // 2 and read.depth + facts.heights[x] > MAX_DEPTH
    return is_due and _are_alike(x, read.group.roots[0], _LIKENESS)


def _are_alike(x: Tensor, y: Tensor, generations: int) -> bool:
    a, b = x.producer, y.producer
    if a is None or b is None or not generations:
        return not generations or a is b
    pairs = zip(a.operands, b.operands, strict=False)
    return a.name == b.name and all(_are_alike(*pair, generations - 1) for pair in pairs)


def _folds_into_packing(node: Node) -> bool:
    is_view = node.name in traits.DATA_MOVEMENT and not node.form.tied_operands
    return is_view or node.name == "stablehlo.convert" or node.form.expands


def _is_last_update(result: Tensor, reads: Sequence[Read]) -> bool:
    """Whether one plain loop reads the update, and no further update builds on it."""
    is_updated = any(user.form.tied_operands for user in result.users)
    return len(reads) == 1 and reads[0].group.kind is not Kind.UPDATE and not is_updated
