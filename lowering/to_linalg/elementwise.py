"""Elementwise ops, constants and iota."""

from collections.abc import Sequence

from hloom.dialect import constants, dtypes, graph, native
from hloom.dialect.bindings import Block, Operation, Value
from hloom.dialect.native import Var
from hloom.lowering import formulas
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, held_type, rule
from hloom.transforms.fusion import kinds


def lower(op: Operation, tensors: Tensors) -> list[Value]:
    type_ = held_type(op.result)

    def operands(values: Sequence[Value]) -> list[builder.Operand]:
        return [(tensors[x], builder.dims(graph.rank(x))) for x in values]

    side = _contracted_operand(op) if tensors.target.has_fma else None
    if side is None:
        inputs = operands(op.operands)
        return [
            builder.map_(
                type_.shape, type_.element_type, inputs, lambda *x: formulas.formula(op, x)
            )
        ]

    def fma(a: Var, b: Var, c: Var) -> Var:
        if op.name == "stablehlo.subtract":
            a, c = (a, -c) if side == 0 else (-a, c)
        return native.fma(a, b, c)

    inputs = operands([*op.operands[side].owner.operands, op.operands[1 - side]])
    return [builder.map_(type_.shape, type_.element_type, inputs, fma)]


def _contracted_operand(op: Operation) -> int | None:
    if op.name in ("stablehlo.add", "stablehlo.subtract"):
        for side, operand in enumerate(op.operands):
            product = graph.producer(operand, "stablehlo.multiply")
            if product is not None and kinds.CONTRACT in product.attributes:
                return side
    return None


def scalar_region(
    block: Block, arguments: Sequence[Var], tensors: Tensors, wanted: Sequence[Value] = ()
) -> list[Var]:
    """A reducer, comparator or update function, all of whose ops are on scalars.

    Returns what it yields, or else the `wanted` values.
    """
    scalars = dict(zip(block.arguments, arguments, strict=True))

    def scalar(value: Value) -> Var:
        return scalars[value] if value in scalars else builder.extract(tensors[value], [])

    for op in graph.operations(block)[:-1]:
        if op.name == "stablehlo.constant":
            scalars[op.result] = _splat_element(op)
        else:
            scalars[op.result] = formulas.formula(op, [scalar(x) for x in op.operands])
    return [scalar(value) for value in wanted or graph.yielded(block)]


def _splat_element(op: Operation) -> Var:
    return formulas.scalar_constant(constants.read(op).flat[0], graph.dtype(op.result))


@rule("constant")
def _constant(op: Operation, tensors: Tensors) -> list[Value]:
    type_ = held_type(op.result)
    return [builder.map_(type_.shape, type_.element_type, [], lambda: _splat_element(op))]


@rule("iota")
def _iota(op: Operation, tensors: Tensors) -> list[Value]:
    dimension = graph.integer(op, "iota_dimension")
    counter = dtypes.I32 if graph.shape(op.result)[dimension] < 2**31 else dtypes.I64

    def element(index: list[Var]) -> Var:
        position = index[dimension].cast("arith.index_cast", counter.mlir)
        return formulas.convert(position, counter, graph.dtype(op.result))

    return [builder.tabulate(held_type(op.result), element)]
