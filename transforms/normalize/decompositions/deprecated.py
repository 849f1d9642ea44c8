"""Deprecated ops. These read no result shape, so they serve to infer one as well."""

import re

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import unsupported
from hloom.dialect.views import DotDims, GatherDims
from hloom.transforms.normalize.decompose import decomposition

DEPRECATED = frozenset(
    f"stablehlo.{name}"
    for name in ("broadcast", "dot", "einsum", "torch_index_select", "unary_einsum")
)

# The label of each dimension of a value.
Labels = list[str]


@decomposition("stablehlo.broadcast")
def broadcast(op: Operation) -> Value:
    x, added = op.operands[0], graph.integers(op, "broadcast_sizes")
    shape = (*added, *graph.shape(x))
    return hlo.broadcast_in_dim(x, shape, range(len(added), len(shape)))


@decomposition("stablehlo.dot")
def dot(op: Operation) -> Value:
    lhs, rhs = op.operands
    dims = DotDims((), (), (graph.rank(lhs) - 1,), (0,))
    return hlo.dot_general(lhs, rhs, dims, graph.dtype(op.result))


@decomposition("stablehlo.torch_index_select")
def torch_index_select(op: Operation) -> Value:
    x, index = op.operands
    rank, index_rank = graph.rank(x), graph.rank(index)
    dim, batch = graph.integer(op, "dim"), graph.integer(op, "batch_dims")
    dim, batch = dim + rank * (dim < 0), batch + index_rank * (batch < 0)
    if not 0 <= batch <= dim < rank or graph.shape(x)[:batch] != graph.shape(index)[:batch]:
        raise unsupported(op, "has a dim or batch_dims that does not fit its operands")
    after = dim + index_rank - batch
    offsets = (*range(batch, dim), *range(after, after + rank - dim - 1))
    dims = GatherDims(offsets, (dim,), tuple(range(batch)), tuple(range(batch)), (dim,), index_rank)
    sizes = [min(n, 1) if d < batch or d == dim else n for d, n in enumerate(graph.shape(x))]
    return _declared(op, hlo.gather(x, index, dims, sizes))


@decomposition("stablehlo.einsum", "stablehlo.unary_einsum")
def einsum(op: Operation) -> Value:
    inputs, output = _parse_einsum(op)
    dtype = graph.dtype(op.result)
    terms = []
    for i, (x, labels) in enumerate(zip(op.operands, inputs, strict=True)):
        others = [label for j, term in enumerate(inputs) if j != i for label in term]
        terms.append(_sum_out(x, labels, {*output, *others}, dtype))
    result, labels = terms[0] if len(terms) == 1 else _contract(*terms[0], *terms[1], output, dtype)
    result = hlo.transpose(result, [labels.index(label) for label in output])
    return _declared(op, hlo.convert(result, dtype))


def _declared(op: Operation, value: Value) -> Value:
    """`value`, checked against a result type that the op's verifier leaves unchecked."""
    same_dtype = graph.dtype(op.result) is graph.dtype(value)
    if not same_dtype or not graph.admits(graph.shape(op.result), graph.shape(value)):
        raise unsupported(op, f"gives {value.type}, but declares {op.result.type}")
    return value


def _parse_einsum(op: Operation) -> tuple[list[Labels], Labels]:
    config = op.attributes["einsum_config"].value
    invalid = unsupported(op, f"has the einsum_config {config!r}, which does not fit its operands")

    def split(term: str, rank: int) -> Labels:
        before, dots, after = term.partition("...")
        count = rank - len(before) - len(after)
        if not re.fullmatch("[A-Za-z]*", before + after) or count < 0 or (count and not dots):
            raise invalid
        return [*before, *(f".{i}" for i in reversed(range(count))), *after]

    left, arrow, right = config.replace(" ", "").partition("->")
    if left.count(",") + 1 != len(op.operands):
        raise invalid
    inputs = list(map(split, left.split(","), map(graph.rank, op.operands)))
    if not arrow:
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    output = split(right, graph.rank(op.result))
    sizes = {
        pair
        for x, labels in zip(op.operands, inputs, strict=True)
        for pair in zip(labels, graph.shape(x), strict=True)
    }
    if len(sizes) != len(dict(sizes)) or len(output) != len(set(output) & set(dict(sizes))):
        raise invalid
    return inputs, output


def _sum_out(x: Value, labels: Labels, needed: set[str], dtype: DType) -> tuple[Value, Labels]:
    """Take the diagonal of each repeated label, and sum over the labels that are not needed."""
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            pair = [d for d, other in enumerate(labels) if other == label][:2]
            rest = [d for d in range(len(labels)) if d not in pair]
            x, labels = hlo.transpose(x, rest + pair), [*(labels[d] for d in rest), label]
            *outer, size, _ = graph.shape(x)
            x = hlo.reshape(x, [*outer, size * size])
            x = hlo.slice_in_dim(x, len(outer), 0, size * size, size + 1)
    if summed := [d for d, label in enumerate(labels) if label not in needed]:
        own = graph.dtype(x)
        wide = own if own.kind is dtype.kind and own.bits > dtype.bits else dtype
        (x,) = hlo.reduce([hlo.convert(x, wide)], [hlo.full((), 0, wide)], summed, hlo.add)
    return x, [label for label in labels if label in needed]


def _contract(
    lhs: Value, left: Labels, rhs: Value, right: Labels, output: Labels, dtype: DType
) -> tuple[Value, Labels]:
    batch = [label for label in left if label in right and label in output]
    summed = [label for label in left if label not in output]
    dims = (tuple(map(side.index, group)) for group in (batch, summed) for side in (left, right))
    free = [label for label in left + right if label not in batch + summed]
    return hlo.dot_general(lhs, rhs, DotDims(*dims), dtype), batch + free
