"""Grows kernels from consumers to producers, in one sweep over a block."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.transforms.fusion import alignment, groups, kinds, merging
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.groups import Group, Read
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.policy import Decision, Policy


def plan(block: Block, decide: Policy, combiners: Sequence[merging.Combine]) -> list[Group]:
    """The kernels of `block`, in order. An op that is cheap to repeat may be in several."""
    ops = graph.operations(block)
    facts = BlockFacts(ops)
    planned = _Planner(ops, facts, decide).run()
    for combine in combiners:
        planned = merging.merge(planned, ops, facts, combine)
    return planned


class _Planner:
    def __init__(self, ops: Sequence[Operation], facts: BlockFacts, decide: Policy) -> None:
        self._ops = ops
        self._decide = decide
        self._facts = facts
        self._reads: dict[Value, dict[tuple[Group, int], Read]] = defaultdict(dict)
        self._paths = itertools.count(1)
        self._groups: list[Group] = []

    def run(self) -> list[Group]:
        for position in reversed(range(len(self._ops))):
            self._place(position, self._ops[position])
        for value, reads in self._reads.items():
            for read in reads.values():
                read.group.inputs.setdefault(value, []).append(read)
        return self._groups[::-1]

    def _place(self, position: int, op: Operation) -> None:
        kind = kinds.of_root(op)
        if kind is None:
            return
        reads = [read for result in op.results for read in self._reads.get(result, {}).values()]
        is_stored = any(result in self._facts.stored for result in op.results)
        if not reads:
            decision = Decision.refuse("")
        elif kinds.is_free(op):
            decision = Decision.allow()
        elif is_stored:
            decision = Decision.refuse(f"{op.name} is stored anyway")
        else:
            decision = self._decide(op, reads, self._facts)
        if decision:
            self._fuse(position, op, reads, kind)
        if is_stored or (reads and not decision):
            self._store(position, op, kind, decision)

    def _fuse(self, position: int, op: Operation, reads: Sequence[Read], kind: Kind) -> None:
        is_anchor = not kinds.is_map(op)
        if is_anchor:
            group, aligned = reads[0].group, min(read.aligned for read in reads)
            group.kind, group.anchor, group.row_dims = kind, op, aligned
            reads = [reads[0]._replace(aligned=aligned)]
        for result in op.results:
            self._reads.pop(result, None)
        for read in reads:
            self._compute(position, op, read, is_anchor)
        _mark_contraction(op, is_fused=True)

    def _store(self, position: int, op: Operation, kind: Kind, decision: Decision) -> None:
        if op.name == "stablehlo.reshape":
            # A stored reshape is its operand's memory under another type, and needs no kernel.
            self._facts.stored.add(op.operands[0])
            return
        group = Group(kind, position, list(op.results), None if kind is Kind.LOOP else op)
        group.row_dims = len(alignment.long_dims(op.results[0]))
        group.refusals += [decision.reason] if decision.reason else []
        self._groups.append(group)
        self._compute(position, op, groups.root_read(group, op), kind is not Kind.LOOP)
        _mark_contraction(op, is_fused=False)

    def _compute(self, position: int, op: Operation, read: Read, is_anchor: bool) -> None:
        read.group.ops[position] = op
        read.group.depth = max(read.group.depth, read.depth + 1)
        stored = kinds.stored_operands(op) if is_anchor else 0
        for index, operand in enumerate(op.operands):
            if index < stored:
                self._facts.stored.add(operand)
                continue
            inner = groups.operand_read(read, op, index, is_anchor, next(self._paths))
            known = self._reads[operand].setdefault((inner.group, inner.path), inner)
            if known.depth < inner.depth:
                self._reads[operand][inner.group, inner.path] = inner


def _mark_contraction(op: Operation, is_fused: bool) -> None:
    """Let a multiply form an FMA if its one user is a sum, and every copy of that sum has it."""
    if op.name != "stablehlo.multiply":
        return
    dtype = graph.dtype(op.result)
    users = [user.name for user in graph.users(op.result)]
    is_summed = users in (["stablehlo.add"], ["stablehlo.subtract"])
    if is_fused and is_summed and dtype.is_float and not dtype.is_narrow_float:
        op.attributes[kinds.CONTRACT] = ir.UnitAttr.get()
    elif kinds.CONTRACT in op.attributes:
        del op.attributes[kinds.CONTRACT]
