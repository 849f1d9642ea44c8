"""The kernel graph of a partitioned module."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hloom.compiler.entry import MAIN
from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Block, Module, Operation, Value, ir
from hloom.explain import work
from hloom.explain.origins import Line, Origins
from hloom.transforms import cost, lapack
from hloom.transforms.fusion import kinds

COPY = "copy"
CONTROL = "control"
_MARK = "<node>"
# Nearly every kernel has these, so they say nothing about it.
_PLUMBING = ("broadcast_in_dim", "constant", "reshape")


@dataclass
class Node:
    """One call of a fusion, a control-flow op, or the copies that are made for one of those.

    Attributes:
        id: Its place among the nodes, which are in program order, with the copies last.
        kind: The kind of the fusion, or `CONTROL`, or `COPY`.
        ops: The names of its ops, the costliest first.
        functions: The fusion, which equal kernels share, and then its stages.
        parent: The control-flow op that it is in.
        refusals: Why its results are stored. `splits` says the same of those of inner stages.
        schedule: The text of its attribute.
        phases: How many tasks each phase of the kernel hands to the threads.
        bytes: For one launch, as `flops` is.
        seconds: For all the launches of one call.
    """

    id: int
    kind: str
    ops: list[str]
    lines: list[Line] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    producers: list[int] = field(default_factory=list)
    parent: int | None = None
    functions: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)
    strategy: str = ""
    schedule: str = ""
    phases: list[int] = field(default_factory=list)
    bytes: float = 0
    flops: int = 0
    launches: int = 0
    seconds: float = 0


def marked_node(op: Operation) -> int | None:
    """The node that `op` was lowered from."""
    return int(op.location.start_line) if str(op.location).startswith(f'loc("{_MARK}":') else None


class KernelGraph:
    """Reads the nodes, and marks their ops with locations that the lowering hands on."""

    def __init__(self, module: Module, origins: Origins) -> None:
        self.nodes: list[Node] = []
        self._origins = origins
        self._functions = {graph.symbol(f): f for f in graph.functions(module)}
        self._facts: dict[str, dict[str, Any]] = {}
        self._producers: dict[Value, set[int]] = {}
        self._block(graph.body(self._functions[MAIN]), None)

    def _sources(self, values: Iterable[Value]) -> set[int]:
        return set().union(*(self._producers.get(value, ()) for value in values))

    def _block(self, block: Block, parent: int | None) -> None:
        for op in graph.operations(block)[:-1]:
            if op.name == "func.call":
                facts = self._describe(op.attributes["callee"].value)
                node = self._add(op, parent, **facts)
                node.refusals = list(dict.fromkeys([*_refusals(op), *node.refusals]))
            elif op.name in traits.CONTROL_FLOW:
                self._control_flow(op, self._add(op, parent, kind=CONTROL, ops=[_name(op)]))
            else:
                self._producers.update(dict.fromkeys(op.results, self._sources(op.operands)))

    def _add(self, op: Operation, parent: int | None, **facts: Any) -> Node:
        node = Node(len(self.nodes), parent=parent, **facts)
        node.lines, node.names = self._origins.of(op.location)
        node.operands, node.results = (list(map(_type, xs)) for xs in (op.operands, op.results))
        sources = self._sources(op.operands)
        if parent is not None and max(sources, default=-1) < parent:
            sources.add(parent)
        node.producers = sorted(sources)
        self.nodes.append(node)
        self._producers.update({result: {node.id} for result in op.results})
        op.location = ir.Location.file(_MARK, node.id, 0)
        return node

    def _control_flow(self, op: Operation, node: Node) -> None:
        blocks = graph.blocks(op)
        for block in blocks:
            self._producers.update({argument: {node.id} for argument in block.arguments})
            self._block(block, node.id)
        yields = [graph.yielded(b) for b in (blocks[1:] if _name(op) == "while" else blocks)]
        for result, *values in zip(op.results, *yields, strict=True):
            self._producers[result] = self._sources(values) or {node.id}

    def _describe(self, name: str) -> dict[str, Any]:
        """What all calls of a fusion have in common."""
        if name not in self._facts:
            function = self._functions[name]
            calls = [op for op in _ops(function) if op.name == "func.call"]
            names = [name, *dict.fromkeys(call.attributes["callee"].value for call in calls)]
            ops = [op for n in names for op in _ops(self._functions[n]) if op.name != "func.call"]
            kept = list(dict.fromkeys(map(_name, sorted(ops, key=_weight, reverse=True))))
            returned = set(graph.yielded(graph.body(function)))
            reasons: dict[bool, list[str]] = {True: [], False: []}
            for call in calls:
                reasons[returned.isdisjoint(call.results)] += _refusals(call)
            needs = work.of_fusion(function, self._functions)
            self._facts[name] = {
                "kind": kinds.of_fusion(function).value,
                "ops": [x for x in kept if x not in _PLUMBING] or kept,
                "functions": names,
                "refusals": reasons[False],
                "splits": list(dict.fromkeys(reasons[True])),
                "bytes": needs.moved_bytes(function),
                "flops": needs.flops,
            }
        return self._facts[name]


def _ops(function: Operation) -> list[Operation]:
    return graph.operations(graph.body(function))[:-1]


def _refusals(call: Operation) -> list[str]:
    return [reason.value for reason in graph.attributes(call).get(kinds.REFUSALS, ())]


def _name(op: Operation) -> str:
    if lapack.is_call(op):
        return str(op.attributes[lapack.ROUTINE].value)
    return (views.callee_name(op) or op.name).partition(".")[2]


def _type(value: Value) -> str:
    return str(value.type).removeprefix("tensor<").removesuffix(">")


def _weight(op: Operation) -> tuple[bool, bool, int]:
    is_contraction = kinds.of_root(op) is kinds.Kind.CONTRACTION
    return is_contraction, not kinds.is_map(op), cost.instructions(op)
