"""The nodes of FX graphs, and runs of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import torch
from torch._higher_order_ops.effects import with_effects
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

# The one op that mutates: a functional graph ends with one for each argument that it changes.
COPY = torch.ops.aten.copy_.default
# It keeps an op in its place, by passing on an empty tensor.
WITH_EFFECTS = with_effects


@dataclass(frozen=True)
class Span:
    """Calls of one graph, the nodes that they are given, and the values that they give back."""

    inputs: Sequence[Node]
    calls: Sequence[Node]
    outputs: Sequence[Any]

    @classmethod
    def whole(cls, module: GraphModule) -> "Span":
        return cls(placeholders(module), calls(module), outputs(module))

    @classmethod
    def of(cls, calls: Sequence[Node]) -> "Span":
        inside = set(calls)
        used = dict.fromkeys(x for node in calls for x in node.all_input_nodes)
        inputs = [x for x in used if x not in inside and x.op != "get_attr"]
        return cls(inputs, calls, [x for x in calls if not inside.issuperset(x.users)])


def placeholders(module: GraphModule) -> list[Node]:
    return [node for node in module.graph.nodes if node.op == "placeholder"]


def calls(module: GraphModule) -> list[Node]:
    return [node for node in module.graph.nodes if node.op == "call_function"]


def outputs(module: GraphModule) -> Any:
    return module.graph.output_node().args[0]


def mutated(calls: Sequence[Node]) -> set[Node]:
    return {node.args[0] for node in calls if node.target is COPY}


def resolve(structure: Any, known: Mapping[Node, Any]) -> Any:
    """`structure` with a value in place of each node."""

    def value(node: Node) -> Any:
        if node.op == "get_attr":
            return attrgetter(node.target)(node.graph.owning_module)
        return known[node]

    return map_arg(structure, value)


def infer(node: Node, fake_mode: Any) -> Node:
    """Give a new or changed call its example, from those of its operands."""
    args, kwargs = map_arg((node.args, node.kwargs), lambda x: x.meta["val"])
    with fake_mode:
        node.meta["val"] = node.target(*args, **kwargs)
    return node


def name(op: Any) -> str:
    return f"higher_order.{op}" if isinstance(op, torch._ops.HigherOrderOperator) else str(op)


def place(node: Node) -> tuple[str, int]:
    """The file and the line that a node comes from."""
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    file, line = frames[-1] if frames else ("<graph>", 0)
    return file, int(line)


def subject(node: Node) -> str:
    """A node's place and its op, or the op that it only wraps."""
    wrapped = (x for x in node.args[:2] if isinstance(x, torch._ops.OperatorBase))
    return "{}:{}: {}".format(*place(node), name(next(wrapped, node.target)))
