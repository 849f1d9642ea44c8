"""Builders for `linalg.generic` and its body, and the table of lowering rules."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.elements import Load, held_shape
from hloom.dialect.indexing.index import Atom, Index
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering import formulas, ops

# On an `arith.index_cast`: its operand is known to lie between zero and this.
LIMIT = "hloom.limit"

AffineExpr: TypeAlias = Any
# A tensor, and the element of it that each point of the iteration space reads.
Operand: TypeAlias = tuple[Value, Sequence[AffineExpr]]


class Tensors(dict[Value, Value]):
    """The linalg tensor that stands for each StableHLO value of a fusion."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target


Rule: TypeAlias = Callable[[Operation, Tensors], list[Value]]
RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    """Register how these ops, composites or custom calls lower. Elementwise ops have formulas."""

    def register(lower: Rule) -> Rule:
        RULES.update({name if "." in name else f"stablehlo.{name}": lower for name in names})
        return lower

    return register


def held_type(value: Value) -> Type:
    """The type in which kernels hold `value`."""
    element = formulas.scalar_type(graph.dtype(value).part)
    return ir.RankedTensorType.get(list(held_shape(value)), element)


def cast(value: Value, type_: Type) -> Value:
    """The same bytes under another type."""
    if value.type == type_:
        return value
    return ir.Operation.create("builtin.unrealized_conversion_cast", [type_], [value]).result


def dims(count: int) -> list[AffineExpr]:
    return [ir.AffineDimExpr.get(d) for d in range(count)]


class Loops:
    """The loops of one generic, each a symbol for an index map to work on."""

    def __init__(self) -> None:
        self.extents: list[int] = []
        self.positions: dict[Atom, int] = {}

    def counter(self, size: int) -> Index:
        """The next loop. One of a single step counts as zero."""
        index = Index.unknown(0, size - 1)
        self.positions.update({atom: len(self.extents) for atom, _ in index.terms})
        self.extents.append(size)
        return index

    def loop(self, size: int) -> Index:
        """The next loop, which stays in the maps even if it has a single step."""
        index = self.counter(max(size, 2))
        self.extents[-1] = size
        return index

    def start(self, load: Load, limit: int) -> Index:
        raise NotImplementedError("the maps of a generic cannot depend on data")

    def is_affine(self, index: Index) -> bool:
        return all(atom in self.positions for atom, _ in index.terms)

    def affine(self, indices: Sequence[Index]) -> list[AffineExpr]:
        exprs = []
        for index in indices:
            expr = ir.AffineConstantExpr.get(0)
            for atom, n in index.terms:
                expr += ir.AffineDimExpr.get(self.positions[atom]) * n
            exprs.append(expr + index.constant)
        return exprs


def empty(shape: Sequence[int], element: Type) -> Value:
    return ir.Operation.create("tensor.empty", [ir.RankedTensorType.get(shape, element)]).result


def generic(
    inputs: Sequence[Operand],
    outputs: Sequence[Operand],
    reduced: Sequence[bool],
    body: Callable[..., Sequence[Var]],
) -> Operation:
    """A `linalg.generic` with one loop for each entry of `reduced`."""
    operands = [*inputs, *outputs]
    maps = [
        ir.AffineMap.get(len(reduced), 0, exprs) for exprs in _within_loops(operands, len(reduced))
    ]
    iterators = (f"#linalg.iterator_type<{'reduction' if r else 'parallel'}>" for r in reduced)
    attributes = {
        "indexing_maps": ir.ArrayAttr.get([ir.AffineMapAttr.get(x) for x in maps]),
        "iterator_types": ir.ArrayAttr.get([ir.Attribute.parse(x) for x in iterators]),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), len(outputs)]),
    }
    values, types = [value for value, _ in operands], [value.type for value, _ in outputs]
    op = ir.Operation.create("linalg.generic", types, values, attributes, regions=1).operation
    block = op.regions[0].blocks.append(*(value.type.element_type for value in values))
    with ir.InsertionPoint(block):
        ir.Operation.create("linalg.yield", [], [x.value for x in body(*map(Var, block.arguments))])
    return op


def _within_loops(operands: Sequence[Operand], loops: int) -> list[list[AffineExpr]]:
    """To linalg, a bare loop covers its dimension. A remainder says that it may cover less.

    Later operands set the loops' extents, as a window does that has one tap.
    """
    extents: dict[AffineExpr, int] = {}

    def marked(expr: AffineExpr, size: int) -> AffineExpr:
        is_short = extents.setdefault(expr, size) != size
        return expr % size if is_short and expr in dims(loops) else expr

    found = [list(map(marked, exprs, graph.shape(x))) for x, exprs in reversed(operands)]
    return found[::-1]


def anchor(op: Operation) -> Operation:
    op.attributes[ops.ANCHOR] = ir.UnitAttr.get()
    return op


def map_(
    shape: Sequence[int], element: Type, inputs: Sequence[Operand], body: Callable[..., Var]
) -> Value:
    """The tensor whose every element is `body` of one element of each input."""
    if 0 in shape:
        return empty(shape, element)
    output = (empty(shape, element), dims(len(shape)))
    return generic(inputs, [output], [False] * len(shape), lambda *x: [body(*x[:-1])]).result


def tabulate(type_: Type, body: Callable[[list[Var]], Var]) -> Value:
    """The tensor whose every element is `body` of its index."""

    def position(d: int) -> Var:
        attributes = {"dim": graph.i64_attribute(d)}
        return Var(ir.Operation.create("linalg.index", [ir.IndexType.get()], [], attributes).result)

    shape = type_.shape
    return map_(shape, type_.element_type, [], lambda: body([*map(position, range(len(shape)))]))


def convert(x: Value, source: DType, target: DType) -> Value:
    if source is target:
        return x
    element, operand = formulas.scalar_type(target), (x, dims(graph.rank(x)))
    return map_(graph.shape(x), element, [operand], lambda e: formulas.convert(e, source, target))


def index_constant(number: int) -> Var:
    return native.const(number, ir.IndexType.get())


def extract(x: Value, index: Sequence[Var]) -> Var:
    return native.build("tensor.extract", x.type.element_type, [x, *(i.value for i in index)])


def clamped_index(x: Var, dtype: DType, limit: int) -> Var:
    """The integer `x` as an index from 0 to `limit`, without ever wrapping."""
    if limit == 0:
        return index_constant(0)
    x = x.resize(max(x.bits, 32 if limit < 2**31 else 64), signed=dtype.is_signed)
    x = x.max(0).min(limit) if dtype.is_signed else x.apply("arith.minui", limit)
    index = x.cast("arith.index_cast", ir.IndexType.get())
    index.value.owner.attributes[LIMIT] = graph.i64_attribute(limit)
    return index
