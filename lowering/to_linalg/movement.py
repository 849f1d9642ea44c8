"""Data movement: for each op, which operand element a result element is."""

from collections.abc import Sequence
from itertools import accumulate

from hloom.dialect import graph, native, views
from hloom.dialect.bindings import Operation, Value, ir, tensor
from hloom.dialect.native import Var
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Tensors, choose, extract, held_type, rule, tabulate
from hloom.transforms.fusion import kinds


def _permuted(op: Operation, x: Value, index: Sequence[builder.AffineExpr]) -> list[Value]:
    type_ = held_type(op.result)
    return [builder.map_(type_.shape, type_.element_type, [(x, index)], lambda element: element)]


@rule("broadcast_in_dim")
def _broadcast_in_dim(op: Operation, tensors: Tensors) -> list[Value]:
    x, loops = tensors[op.operands[0]], builder.dims(graph.rank(op.result))
    pairs = zip(graph.integers(op, "broadcast_dimensions"), graph.shape(x), strict=True)
    zero = builder.affine_constant(0)
    return _permuted(op, x, [zero if size == 1 else loops[d] for d, size in pairs])


@rule("transpose")
def _transpose(op: Operation, tensors: Tensors) -> list[Value]:
    permutation = graph.integers(op, "permutation")
    loops = builder.dims(len(permutation))
    index = [loops[permutation.index(d)] for d in range(len(loops))]
    return _permuted(op, tensors[op.operands[0]], index)


@rule("real", "imag")
def _part(op: Operation, tensors: Tensors) -> list[Value]:
    x, is_imag = tensors[op.operands[0]], op.name == "stablehlo.imag"
    if graph.dtype(op.operands[0]).is_complex:
        part = builder.affine_constant(int(is_imag))
        return _permuted(op, x, [*builder.dims(graph.rank(op.result)), part])
    return [tabulate(x.type, lambda _: native.const(0, x.type.element_type)) if is_imag else x]


@rule("complex")
def _complex(op: Operation, tensors: Tensors) -> list[Value]:
    real, imag = (tensors[x] for x in op.operands)

    def element(index: list[Var]) -> Var:
        *at, part = index
        type_ = real.type.element_type
        return choose([part < 1], type_, lambda: extract(real, at), lambda: extract(imag, at))

    return [tabulate(held_type(op.result), element)]


@rule("reshape")
def _reshape(op: Operation, tensors: Tensors) -> list[Value]:
    return [builder.reshape(tensors[op.operands[0]], held_type(op.result).shape)]


@rule("slice")
def _slice(op: Operation, tensors: Tensors) -> list[Value]:
    starts, strides = graph.integers(op, "start_indices"), graph.integers(op, "strides")

    def element(index: list[Var]) -> Var:
        at = [i * stride + start for i, start, stride in zip(index, starts, strides, strict=True)]
        return extract(tensors[op.operands[0]], at)

    return [tabulate(held_type(op.result), element)]


@rule("reverse")
def _reverse(op: Operation, tensors: Tensors) -> list[Value]:
    return [reverse(tensors[op.operands[0]], graph.integers(op, "dimensions"))]


def reverse(x: Value, dimensions: Sequence[int]) -> Value:
    def element(index: list[Var]) -> Var:
        last = [size - 1 for size in graph.shape(x)]
        return extract(x, [last[d] - i if d in dimensions else i for d, i in enumerate(index)])

    return tabulate(x.type, element) if dimensions else x


@rule("pad")
def _pad(op: Operation, tensors: Tensors) -> list[Value]:
    low, high, interior = (
        graph.integers(op, name)
        for name in ("edge_padding_low", "edge_padding_high", "interior_padding")
    )
    x, padding_value = (tensors[operand] for operand in op.operands)
    edges = list(zip(low, high, strict=True))
    return [pad(x, padding_value, edges, [gap + 1 for gap in interior])]


