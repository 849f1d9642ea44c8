"""Grows kernels from consumers to producers, in one sweep over a block."""

from collections import defaultdict
from collections.abc import Sequence

from hloom.dialect.indexing.reductions import REDUCTIONS
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.dataflow import Node, Tensor
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group, Read
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.places import Place, Places
from hloom.transforms.fusion.policy import Policy

# The vectoriser nests this much deeper for a choice between two reads than for a plain op.
_BRANCH_DEPTH = 3
_SUMS = ("stablehlo.add", "stablehlo.subtract")


def plan(nodes: Sequence[Node], facts: BlockFacts, places: Places, decide: Policy) -> list[Group]:
    """The kernels of a block, in order. An op that is cheap to repeat may be in several."""
    return _Planner(facts, places, decide).run(nodes)


class _Planner:
    def __init__(self, facts: BlockFacts, places: Places, decide: Policy) -> None:
        self._facts = facts
        self._places = places
        self._decide = decide
        self._reads: dict[Tensor, dict[tuple[Group, Place], Read]] = defaultdict(dict)
        # Why the operand of a reshape is stored in its place.
        self._passed_on: dict[Tensor, Decision] = {}
        self._groups: list[Group] = []

    def run(self, nodes: Sequence[Node]) -> list[Group]:
        for node in reversed(nodes):
            self._place(node)
        for x, reads in self._reads.items():
            for read in reads.values():
                read.group.inputs.setdefault(x, []).append(read)
        return self._groups[::-1]

    def _place(self, node: Node) -> None:
        reads = [read for x in node.results for read in self._reads[x].values()]
        is_stored = not self._facts.stored.isdisjoint(node.results)
        if not reads:
            decision = self._passed_on.get(node.results[0], Decision.refuse(""))
        elif node.form.is_free:
            decision = Decision.allow()
        elif is_stored:
            decision = Decision.refuse(f"{node.name} is stored anyway")
        else:
            decision = self._decide(node, reads, self._facts)
        if decision:
            self._fuse(node, reads)
        if is_stored or (reads and not decision):
            self._store(node, decision)

    def _fuse(self, node: Node, reads: Sequence[Read]) -> None:
        for x in node.results:
            del self._reads[x]
        if node.form.is_map:
            for read in reads:
                self._compute(node, read, is_anchor=False)
            node.forms_fma = _forms_fma(node)
        else:
            reads[0].group.kind = node.form.kind
            self._compute(node, max(reads, key=lambda read: read.depth), is_anchor=True)

    def _store(self, node: Node, decision: Decision) -> None:
        if node.name == "stablehlo.reshape":
            # A stored reshape is its operand's memory under another type, and needs no kernel.
            self._facts.stored.add(node.operands[0])
            self._passed_on[node.operands[0]] = decision
            return
        group, type_ = Group(node.form.kind, node.position, node.results), node.results[0].type
        group.refusals += [decision.reason] if decision.reason else []
        self._groups.append(group)
        read = Read(group, self._places.root(type_), type_.size, 0, False)
        self._compute(node, read, is_anchor=group.kind is not Kind.LOOP)

    def _compute(self, node: Node, read: Read, is_anchor: bool) -> None:
        group = read.group
        group.nodes[node.position] = node
        group.depth = max(group.depth, read.depth + 1)
        stored, follow = 0, self._places.steps
        if is_anchor:
            group.anchor, group.anchor_place = node, read.place
            stored = node.form.stored_operands
            self._facts.stored.update(node.operands[:stored])
            # A scan, a sort or an update does not go through its result element by element.
            if node.name not in REDUCTIONS or group.kind is Kind.SCAN:
                follow = self._places.anywhere
        for number, place, each, branches in follow(node, read.place):
            if number < stored:
                continue
            x, count, is_contracted = node.operands[number], read.count_ * each, read.is_contracted
            if is_anchor and group.kind is Kind.CONTRACTION and count > x.type.size:
                # The operand is packed, for which each element is computed once.
                count, is_contracted = x.type.size, True
            # Each block of queries goes through the keys, the values and the masks again.
            is_contracted |= is_anchor and group.kind is Kind.ATTENTION and number > 0
            depth = read.depth + 1 + _BRANCH_DEPTH * branches
            if known := self._reads[x].get((group, place)):
                count, depth = max(count, known.count_), max(depth, known.depth)
                is_contracted |= known.is_contracted
            self._reads[x][group, place] = Read(group, place, count, depth, is_contracted)


def _forms_fma(node: Node) -> bool:
    """A fused multiply does if its one user is a sum, since every copy of that sum then has it."""
    if node.name != "stablehlo.multiply":
        return False
    dtype, users = node.results[0].type.dtype, node.results[0].users
    is_summed = len(users) == 1 and users[0].name in _SUMS
    return is_summed and dtype.is_float and not dtype.is_narrow_float
