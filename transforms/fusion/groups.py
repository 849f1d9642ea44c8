"""A kernel in the making, and the ways in which it reads values."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import cost, scans
from hloom.transforms.fusion import alignment
from hloom.transforms.fusion.kinds import Kind

# Complex numbers are stored as pairs, so these move data although they are elementwise.
_INTERLEAVING = ("stablehlo.complex", "stablehlo.imag", "stablehlo.real")
# The vectoriser nests this much deeper for a choice between two reads than for a plain op.
_BRANCH_DEPTH = 3
# Reshaping a permuted index multiplies the size of its expression, so a kernel takes only a few.
_REGROUPING_DEPTH = 24


@dataclass(eq=False)
class Group:
    """The ops of one kernel.

    Attributes:
        position: Where in the block the kernel runs, as the number of an op.
        ops: Each op under its number in the block.
        inputs: How the kernel reads each value that it does not compute.
        refusals: Why the roots were not fused into their users.
        depth: That of the deepest read.
        row_dims: Along how many leading dimensions the work can be cut into blocks of rows.
        stages: The parts of a row kernel, in order. It has no ops of its own.
    """

    kind: Kind
    position: int
    roots: list[Value]
    anchor: Operation | None = None
    ops: dict[int, Operation] = field(default_factory=dict)
    inputs: dict[Value, list["Read"]] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    depth: int = 0
    row_dims: int = 0
    stages: list["Group"] = field(default_factory=list)

    def all_ops(self) -> dict[int, Operation]:
        return {at: op for part in (self, *self.stages) for at, op in part.ops.items()}


class Read(NamedTuple):
    """One index map through which a kernel reads a value.

    Attributes:
        path: Equal for reads of one kernel that go through the same data movement.
        count: About how many elements are read, repeats included.
        is_identity: Whether root element n reads element n, in row-major order, and no other.
        depth: How many ops lie between the root and the value, weighted as in `_depth`.
        is_contracted: Whether the value is, or is moved into, an operand that a contraction
            reads more than once.
        aligned: In how many leading dimensions the index is that of the root.
    """

    group: Group
    path: int
    count_: float
    is_identity: bool
    depth: int
    is_contracted: bool
    aligned: int


def joined_inputs(first: Group, second: Group) -> dict[Value, list[Read]]:
    """The inputs of a kernel that does the work of `first` and then that of `second`."""
    values = (x for x in (*first.inputs, *second.inputs) if x not in first.roots)
    return {x: first.inputs.get(x, []) + second.inputs.get(x, []) for x in values}


def root_read(group: Group, op: Operation) -> Read:
    return Read(group, 0, graph.size(op.results[0]), True, 0, False, group.row_dims)


def operand_read(read: Read, op: Operation, index: int, is_anchor: bool, path: int) -> Read:
    """How the kernel reads operand `index` of `op`, given that it computes `op` for `read`.

    `path` is a fresh name, for when the operand is read at another index than the result.
    """
    operand = op.operands[index]
    is_pointwise = (
        traits.is_elementwise(op)
        and op.name not in _INTERLEAVING
        and graph.rank(operand) == graph.rank(op.result)
    )
    return Read(
        read.group,
        read.path if is_pointwise else path,
        read.count_ * _reads_per_element(op, index, is_anchor),
        read.is_identity and (is_pointwise or op.name == "stablehlo.reshape"),
        read.depth + _depth(op, read),
        read.is_contracted or (is_anchor and _is_reused(op, index)),
        read.aligned if is_pointwise else min(read.aligned, alignment.kept_dims(op, index)),
    )


def _is_reused(op: Operation, index: int) -> bool:
    if op.name == "stablehlo.dot_general":
        products = graph.size(op.result) * cost.contraction_depth(op)
        return products > graph.size(op.operands[index])
    return bool(op.name == "stablehlo.convolution")


def _depth(op: Operation, read: Read) -> int:
    """How much of a kernel's depth `op` takes, an elementwise op taking 1."""
    if op.name == "stablehlo.concatenate":
        return 1 + _BRANCH_DEPTH * (len(op.operands) - 1).bit_length()
    if op.name in ("stablehlo.pad", "stablehlo.dynamic_update_slice"):
        return 1 + _BRANCH_DEPTH
    if op.name == "stablehlo.reshape" and not read.is_identity:
        is_plain = alignment.long_dims(op.operands[0]) == alignment.long_dims(op.result)
        return 1 if is_plain else _REGROUPING_DEPTH
    return 1


def _reads_per_element(op: Operation, index: int, is_anchor: bool) -> float:
    """How many elements of an operand `op` reads for each element of its result."""
    name, results = op.name, max(1, graph.size(op.results[0]))
    if name == "stablehlo.reduce_window" and index < len(op.results) and not scans.is_scan(op):
        return math.prod(views.Window.of(op).dimensions)
    if name == "stablehlo.gather" and index == 1:
        return len(views.GatherDims.of(op).start_index_map)
    if name == "stablehlo.scatter" and index == len(op.results):
        components = len(views.ScatterDims.of(op).scatter_dims_to_operand_dims)
        return components * graph.size(op.operands[index + 1]) / results
    if name == "stablehlo.dynamic_update_slice":
        return graph.size(op.operands[min(index, 1)]) / results
    if name == "stablehlo.pad" and index == 0:
        return min(1, graph.size(op.operands[0]) / results)
    if is_anchor or name in ("stablehlo.concatenate", "stablehlo.complex"):
        return graph.size(op.operands[index]) / results
    return 1
