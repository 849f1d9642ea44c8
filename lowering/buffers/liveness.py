"""When each value of a program is alive, and which copies its control flow implies.

Time counts through the ops in order, nested ones included. An op reads at an even time and writes
at the next. An operand that must outlast the writes is therefore read at that odd time as well.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from hloom.dialect import extents, graph, imports
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.transforms.fusion import kinds

Range: TypeAlias = tuple[int, int]
# Their results are the memory of their operands.
VIEWS = ("stablehlo.reshape", extents.REGROUP)


class Copy(NamedTuple):
    """`destination` must come to hold `source`. Sharing memory makes that free."""

    source: Value
    destination: Value
    loop_depth: int


@dataclass(eq=False)
class _Construct:
    """A loop or a switch."""

    is_loop: bool
    start: int
    scope: "_Scope"
    end: int = 0


@dataclass(eq=False)
class _Scope:
    owner: _Construct | None
    start: int
    loop_depth: int


@dataclass
class Liveness:
    """
    Attributes:
        aliases: Values that are by nature the memory of another: reshapes, a loop's block
            arguments, and carries that never change.
        copies: The copies that must happen unless both sides share memory.
        reuses: Pairs that may share memory, with no copy if they do not.
        bodies: The times of each loop that has carries, under its first result.
    """

    aliases: dict[Value, Value] = field(default_factory=dict)
    ranges: dict[Value, list[Range]] = field(default_factory=lambda: defaultdict(list))
    copies: list[Copy] = field(default_factory=list)
    reuses: list[Copy] = field(default_factory=list)
    bodies: dict[Value, Range] = field(default_factory=dict)
    end: int = 0

    def base(self, value: Value) -> Value:
        return self.aliases.get(value, value)


def analyse(function: Operation, kernels: dict[str, Operation]) -> Liveness:
    return _Analysis(kernels).run(graph.body(function))


def in_place_operands(op: Operation) -> dict[int, int]:
    """The result in whose memory a custom call wants each of some operands."""
    pairs = graph.integers(op, imports.IN_PLACE)
    return dict(zip(pairs[::2], pairs[1::2], strict=True))


class _Analysis:
    def __init__(self, kernels: dict[str, Operation]) -> None:
        self._kernels = kernels
        self._result = Liveness()
        self._time = 0
        self._definitions: list[tuple[Value, Value, _Scope, int]] = []
        self._uses: dict[Value, list[tuple[_Scope, int]]] = defaultdict(list)
        # Unlike `aliases`, this keeps a loop's block arguments apart: each has a life of its own.
        self._views: dict[Value, Value] = {}

    def run(self, block: Block) -> Liveness:
        scope = _Scope(None, 0, 0)
        for argument in block.arguments:
            self._define(argument, scope, 0)
        self._block(block, scope)
        self._result.end = self._tick()
        for value in graph.yielded(block):
            self._use(value, scope, self._result.end)
        for value, base, home, start in self._definitions:
            self._result.ranges[base] += _ranges(home, start, self._uses[value])
        return self._result

    def _tick(self) -> int:
        self._time += 2
        return self._time

    def _define(self, value: Value, scope: _Scope, time: int, base: Value | None = None) -> None:
        if base is not None:
            self._result.aliases[value] = base
        self._definitions.append((value, self._result.base(value), scope, time))

    def _view(self, value: Value, of: Value) -> None:
        self._views[value] = self._views.get(of, of)
        self._result.aliases[value] = self._result.base(of)

    def _use(self, value: Value, scope: _Scope, time: int) -> None:
        self._uses[self._views.get(value, value)].append((scope, time))

    def _copy(self, source: Value, destination: Value, scope: _Scope, time: int) -> None:
        self._use(source, scope, time)
        self._result.ranges[destination].append((time + 1, time + 1))
        self._result.copies.append(Copy(source, destination, scope.loop_depth))

    def _block(self, block: Block, scope: _Scope) -> None:
        for op in graph.operations(block)[:-1]:
            time = self._tick()
            if op.name == "func.call":
                self._call(op, scope, time)
            elif op.name in VIEWS:
                self._view(op.result, op.operands[0])
            elif op.name == "scf.while":
                self._loop(op, _Construct(True, time, scope))
            elif op.name == "scf.index_switch":
                self._switch(op, _Construct(False, time, scope))
            else:
                in_place = in_place_operands(op)
                for index, operand in enumerate(op.operands):
                    if index in in_place:
                        self._copy(operand, op.results[in_place[index]], scope, time)
                    else:
                        self._use(operand, scope, time + 1)
                for result in op.results:
                    if isinstance(result.type, ir.RankedTensorType):
                        self._define(result, scope, time + 1)

    def _call(self, op: Operation, scope: _Scope, time: int) -> None:
        kernel = self._kernels[op.attributes["callee"].value]
        pairs = graph.integers(kernel, kinds.OVERWRITES)
        tied = kinds.tied_arguments(kernel)
        for index, operand in enumerate(op.operands):
            if index < tied:
                self._copy(operand, op.results[index], scope, time)
            else:
                self._use(operand, scope, time + (index not in pairs[::2]))
        for argument, number in zip(pairs[::2], pairs[1::2], strict=True):
            self._result.reuses.append(Copy(op.operands[argument], op.results[number], 0))
        for result in op.results:
            self._define(result, scope, time + 1)

    def _loop(self, op: Operation, loop: _Construct) -> None:
        condition, body = graph.blocks(op)
        depth = loop.scope.loop_depth + 1
        yielded = graph.yielded(body)
        carried = {i: x for i, x in enumerate(yielded) if x != body.arguments[i]}
        for index, (init, result) in enumerate(zip(op.operands, op.results, strict=True)):
            if index in carried:
                self._copy(init, result, loop.scope, loop.start)
            else:
                for value in (condition.arguments[index], body.arguments[index], result):
                    self._view(value, init)
        for block in (condition, body):
            scope = _Scope(loop, self._time + 1, depth)
            for index in carried:
                self._define(block.arguments[index], scope, scope.start, op.results[index])
            self._block(block, scope)
            time = self._tick()
            for index in carried:
                if block == condition:
                    self._use(block.arguments[index], scope, time)
                else:
                    self._copy(yielded[index], op.results[index], scope, time)
        loop.end = self._tick()
        for index in carried:
            self._define(op.results[index], loop.scope, loop.end)
        if carried:
            self._result.bodies[op.results[0]] = (scope.start, time + 1)

    def _switch(self, op: Operation, switch: _Construct) -> None:
        for block in graph.blocks(op):
            scope = _Scope(switch, self._tick(), switch.scope.loop_depth)
            self._block(block, scope)
            time = self._tick()
            for value, result in zip(graph.yielded(block), op.results, strict=True):
                self._copy(value, result, scope, time)
        switch.end = self._tick()
        for result in op.results:
            self._define(result, switch.scope, switch.end)


def _ranges(scope: _Scope, start: int, uses: Sequence[tuple[_Scope, int]]) -> list[Range]:
    """The life of a value from `start` in `scope`. It lasts out each loop that uses it."""
    end, last = start, None
    branches: dict[_Scope, list[tuple[_Scope, int]]] = defaultdict(list)
    for use in uses:
        inner, time = use
        owner = None
        while inner is not scope:
            assert inner.owner is not None
            child, owner = inner, inner.owner
            inner, time = owner.scope, owner.end
        if owner is not None:
            branches[child].append(use)
        if time > end:
            end, last = time, owner
    if last is None or last.is_loop:
        return [(start, end)]
    ranges = [(start, last.start)]
    for branch, inside in branches.items():
        if branch.owner is last:
            ranges += _ranges(branch, branch.start, inside)
    return ranges
