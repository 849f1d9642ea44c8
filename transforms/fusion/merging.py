"""Merges kernels that feed each other or read the same values, where their order allows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.groups import Group

# Returns one kernel that does the work of both, the earlier first, or None. It may keep roots that
# only the kernel itself reads.
Combine = Callable[[Group, Group], Group | None]

# How far back a kernel looks for a sibling, and how many readers of a value it looks through.
_MAX_SIBLINGS = 3
_MAX_READERS = 64


def merge(
    groups: Sequence[Group], ops: Sequence[Operation], facts: BlockFacts, combine: Combine
) -> list[Group]:
    return _Merger(groups, ops, facts, combine).run(groups)


class _Merger:
    """A merged kernel runs where one of its parts did, so the block's order stays a valid one."""

    def __init__(
        self, groups: Sequence[Group], ops: Sequence[Operation], facts: BlockFacts, combine: Combine
    ) -> None:
        self._facts = facts
        self._combine = combine
        self._writers: dict[Value, Group] = {}
        self._readers: dict[Value, dict[Group, None]] = defaultdict(dict)
        self._visited: dict[Value, list[Group]] = defaultdict(list)
        self._live: dict[Group, None] = {}
        self._defined = {result: at for at, op in enumerate(ops) for result in op.results}
        # The first position at which each value has to be in memory, for anything but a read.
        self._due: dict[Value, int] = {}
        for at, op in reversed(list(enumerate(ops))):
            is_view = op.name == "stablehlo.reshape" and op.operands[0] in facts.stored
            count = None if is_view or kinds.of_root(op) is None else kinds.stored_operands(op)
            self._due.update(dict.fromkeys([*list(op.operands)[:count], *graph.captures(op)], at))
        for group in groups:
            self._register(group)

    def run(self, groups: Sequence[Group]) -> list[Group]:
        for group in groups:
            while merged := next(filter(None, self._attempts(group)), None):
                group = merged
            for value in group.inputs:
                self._visited[value].append(group)
        return sorted(self._live, key=lambda group: group.position)

    def _register(self, group: Group) -> None:
        self._live[group] = None
        self._writers.update(dict.fromkeys(group.roots, group))
        for value in group.inputs:
            self._readers[value][group] = None

    def _attempts(self, group: Group) -> Iterator[Group | None]:
        near = [self._writers[value] for value in group.inputs if value in self._writers]
        near += [other for x in group.inputs for other in self._visited[x][-_MAX_SIBLINGS:]]
        for other in sorted(dict.fromkeys(near), key=lambda other: -other.position):
            if other in self._live and other.position < group.position:
                yield self._attempt(other, group)

    def _attempt(self, first: Group, second: Group) -> Group | None:
        merged = self._combine(first, second)
        if merged is None:
            return None
        if self._can_sink(first, second):
            merged.position = second.position
        elif self._can_hoist(first, second):
            merged.position = first.position
        else:
            return None
        for part in (first, second):
            del self._live[part]
            for value in part.inputs:
                del self._readers[value][part]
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
        captured = (x for op in second.all_ops().values() for x in graph.captures(op))
        for value in (*second.inputs, *captured):
            writer = self._writers.get(value)
            ready = self._defined.get(value, -1) if writer is None else writer.position
            if writer is not first and ready >= first.position:
                return False
        return True
