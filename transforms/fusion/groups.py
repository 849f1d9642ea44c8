"""A kernel in the making, and the ways in which it reads tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hloom.transforms.fusion.dataflow import Node, Tensor
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.fusion.places import Place


class Read(NamedTuple):
    """One index at which a kernel reads a tensor.

    Attributes:
        count_: About how many elements are read, repeats included.
        depth: How deep the vectoriser has nested on its way from the root, a plain op taking 1.
        is_contracted: Whether the tensor is, or is moved into, an operand that a contraction
            reads more than once.
    """

    group: "Group"
    place: Place
    count_: float
    depth: int
    is_contracted: bool


class RowAxis(NamedTuple):
    """A way to cut the work of some stages into `parts`, each of which needs no other.

    Attributes:
        dimensions: Which of the long dimensions of its results each stage cuts.
    """

    parts: int
    dimensions: Mapping["Group", int]


@dataclass(eq=False)
class Group:
    """The ops of one kernel.

    Attributes:
        position: Where in the block the kernel runs, as the position of an op.
        anchor_place: Where the epilogue reads the anchor.
        inputs: How the kernel reads each tensor that it does not compute.
        refusals: Why the roots were not fused into their users.
        neighbours: Why it was not merged with later kernels.
        depth: That of the deepest read.
        stages: The parts of a row kernel, in order. It has no nodes of its own.
        axes: Those that number its rows. A block has at most `block` parts of each.
        gain: The traffic that it saves by working in such blocks.
    """

    kind: Kind
    position: int
    roots: list[Tensor]
    anchor: Node | None = None
    anchor_place: Place | None = None
    nodes: dict[int, Node] = field(default_factory=dict)
    inputs: dict[Tensor, list[Read]] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    neighbours: list[str] = field(default_factory=list)
    depth: int = 0
    stages: Sequence["Group"] = ()
    axes: Sequence[RowAxis] = ()
    block: Sequence[int] = ()
    gain: float = 0

    def all_nodes(self) -> dict[int, Node]:
        return {at: node for part in (self, *self.stages) for at, node in part.nodes.items()}

    @property
    def name(self) -> str:
        """The op by which a refusal calls it."""
        last = self.stages[-1] if self.stages else self
        return (last.anchor or last.nodes[max(last.nodes)]).name


def joined_inputs(first: Group, second: Group) -> dict[Tensor, list[Read]]:
    """The inputs of a kernel that does the work of `first` and then that of `second`."""
    tensors = (x for x in (*first.inputs, *second.inputs) if x not in first.roots)
    return {x: first.inputs.get(x, []) + second.inputs.get(x, []) for x in tensors}