def pad(
    x: Value, padding_value: Value, edges: Sequence[tuple[int, int]], dilations: Sequence[int]
) -> Value:
    if all(edge == (0, 0) for edge in edges) and set(dilations) <= {1}:
        return x
    spans = [views.dilated(*pair) for pair in zip(graph.shape(x), dilations, strict=True)]
    type_ = x.type.element_type

    def element(index: list[Var]) -> Var:
        if graph.size(x) == 0:
            return extract(padding_value, [])
        inside, at = [], []
        for i, (low, high), span, dilation in zip(index, edges, spans, dilations, strict=True):
            i -= low
            inside += [i >= 0] if low > 0 else []
            inside += [i < span] if high > 0 else []
            inside += [i % dilation < 1] if dilation > 1 else []
            at.append(i // dilation)
        return choose(inside, type_, lambda: extract(x, at), lambda: extract(padding_value, []))

    shape = [max(0, span + sum(edge)) for span, edge in zip(spans, edges, strict=True)]
    return tabulate(ir.RankedTensorType.get(shape, type_), element)


@rule("concatenate")
def _concatenate(op: Operation, tensors: Tensors) -> list[Value]:
    d, type_ = graph.integer(op, "dimension"), held_type(op.result)
    inputs = [tensors[x] for x in op.operands if graph.size(x)]
    starts = list(accumulate((graph.shape(x)[d] for x in inputs), initial=0))

    def search(index: list[Var], first: int, stop: int) -> Var:
        if stop - first == 1:
            return extract(inputs[first], [*index[:d], index[d] - starts[first], *index[d + 1 :]])
        middle = (first + stop) // 2
        return choose(
            [index[d] < starts[middle]],
            type_.element_type,
            lambda: search(index, first, middle),
            lambda: search(index, middle, stop),
        )

    return [tabulate(type_, lambda index: search(index, 0, len(inputs)))]


def _starts(
    operand: Value, sizes: Sequence[int], starts: Sequence[Value], tensors: Tensors
) -> list[Var]:
    return [
        builder.clamped_index(extract(tensors[start], []), graph.dtype(start), whole - part)
        for start, whole, part in zip(starts, graph.shape(operand), sizes, strict=True)
    ]


@rule("dynamic_slice")
def _dynamic_slice(op: Operation, tensors: Tensors) -> list[Value]:
    x, *start_indices = op.operands

    def element(index: list[Var]) -> Var:
        starts = _starts(x, graph.shape(op.result), start_indices, tensors)
        return extract(tensors[x], [i + start for i, start in zip(index, starts, strict=True)])

    return [tabulate(held_type(op.result), element)]


@rule("dynamic_update_slice")
def _dynamic_update_slice(op: Operation, tensors: Tensors) -> list[Value]:
    x, update, *start_indices = op.operands
    sizes, type_ = graph.shape(update), held_type(op.result)
    if kinds.of_fusion(op.parent) is kinds.Kind.UPDATE and graph.users(op.result)[0].name == (
        "func.return"
    ):
        return [
            _insert_slice(tensors[update], tensors[x], _starts(x, sizes, start_indices, tensors))
        ]

    def element(index: list[Var]) -> Var:
        if graph.size(update) == 0:
            return extract(tensors[x], index)
        starts = _starts(x, sizes, start_indices, tensors)
        at = [i - start for i, start in zip(index, starts, strict=True)]
        return choose(
            [test for i, size in zip(at, sizes, strict=True) for test in (i >= 0, i < size)],
            type_.element_type,
            lambda: extract(tensors[update], at),
            lambda: extract(tensors[x], index),
        )

    return [tabulate(type_, element)]


def _insert_slice(update: Value, x: Value, starts: Sequence[Var]) -> Value:
    rank = graph.rank(x)
    op = tensor.InsertSliceOp(
        update,
        x,
        [start.value for start in starts],
        [],
        [],
        [ir.ShapedType.get_dynamic_size()] * rank,
        list(graph.shape(update)),
        [1] * rank,
    )
    return builder.anchor(op).result


@rule("gather")
def _gather(op: Operation, tensors: Tensors) -> list[Value]:
    operand, start_indices = op.operands
    dims, sizes = views.GatherDims.of(op), graph.integers(op, "slice_sizes")
    shape, type_ = graph.shape(operand), held_type(op.result)
    window = views.other_dims(len(shape), dims.collapsed_slice_dims + dims.operand_batching_dims)

    def element(index: list[Var]) -> Var:
        if 0 in shape:
            return native.const(0, type_.element_type)
        at = [builder.index_constant(0)] * len(shape)
        for d, source in zip(window, dims.offset_dims, strict=True):
            at[d] = index[source]
        batch = [i for d, i in enumerate(index) if d not in dims.offset_dims]
        for d, source in zip(
            dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True
        ):
            at[d] = batch[source - (source > dims.index_vector_dim)]
        for component, d in enumerate(dims.start_index_map):
            where = list(batch)
            if dims.index_vector_dim < graph.rank(start_indices):
                where.insert(dims.index_vector_dim, builder.index_constant(component))
            start = extract(tensors[start_indices], where)
            # A collapsed dimension may have slice size 0, yet one element of it is read.
            limit = shape[d] - max(1, sizes[d])
            at[d] += builder.clamped_index(start, graph.dtype(start_indices), limit)
        return extract(tensors[operand], at)

    return [tabulate(type_, element)]
