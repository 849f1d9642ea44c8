"""A block's ops and values as plain Python objects.

Fusion asks about each op dozens of times, and every question to the bindings builds a new wrapper.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from hloom.dialect import constants, dtypes, graph, traits
from hloom.dialect.bindings import Block, Operation, Type, Value, ir
from hloom.dialect.extents import Extents
from hloom.dialect.graph import Shape
from hloom.dialect.indexing.movement import MOVES
from hloom.transforms import cost
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

# Nothing but their own attributes and types decides what these are to fusion.
_PLAIN = traits.ELEMENTWISE | traits.DATA_MOVEMENT | {"stablehlo.constant"}


class TensorType:
    """
    Attributes:
        held: The shape that indices have, in which a complex number is an innermost pair.
        long: The sizes of the dimensions that are not 1.
    """

    def __init__(self, type_: Type) -> None:
        is_tensor = isinstance(type_, ir.RankedTensorType)
        self.mlir = type_
        self.dtype = dtypes.from_mlir(type_.element_type) if is_tensor else dtypes.BOOL
        self.shape: Shape = tuple(type_.shape) if is_tensor else ()
        self.held = (*self.shape, 2) if self.dtype.is_complex else self.shape
        self.long = tuple(size for size in self.shape if size != 1)
        self.size = math.prod(self.shape)
        self.bytes = self.size * self.dtype.bytes


class Form:
    """What equal ops have in common: all but which values they take."""

    def __init__(self, op: Operation, kind: Kind) -> None:
        self.kind = kind
        self.is_map = kinds.is_map(op)
        self.is_free = kinds.is_free(op)
        self.is_pointwise = traits.is_elementwise(op) and op.name not in MOVES
        self.instructions = cost.instructions(op)
        self.is_expensive = cost.is_expensive(op)
        self.varies = kind is not Kind.LOOP and Extents.of(op).touches(op)
        self.expands = kinds.EXPANDS in op.attributes
        self.tied_operands = kinds.tied_operands(op)
        self.stored_operands = kinds.stored_operands(op)


@dataclass(eq=False, slots=True)
class Tensor:
    """`users` has an entry for each use. There is no `producer` if the block has none."""

    value: Value
    type: TensorType
    producer: "Node | None" = None
    users: list["Node"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Node:
    """An op that a kernel can compute.

    Attributes:
        position: Its number in the block.
        captures: What its regions use.
        forms_fma: Whether it is a multiply that forms an FMA with its one user.
    """

    op: Operation
    name: str
    form: Form
    position: int
    operands: list[Tensor]
    captures: Sequence[Tensor]
    results: list[Tensor]
    forms_fma: bool = False


class Catalog:
    """One object for each type and for each form of op in a module, so that identity compares."""

    def __init__(self) -> None:
        self._types: dict[Type, TensorType] = {}
        self._forms: dict[Hashable, Form | None] = {}

    def tensor(self, value: Value) -> Tensor:
        type_ = value.type
        known = self._types.get(type_)
        if known is None:
            known = self._types[type_] = TensorType(type_)
        return Tensor(value, known)

    def form(self, op: Operation, name: str, tensors: Sequence[Tensor]) -> Form | None:
        """None if no kernel computes `op`. `tensors` are all that it uses and defines."""
        key: Hashable = (name, _attributes(op), *[x.type for x in tensors])
        if name not in _PLAIN:
            if (kind := kinds.of_root(op)) is None:
                return None
            key = (key, kind, _regions(op, {x: n for n, x in enumerate(graph.captures(op))}))
        if key not in self._forms:
            kind = kinds.of_root(op)
            self._forms[key] = None if kind is None else Form(op, kind)
        return self._forms[key]


def _attributes(op: Operation) -> Hashable:
    if op.name == "stablehlo.constant":
        return constants.identity(op)
    attributes = op.attributes
    return tuple(attributes.items()) if len(attributes) else ()


def _regions(op: Operation, numbers: dict[Value, int]) -> Hashable:
    """Equal for regions that compute alike. `numbers` names the values that they may use."""
    parts: list[Hashable] = []
    for block in graph.blocks(op):
        parts.append(tuple(block.arguments.types))
        numbers.update({x: len(numbers) + n for n, x in enumerate(block.arguments)})
        for inner in graph.operations(block):
            operands, types = tuple(numbers[x] for x in inner.operands), tuple(inner.results.types)
            parts.append(
                (inner.name, _attributes(inner), operands, types, _regions(inner, numbers))
            )
            numbers.update({x: len(numbers) + n for n, x in enumerate(inner.results)})
    return tuple(parts)


class Dataflow:
    """
    Attributes:
        ops: All the ops of the block, by position.
        nodes: Those that kernels can compute.
        defined: The position of the op that defines each tensor.
        escapes: The first position at which something other than a kernel reads a tensor.
    """

    def __init__(self, block: Block, catalog: Catalog) -> None:
        self.ops = graph.operations(block)
        self.nodes: list[Node] = []
        self.defined: dict[Tensor, int] = {}
        self.escapes: dict[Tensor, int] = {}
        tensors: dict[Value, Tensor] = {}

        def find(value: Value) -> Tensor:
            tensor = tensors.get(value)
            if tensor is None:
                tensor = tensors[value] = catalog.tensor(value)
            return tensor

        for position, op in enumerate(self.ops):
            name, operands, results = op.name, [*map(find, op.operands)], [*map(find, op.results)]
            captures = [] if name in _PLAIN else [*map(find, graph.captures(op))]
            form = catalog.form(op, name, [*operands, *captures, *results])
            for x in captures if form else (*operands, *captures):
                self.escapes.setdefault(x, position)
            for x in results:
                self.defined[x] = position
            if form:
                node = Node(op, name, form, position, operands, captures, results)
                self.nodes.append(node)
                for x in operands:
                    x.users.append(node)
                for x in results:
                    x.producer = node
