"""`dot_general` and `convolution` as one form: a generic that sums products."""

from collections.abc import Sequence

from hloom.dialect import dtypes, graph, native, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.native import Var
from hloom.lowering import formulas
from hloom.lowering.to_linalg import builder, movement
from hloom.lowering.to_linalg.builder import Operand, Tensors, rule

# On a contraction: each element of its operands holds two 16-bit integers, neighbours in depth.
PAIRED = "hloom.paired"
_MIN_PAIRED_DEPTH = 16


def accumulator(op: Operation) -> DType:
    """The type of the products and sums: 32 bits or more. Integers wrap alike in a wider type."""
    types = [graph.dtype(x) for x in (*op.operands, op.result)]
    if types[-1].is_float:
        return dtypes.F64 if dtypes.F64 in types else dtypes.F32
    return types[-1] if types[-1].bits >= 32 else dtypes.I32


def _operands(op: Operation, tensors: Tensors) -> list[Value]:
    return [builder.convert(tensors[x], graph.dtype(x), accumulator(op)) for x in op.operands]


def _zeros(op: Operation, shape: Sequence[int]) -> Value:
    element = formulas.scalar_type(accumulator(op))
    return builder.map_(shape, element, [], lambda: native.const(0, element))


def sum_of_pair(a: Var, b: Var) -> Var:
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16)


def _can_pair(op: Operation, dims: views.DotDims) -> bool:
    types, contracted = map(graph.dtype, op.operands), dims.lhs_contracting_dimensions
    return (
        accumulator(op) is dtypes.I32
        and all(t.is_integer and t.bits <= 8 + 8 * t.is_signed for t in types)
        and bool(contracted)
        and graph.shape(op.operands[0])[contracted[-1]] >= _MIN_PAIRED_DEPTH
    )


def _paired(x: Value, dimension: int) -> Value:
    shape, element = list(graph.shape(x)), x.type.element_type
    edges = [(0, size % 2 * (d == dimension)) for d, size in enumerate(shape)]
    zero = builder.map_((), element, [], lambda: native.const(0, element))
    x = movement.pad(x, zero, edges, [1] * len(shape))
    shape[dimension] = -(-shape[dimension] // 2)
    loops = builder.dims(len(shape))
    halves = [
        (x, [i * 2 + half if d == dimension else i for d, i in enumerate(loops)])
        for half in range(2)
    ]
    return builder.map_(shape, element, halves, lambda low, high: low & 0xFFFF | high << 16)


def _contract(
    op: Operation,
    inputs: Sequence[Operand],
    shape: Sequence[int],
    contracted: int,
    is_paired: bool = False,
) -> list[Value]:
    """The loops are those of `shape`, then `contracted` more."""
    result = _zeros(op, shape)
    if 0 not in shape and all(graph.size(x) for x, _ in inputs):
        reduced = [False] * len(shape) + [True] * contracted
        output = (result, builder.dims(len(shape)))
        product = sum_of_pair if is_paired else Var.__mul__
        generic = builder.generic(inputs, [output], reduced, lambda a, b, s: [s + product(a, b)])
        if is_paired:
            generic.attributes[PAIRED] = ir.UnitAttr.get()
        result = builder.anchor(generic).result
    result = builder.reshape(result, graph.shape(op.result))
    return [builder.convert(result, accumulator(op), graph.dtype(op.result))]


@rule("dot_general")
def _dot_general(op: Operation, tensors: Tensors) -> list[Value]:
    dims, (lhs, rhs) = views.DotDims.of(op), _operands(op, tensors)
    if is_paired := _can_pair(op, dims):
        lhs = _paired(lhs, dims.lhs_contracting_dimensions[-1])
        rhs = _paired(rhs, dims.rhs_contracting_dimensions[-1])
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
    return _contract(op, inputs, graph.shape(op.result), depth, is_paired)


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
        (movement.pad(lhs, _zeros(op, ()), edges, dilations), left),
        (movement.reverse(rhs, reversed_), right),
    ]
    return _contract(op, inputs, shape, spatial + 1)
