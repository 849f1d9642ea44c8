"""`dot_general` and `convolution` as one form: a generic that sums products."""

from collections.abc import Sequence

from hloom.dialect import dtypes, graph, native, views
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import DType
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
    dims, (lhs, rhs) = views.DotDims.of(op), _operands(op, tensors)
    rank, depth = graph.rank(op.result), len(dims.lhs_contracting_dimensions)
    loops = builder.dims(rank + depth)
    batch, contracted = loops[: len(dims.lhs_batching_dimensions)], loops[rank:]
    left, right = dims.lhs_free(graph.rank(lhs)), dims.rhs_free(graph.rank(rhs))

    def operand(x: Value, order: Sequence[int], free: Sequence[builder.AffineExpr]) -> Operand:
        placed = dict(zip(order, [*batch, *free, *contracted], strict=True))
        return x, [placed[d] for d in range(len(order))]

    split = len(batch) + len(left)
    inputs = [
        operand(
            lhs,
            [*dims.lhs_batching_dimensions, *left, *dims.lhs_contracting_dimensions],
            loops[len(batch) : split],
        ),
        operand(
            rhs,
            [*dims.rhs_batching_dimensions, *right, *dims.rhs_contracting_dimensions],
            loops[split:rank],
        ),
    ]
    return _contract(op, inputs, graph.shape(op.result), depth)


@rule("convolution")
def _convolution(op: Operation, tensors: Tensors) -> list[Value]:
    dims, window = views.ConvDims.of(op), views.Window.of(op)
    feature_groups = graph.integer(op, "feature_group_count")
    groups = feature_groups * graph.integer(op, "batch_group_count")
    lhs, rhs = _operands(op, tensors)
    rank, spatial = graph.rank(lhs), len(window.dimensions)

    # The output features become two loops: the group, and the feature within it.
    shape, feature = list(graph.shape(op.result)), dims.output_feature_dimension
    shape[feature : feature + 1] = groups, shape[feature] // groups
    *loops, channel = builder.dims(rank + 1 + spatial + 1)
    group, taps = loops.pop(feature), loops[rank:]

    left, right = [channel] * rank, [channel] * rank
    edges, dilations = [(0, 0)] * rank, [1] * rank
    for n, d in enumerate(dims.input_spatial_dimensions):
        position = loops[dims.output_spatial_dimensions[n]]
        left[d] = position * window.strides[n] + taps[n] * window.window_dilations[n]
        right[dims.kernel_spatial_dimensions[n]] = taps[n]
        edges[d], dilations[d] = window.padding[n], window.base_dilations[n]
    left[dims.input_batch_dimension] = loops[dims.output_batch_dimension]
    right[dims.kernel_output_feature_dimension] = loops[feature]
    if groups > 1:
        d = dims.input_feature_dimension if feature_groups > 1 else dims.input_batch_dimension
        left[d] += group * (graph.shape(lhs)[d] // groups)
        right[dims.kernel_output_feature_dimension] += group * shape[feature + 1]

    flags = op.attributes.get("window_reversal", ())
    reversed_ = [d for d, flag in zip(dims.kernel_spatial_dimensions, flags, strict=False) if flag]
    inputs = [
        (movement.pad(lhs, _zeros(lhs.type.element_type, ()), edges, dilations), left),
        (movement.reverse(rhs, reversed_), right),
    ]
    return _contract(op, inputs, shape, spatial + 1)
