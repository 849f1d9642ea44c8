"""Builders for `linalg.generic` and its body, and the table of lowering rules."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Type, Value, ir, linalg, tensor
from hloom.dialect.dtypes import DType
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
    """Register how the ops or composites `names` lower. Elementwise ops need only a formula."""

    def register(lower: Rule) -> Rule:
        RULES.update({name if "." in name else f"stablehlo.{name}": lower for name in names})
        return lower

    return register


def held_type(value: Value) -> Type:
    """The type in which kernels hold `value`. A complex number is an innermost pair."""
    dtype = graph.dtype(value)
    shape = [*graph.shape(value), *([2] if dtype.is_complex else [])]
    return ir.RankedTensorType.get(shape, formulas.scalar_type(dtype.part))


def cast(value: Value, type_: Type) -> Value:
    """The same bytes under another type."""
    if value.type == type_:
        return value
    return ir.Operation.create("builtin.unrealized_conversion_cast", [type_], [value]).result


def dims(count: int) -> list[AffineExpr]:
    return [ir.AffineDimExpr.get(d) for d in range(count)]


def affine_constant(number: int) -> AffineExpr:
    return ir.AffineConstantExpr.get(number)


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
    maps = [ir.AffineMap.get(len(reduced), 0, list(exprs)) for _, exprs in operands]
    op: Operation = linalg.GenericOp_(
        [value for value, _ in inputs],
        [value for value, _ in outputs],
        maps,
        [linalg.IteratorType.reduction if r else linalg.IteratorType.parallel for r in reduced],
    )
    block = graph.body(op)
    with ir.InsertionPoint(block):
        linalg.YieldOp([x.value for x in body(*map(Var, block.arguments))])
    return op.operation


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

    def at_index() -> Var:
        return body([Var(linalg.IndexOp(d).result) for d in range(type_.rank)])

    return map_(type_.shape, type_.element_type, [], at_index)


def convert(x: Value, source: DType, target: DType) -> Value:
    if source is target:
        return x
    element, operand = formulas.scalar_type(target), (x, dims(graph.rank(x)))
    return map_(graph.shape(x), element, [operand], lambda e: formulas.convert(e, source, target))


def reshape(x: Value, shape: Sequence[int]) -> Value:
    source = graph.shape(x)
    if source == tuple(shape):
        return x

    def element(index: list[Var]) -> Var:
        flat = index_constant(0)
        for i, size in zip(index, shape, strict=True):
            flat = flat * size + i
        # Each quotient feeds the next, so that they cancel when a row-major load sums them again.
        at = []
        for size in reversed(source[1:]):
            at.append(flat % size)
            flat //= size
        return extract(x, [flat, *reversed(at)] if source else [])

    return tabulate(ir.RankedTensorType.get(list(shape), x.type.element_type), element)


def index_constant(number: int) -> Var:
    return native.const(number, ir.IndexType.get())


def extract(x: Value, index: Sequence[Var]) -> Var:
    return Var(tensor.ExtractOp(x, [i.value for i in index]).result)


def clamped_index(x: Var, dtype: DType, limit: int) -> Var:
    """The integer `x` as an index from 0 to `limit`, without ever wrapping."""
    if limit == 0:
        return index_constant(0)
    x = x.resize(max(x.bits, 32 if limit < 2**31 else 64), signed=dtype.is_signed)
    x = x.max(0).min(limit) if dtype.is_signed else x.apply("arith.minui", limit)
    index = x.cast("arith.index_cast", ir.IndexType.get())
    index.value.owner.attributes[LIMIT] = graph.i64_attribute(limit)
    return index


def choose(
    conditions: Sequence[Var], element: Type, then: Callable[[], Var], otherwise: Callable[[], Var]
) -> Var:
    """`then()` where all of `conditions`, which compare indices, hold. Only there may it read."""
    if not conditions:
        return then()
    condition = conditions[0]
    for other in conditions[1:]:
        condition &= other
    return native.if_(condition, lambda: [then()], lambda: [otherwise()], [element])[0]
