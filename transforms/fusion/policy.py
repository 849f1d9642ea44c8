"""Whether an op is computed inside the kernels that read it, or stored by a kernel of its own."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Operation
from hloom.transforms import cost
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.groups import Read
from hloom.transforms.fusion.kinds import Kind

# These bound the code of one kernel, and so the time and the stack that compiling it takes.
MAX_DEPTH = 96
MAX_OPS = 400
MAX_INDEX_MAPS = 12


@dataclass(frozen=True)
class Decision:
    """Consent, or a refusal with its reason."""

    reason: str | None = None

    @classmethod
    def allow(cls) -> "Decision":
        return cls()

    @classmethod
    def refuse(cls, reason: str) -> "Decision":
        return cls(reason)

    def __bool__(self) -> bool:
        return self.reason is None


Policy = Callable[[Operation, Sequence[Read], BlockFacts], Decision]


def never_fuse(op: Operation, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    return Decision.refuse("")


def should_fuse(op: Operation, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    """Decide for all readers at once, so that a value is rounded alike wherever it is used."""
    if any(read.depth >= MAX_DEPTH or len(read.group.ops) >= MAX_OPS for read in reads):
        return Decision.refuse(f"the kernel that reads {op.name} is full")
    if not kinds.is_map(op):
        return _should_anchor(op, reads)
    index_maps = max(Counter(read.group for read in reads).values())
    if index_maps > MAX_INDEX_MAPS:
        return Decision.refuse(f"one kernel would compute {op.name} at {index_maps} indices")
    if any(read.is_contracted for read in reads) and not _folds_into_packing(op, facts):
        return Decision.refuse(f"a contraction reads each element of {op.name} many times")
    if facts.is_overwritten_before(op, max(read.group.position for read in reads)):
        return Decision.refuse(f"the operand of {op.name} is updated in place before its use")
    if any(facts.feeds_own_update(op, read.group.position) for read in reads):
        return Decision.refuse(f"{op.name} is computed from the tensor that it is written into")
    if op.name == "stablehlo.dynamic_update_slice" and not _is_last_update(op, reads):
        return Decision.refuse(f"{op.name} is cheaper in place")
    return _should_recompute(op, reads, facts)


def _should_anchor(op: Operation, reads: Sequence[Read]) -> Decision:
    """Whether the loop that reads `op` becomes its epilogue."""
    group = reads[0].group
    if kinds.of_root(op) not in kinds.WITH_EPILOGUE:
        return Decision.refuse(f"{op.name} writes its results out of order")
    if any(read.group is not group for read in reads):
        return Decision.refuse(f"several kernels read {op.name}")
    if group.anchor is not None:
        return Decision.refuse(f"the kernel that reads {op.name} already has a {group.anchor.name}")
    if not all(read.is_identity for read in reads):
        return Decision.refuse(f"{op.name} is not read element for element")
    return Decision.allow()


def _should_recompute(op: Operation, reads: Sequence[Read], facts: BlockFacts) -> Decision:
    runs = sum(read.count_ for read in reads) / max(1, graph.size(op.result))
    # Counts are products of ratios, so one run for each element may come out a little above 1.
    if runs <= 1.001:
        return Decision.allow()
    if cost.is_expensive(op):
        return Decision.refuse(f"{op.name} is expensive and would run {runs:.3g} times per element")
    if op.name in traits.DATA_MOVEMENT or facts.is_cheap_to_repeat(op.result):
        return Decision.allow()
    return Decision.refuse(
        f"{op.name} and its producers cost more than a load, "
        f"and would run {runs:.3g} times per element"
    )


def _folds_into_packing(op: Operation, facts: BlockFacts) -> bool:
    is_view = op.name in traits.DATA_MOVEMENT and op.name != "stablehlo.dynamic_update_slice"
    return bool(is_view or op.name == "stablehlo.convert" or facts.is_expansion(op.result))


def _is_last_update(op: Operation, reads: Sequence[Read]) -> bool:
    """Whether one plain loop reads the update, and no further update builds on it."""
    is_updated = any(kinds.tied_operands(user) for user in graph.users(op.result))
    return len(reads) == 1 and reads[0].group.kind is not Kind.UPDATE and not is_updated
