"""Merges kernels that feed each other or read the same tensors, where their order allows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from hloom.dialect.target import Target
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.dataflow import Dataflow, Tensor
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group
from hloom.transforms.fusion.kinds import Kind

# How far back a kernel looks for a sibling, and how many readers of a tensor it looks through.
_MAX_SIBLINGS = 3
_MAX_READERS = 64


class Merge(NamedTuple):
    """One way to merge kernels.

    Attributes:
        name: What two kernels become, as a refusal says it.
        kinds: Those of the kernels that it is tried on.
        combine: Gives one kernel that does the work of both, the earlier first, or a refusal. The
            kernel may keep roots that only it reads.
    """

    name: str
    kinds: Collection[Kind]
    combine: Callable[[Group, Group, Target], Group | Decision]


def merge(
    groups: Sequence[Group], flow: Dataflow, facts: BlockFacts, merges: Sequence[Merge]
) -> list[Group]:
    merger = _Merger(groups, flow, facts)
    for way in merges:
        merger.sweep(way)
    merger.note_refusals()
    return merger.kernels()


class _Merger:
    """A merged kernel runs where one of its parts did, so the block's order stays a valid one."""

    def __init__(self, groups: Sequence[Group], flow: Dataflow, facts: BlockFacts) -> None:
        self._facts = facts
        self._defined = flow.defined
        self._writers: dict[Tensor, Group] = {}
        self._readers: dict[Tensor, dict[Group, None]] = defaultdict(dict)
        self._live: dict[Group, None] = {}
        self._merged_into: dict[Group, Group] = {}
        self._refusals: list[tuple[Group, Group, Merge, Decision]] = []
        # The first position at which each tensor has to be in memory, for anything but a read.
        self._due = dict(flow.escapes)
        for node in flow.nodes:
            is_view = node.name == "stablehlo.reshape" and node.operands[0] in facts.stored
            for x in node.operands[: 1 if is_view else node.form.stored_operands]:
                self._due[x] = min(node.position, self._due.get(x, node.position))
        for group in groups:
            self._register(group)

    def kernels(self) -> list[Group]:
        return sorted(self._live, key=lambda group: group.position)

    def sweep(self, way: Merge) -> None:
        visited: dict[Tensor, list[Group]] = defaultdict(list)
        for group in self.kernels():
            if group.kind in way.kinds:
                while merged := next(self._merges(group, visited, way), None):
                    group = merged
                for x in group.inputs:
                    visited[x].append(group)

    def note_refusals(self) -> None:
        """Give each pair of kernels that stayed apart the last reason of each way to merge them."""
        reasons = {}
        for first, second, way, decision in self._refusals:
            reasons[self._final(first), self._final(second), way.name] = decision.reason
        for (first, second, name), reason in reasons.items():
            if first is not second:
                first.neighbours.append(f"not {name} with the kernel of {second.name}: {reason}")

    def _final(self, group: Group) -> Group:
        while group in self._merged_into:
            group = self._merged_into[group]
        return group

    def _register(self, group: Group) -> None:
        self._live[group] = None
        self._writers.update(dict.fromkeys(group.roots, group))
        for x in group.inputs:
            self._readers[x][group] = None

    def _merges(
        self, group: Group, visited: dict[Tensor, list[Group]], way: Merge
    ) -> Iterator[Group]:
        near = [self._writers[x] for x in group.inputs if x in self._writers]
        # A scalar, such as a learning rate, does not make neighbours of all that read it.
        shared = (x for x in group.inputs if x.type.size >= min(2, group.roots[0].type.size))
        near += [other for x in shared for other in visited[x][-_MAX_SIBLINGS:]]
        for other in sorted(dict.fromkeys(near), key=lambda other: -other.position):
            if other in self._live and other.position < group.position and other.kind in way.kinds:
                outcome = self._attempt(other, group, way)
                if isinstance(outcome, Group):
                    yield outcome
                else:
                    self._refusals.append((other, group, way, outcome))

    def _attempt(self, first: Group, second: Group, way: Merge) -> Group | Decision:
        merged = way.combine(first, second, self._facts.target)
        if isinstance(merged, Decision):
            return merged
        if self._can_sink(first, second):
            merged.position = second.position
        elif self._can_hoist(first, second):
            merged.position = first.position
        else:
            return Decision.refuse("something else has to run between them")
        for part in (first, second):
            del self._live[part]
            self._merged_into[part] = merged
            for x in part.inputs:
                del self._readers[x][part]
        merged.roots = [x for x in merged.roots if x in self._due or self._readers[x]]
        self._register(merged)
        return merged

    def _can_sink(self, first: Group, second: Group) -> bool:
        end, updated = second.position, self._facts.is_updated_by
        return all(
            self._due.get(root, end + 1) > end
            and len(self._readers[root]) <= _MAX_READERS
            and all(reader.position >= end for reader in self._readers[root])
            for root in first.roots
        ) and all(updated(x, first.position) == updated(x, end) for x in first.inputs)

    def _can_hoist(self, first: Group, second: Group) -> bool:
        captured = (x for node in second.all_nodes().values() for x in node.captures)
        for x in (*second.inputs, *captured):
            writer = self._writers.get(x)
            ready = self._defined.get(x, -1) if writer is None else writer.position
            if writer is not first and ready >= first.position:
                return False
        return True
