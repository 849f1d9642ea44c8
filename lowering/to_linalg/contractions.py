"""`dot_general` and `convolution` as one form: a generic that sums products."""

from collections.abc import Sequence

from hloom.dialect import dtypes, graph, native, views
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing import reductions
from hloom.dialect.native import Var
from hloom.lowering import formulas
from hloom.lowering.formulas.narrow_floats import E8M0
from hloom.lowering.to_linalg import builder, movement
from hloom.lowering.to_linalg.builder import Operand, Tensors, rule

# On a contraction: the types of its operands and of its sums, of which it holds only the bits.
TYPES = "hloom.types"


def accumulator(op: Operation) -> DType:
    """The type of the products and sums: 32 bits or more. Integers wrap alike in a wider type."""
    types = [graph.dtype(x) for x in (*op.operands, op.result)]
    if types[-1].is_float:
        return dtypes.F64 if dtypes.F64 in types else dtypes.F32
    return types[-1] if types[-1].bits >= 32 else dtypes.I32


def stored_operand(op: Operation, n: int) -> tuple[Value, DType]:
    """An operand, from before any conversion that loses nothing, and the type that it is held in.

    That is its own, if widening it to the accumulator can wait until it is multiplied.
    """
    x, wide = op.operands[n], accumulator(op)
    while (convert := graph.producer(x, "stablehlo.convert")) is not None:
        saturates = graph.dtype(x).is_float and not wide.is_float
        if saturates or not dtypes.holds(graph.dtype(x), graph.dtype(convert.operands[0])):
            break
        x = convert.operands[0]
    dtype = dtypes.U8 if graph.dtype(x).is_bool else graph.dtype(x)
    # Padding is all zero bits, which must be the number zero.
    can_wait = dtype.is_integer or (wide.is_float and dtype is not E8M0)
    return x, dtype if can_wait and dtype.bits < wide.bits else wide


def held_types(op: Operation) -> list[DType]:
    """Of the operands and the sums. Integers as wide as the sums wrap alike, signed or not."""
    types = [stored_operand(op, 0)[1], stored_operand(op, 1)[1], accumulator(op)]
    signed = {dtypes.U32: dtypes.I32, dtypes.U64: dtypes.I64}.get(types[-1], types[-1])
    return [signed if dtype is types[-1] else dtype for dtype in types]


def operand_types(generic: Operation) -> list[DType]:
    """The `held_types` of the op that became `generic`."""
    return [dtypes.DTYPES[name.value] for name in generic.attributes[TYPES]]


def _operands(op: Operation, tensors: Tensors) -> list[Value]:
    stored = (stored_operand(op, n) for n in range(2))
    return [builder.convert(tensors[x], graph.dtype(x), dtype) for x, dtype in stored]


def _zeros(element: Type, shape: Sequence[int]) -> Value:
    return builder.map_(shape, element, [], lambda: native.const(0, element))


def _contract(
    op: Operation, inputs: Sequence[Operand], shape: Sequence[int], contracted: int
) -> list[Value]:
    """The loops are those of `shape`, then `contracted` more."""
    left, right, wide = types = held_types(op)
    result = _zeros(formulas.scalar_type(wide), shape)

    def step(a: Var, b: Var, total: Var) -> list[Var]:
        return [total + formulas.convert(a, left, wide) * formulas.convert(b, right, wide)]

    if 0 not in shape and all(graph.size(x) for x, _ in inputs):
        reduced = [False] * len(shape) + [True] * contracted
        generic = builder.generic(inputs, [(result, builder.dims(len(shape)))], reduced, step)
        generic.attributes[TYPES] = ir.ArrayAttr.get([ir.StringAttr.get(x.name) for x in types])
        result = builder.anchor(generic).result
    result = movement.reshape(result, graph.shape(op.result))
    return [builder.convert(result, accumulator(op), graph.dtype(op.result))]


@rule("dot_general")
def _dot_general(op: Operation, tensors: Tensors) -> list[Value]:
    shape, loops = graph.shape(op.result), builder.Loops()
    indices = reductions.dot_indices(op, [loops.loop(size) for size in shape], loops)
    inputs = list(zip(_operands(op, tensors), map(loops.affine, indices), strict=True))
    return _contract(op, inputs, shape, len(loops.extents) - len(shape))


@rule("convolution")
def _convolution(op: Operation, tensors: Tensors) -> list[Value]:
    (lhs, rhs), loops = _operands(op, tensors), builder.Loops()
    shape, feature = list(graph.shape(op.result)), views.ConvDims.of(op).output_feature_dimension
    if not (graph.size(op.result) and graph.size(rhs)):
        return _contract(op, [(rhs, [])], shape, 0)
    # The output features become two loops: the group, and the feature within it.
    groups = graph.integer(op, "feature_group_count") * graph.integer(op, "batch_group_count")
    each = shape[feature] // groups
    shape[feature : feature + 1] = groups, each
    index = [loops.counter(size) for size in shape]
    index[feature : feature + 2] = [index[feature] * each + index[feature + 1]]
    left, right = reductions.convolution_indices(op, index, loops)
    padded = movement.pad(lhs, _zeros(lhs.type.element_type, ()), left.edges, left.dilations)
    inputs = [
        (padded, loops.affine(left.at)),
        (movement.reverse(rhs, reductions.reversed_dimensions(op)), loops.affine(right)),
    ]
    return _contract(op, inputs, shape, len(loops.extents) - len(shape))
