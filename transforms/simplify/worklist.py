"""The ops of a function that await a visit, kept in step with every change to the function."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify import equivalence


@dataclass(eq=False, slots=True)
class Node:
    """An op that has results.

    Attributes:
        block: A number that the ops of one block share.
        position: Never decreases along a block. New ops share that of the op they replace.
        generation: How many rewrites in a row led to this op.
        is_deferred: Whether it is new, inside a new op, and yet to be visited. A loop is often
            rebuilt several times in a row, and only its last body need be seen.
        key: Its entry among the available expressions, if it has one.
    """

    op: Operation
    name: str
    results: list[Value]
    block: int
    position: int
    generation: int
    is_pure: bool
    is_deferred: bool
    is_queued: bool = False
    is_erased: bool = False
    key: Hashable | None = None


class Worklist:
    """Hands out ops in program order, so an op's operands are simplified before it is."""

    def __init__(self, function: Operation) -> None:
        self._nodes: dict[Value, Node] = {}
        self._heap: list[tuple[bool, int, int, Node]] = []
        self._available: dict[Hashable, Node] = {}
        self._counter = itertools.count()
        for block in graph.blocks(function):
            self._track(graph.operations(block), next(self._counter), None)

    def nodes(self) -> list[Node]:
        return list(dict.fromkeys(self._nodes.values()))

    def producers(self, node: Node) -> tuple[str | None, ...]:
        """The name of the op behind each operand; None for a block argument."""
        nodes = map(self._nodes.get, node.op.operands)
        return tuple([found.name if found else None for found in nodes])

    def push(self, node: Node) -> None:
        if not node.is_queued:
            node.is_queued = True
            heapq.heappush(self._heap, (node.is_deferred, node.position, next(self._counter), node))

    def pop(self) -> Node | None:
        while self._heap:
            node = heapq.heappop(self._heap)[-1]
            node.is_queued = node.is_deferred = False
            if not node.is_erased:
                return node
        return None

    def insert(self, ops: Sequence[Operation], root: Node) -> None:
        """Move new ops to just before `root`, and queue them."""
        for op in ops:
            op.move_before(root.op)
        self._track(ops, root.block, root)

    def replace(self, node: Node, values: Sequence[Value]) -> None:
        """Send the users of `node` to `values`, queue them, and erase what is left dead."""
        for result, value in zip(node.results, values, strict=True):
            for user in self._users(result):
                self._withdraw(user)
                self.push(user)
            result.replace_all_uses_with(value)
        self._erase(node)

    def erase_if_dead(self, node: Node) -> bool:
        if _is_dead(node):
            self._erase(node)
        return node.is_erased

    def merge_all(self) -> None:
        for node in self.nodes():
            if not node.is_erased:
                self.merge_with_equal(node)

    def merge_with_equal(self, node: Node) -> bool:
        """Keep the earlier of `node` and an equal op of its block. True if there was one.

        Ops of different blocks never merge, so no region gains a captured value.
        """
        if not node.is_pure or node.key is not None:
            return False
        if (expression := equivalence.key(node.op)) is None:
            return False
        key = node.block, expression
        twin = self._available.setdefault(key, node)
        if twin is not node:
            if _precedes(twin, node):
                self.replace(node, twin.results)
                return True
            self.replace(twin, node.results)
            self._available[key] = node
            self.push(node)
        node.key = key
        return twin is not node

    def _track(self, ops: Iterable[Operation], block: int, origin: Node | None) -> bool:
        """Queue `ops`, each after those inside it. True if all are free of side effects."""
        all_pure = True
        for op in ops:
            is_pure = not traits.has_side_effect(op)
            for inner in graph.blocks(op) if len(op.regions) else ():
                is_pure &= self._track(graph.operations(inner), next(self._counter), origin)
            all_pure &= is_pure
            if results := list(op.results):
                position = origin.position if origin else next(self._counter)
                generation = origin.generation + 1 if origin else 0
                is_deferred = origin is not None and block != origin.block
                node = Node(op, op.name, results, block, position, generation, is_pure, is_deferred)
                for result in results:
                    self._nodes[result] = node
                self.push(node)
        return all_pure

    def _users(self, value: Value) -> list[Node]:
        results = (use.owner.results for use in value.uses)
        return [self._nodes[values[0]] for values in results if len(values)]

    def _withdraw(self, node: Node) -> None:
        if node.key is not None:
            del self._available[node.key]
            node.key = None

    def _erase(self, first: Node) -> None:
        dead = [first]
        while dead:
            op = dead.pop().op
            inside = graph.walk(op) if len(op.regions) else [op]
            operands = dict.fromkeys(value for inner in inside for value in inner.operands)
            # MLIR reuses the memory of an erased op, so none of its values may stay a key.
            for result in (result for inner in inside for result in inner.results):
                node = self._nodes.pop(result)
                node.is_erased = True
                self._withdraw(node)
            producers = dict.fromkeys(self._nodes[v] for v in operands if v in self._nodes)
            op.erase()
            for producer in producers:
                if _is_dead(producer):
                    dead.append(producer)
                else:
                    self._wake_sole_users(producer)

    def _wake_sole_users(self, producer: Node) -> None:
        """A rule may have declined only because `producer` had other users."""
        for result in producer.results:
            if graph.has_one_use(result):
                for user in self._users(result):
                    self.push(user)


def _is_dead(node: Node) -> bool:
    return node.is_pure and all(map(graph.is_unused, node.results))


def _precedes(first: Node, second: Node) -> bool:
    if first.position != second.position:
        return first.position < second.position
    # MLIR may renumber the whole block to answer, so it is asked only to break ties.
    return bool(first.op.is_before_in_block(second.op))
