"""Scaled dot-product attention. Tensors are [batch, head, position, feature]."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.dtypes import I32
from hloom.dialect.graph import Shape
from hloom.torch_backend.ops.casts import widen
from hloom.torch_backend.ops.contractions import batched_product
from hloom.torch_backend.ops.definition import Call, broadcast, lowers
from hloom.torch_backend.ops.reductions import reduce
from hloom.transforms.normalize.expression import Expr, where

# The gradient takes at most this many queries and keys at a time, so that its memory grows only in
# step with the length. One head's scores then fit the second cache.
_BLOCK = 256


def _across_rows(x: Expr, like: Value) -> Expr:
    return Expr(hlo.broadcast_in_dim(x.value, graph.shape(like), range(graph.rank(x.value))))


def _for_each_query_head(x: Value, query: Value) -> Value:
    """Keys or values, repeated for the query heads that share them."""
    (batch, heads, *rest), wanted = graph.shape(x), graph.shape(query)[1]
    if heads == wanted:
        return x
    copies = hlo.broadcast_in_dim(x, (batch, heads, wanted // heads, *rest), (0, 1, 3, 4))
    return hlo.reshape(copies, (batch, wanted, *rest))


def _scale(query: Value, scale: float | None) -> float:
    return 1 / math.sqrt(graph.shape(query)[-1]) if scale is None else scale


def _positions(shape: Shape, starts: Sequence[Value]) -> list[Expr]:
    counts = [Expr(hlo.iota(shape, d, I32)) for d in (2, 3)]
    shifts = (Expr(hlo.broadcast_in_dim(x, shape)) for x in starts)
    return list(map(operator.add, counts, shifts)) if starts else counts


def _scores(
    query: Value,
    key: Value,
    causal: bool,
    mask: Value | None,
    scale: float,
    starts: Sequence[Value] = (),
) -> Expr:
    """`starts` are the numbers of the first query and the first key, if those are not zero."""
    scores = Expr(batched_product(query, key, right=-1)) * scale
    shape = graph.shape(scores.value)
    if mask is not None:
        scores += Expr(broadcast(mask, shape, scores.dtype))
    if causal:
        row, column = _positions(shape, starts)
        scores = where(column <= row, scores, -math.inf)
    return scores


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    dropout: float = 0,
    causal: bool = False,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> list[Value]:
    assert not dropout, "PyTorch picks this op only without dropout"
    key, value = _for_each_query_head(key, query), _for_each_query_head(value, query)
    scores = _scores(query, key, causal, attn_mask, _scale(query, scale))
    peak = Expr(reduce("maximum", scores.value, [3]))
    # A row with every key masked gives zeros.
    peak = where(peak.eq(-math.inf), 0, peak)
    weights = (scores - _across_rows(peak, scores.value)).exp()
    total = Expr(reduce("add", weights.value, [3]))
    total = where(total.eq(0), 1, total)
    mixed = batched_product(weights.value, widen(value))
    return [(Expr(mixed) / _across_rows(total, mixed)).value, (peak + total.log()).value]


@lowers("_scaled_dot_product_flash_attention_for_cpu_backward")
def attention_backward(
    call: Call,
    grad: Value,
    query: Value,
    key: Value,
    value: Value,
    output: Value,
    log_total: Value,
    dropout: float,
    causal: bool,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> list[Value]:
    heads, scale = graph.shape(key)[1], _scale(query, scale)
    key, value = (widen(_for_each_query_head(x, query)) for x in (key, value))
    grad, query, output = map(widen, (grad, query, output))
    expected = reduce("add", hlo.multiply(grad, output), [3])
    gradient = _Gradient([query, grad, log_total, expected], [key, value], attn_mask, causal, scale)
    sizes = *graph.shape(query), graph.shape(key)[2]
    is_long = min(sizes[2], sizes[4]) > _BLOCK and not any(map(call.trace.varies, sizes))
    by_query, *others = gradient.in_blocks() if is_long else gradient.whole()

    def by_shared_head(x: Value) -> Value:
        batch, count, *rest = graph.shape(x)
        if count == heads:
            return x
        return reduce("add", hlo.reshape(x, (batch, heads, count // heads, *rest)), [2])

    return [by_query, *map(by_shared_head, others)]


@dataclass(frozen=True)
class _Gradient:
    """By the queries, the keys and the values.

    Attributes:
        rows: The queries, the gradient by the results, the logarithms of the softmax's sums, and
            what each row expects of the gradient by its weights.
        columns: The keys and the values.
    """

    rows: Sequence[Value]
    columns: Sequence[Value]
    mask: Value | None
    causal: bool
    scale: float

    def whole(self, starts: Sequence[Value] = (), news: Sequence[Value] = ()) -> list[Value]:
        """Of the queries and keys from `starts` on, leaving out any before `news`."""
        (query, grad, log_total, expected), (key, value) = self.rows, self.columns
        scores = _scores(query, key, self.causal, self.mask, self.scale, starts)
        shape = graph.shape(scores.value)
        weights = (scores - _across_rows(Expr(log_total), scores.value)).exp()
        for position, first in zip(_positions(shape, starts) if news else (), news, strict=True):
            weights = where(position >= Expr(hlo.broadcast_in_dim(first, shape)), weights, 0)
        by_weight = Expr(batched_product(grad, value, right=-1))
        by_score = weights * (by_weight - _across_rows(Expr(expected), scores.value)) * self.scale
        return [
            batched_product(by_score.value, key),
            batched_product(by_score.value, query, left=-2),
            batched_product(weights.value, grad, left=-2),
        ]

    def in_blocks(self) -> list[Value]:
        """A last block that would be short moves back. Blocks that `causal` masks are skipped."""
        inputs = self.rows[0], *self.columns
        lengths = [graph.shape(x)[2] for x in inputs[:2]]
        sizes = [-(-n // -(-n // _BLOCK)) for n in lengths]
        is_ragged = any(map(operator.mod, lengths, sizes))

        def add_block(news: Sequence[Value], totals: Sequence[Value]) -> list[Value]:
            lasts = (_index(n - size) for n, size in zip(lengths, sizes, strict=True))
            starts = list(map(hlo.minimum, news, lasts))
            parts = self._block(starts, sizes).whole(starts, news if is_ragged else ())
            return list(map(_added, totals, parts, [starts[0], starts[1], starts[1]]))

        def add_rows(row: Value, *totals: Value) -> list[Value]:
            end = _index(lengths[1])
            end = hlo.minimum(end, hlo.add(row, _index(sizes[0]))) if self.causal else end
            return hlo.for_(
                _index(0), end, sizes[1], totals, lambda at, *own: add_block([row, at], own)
            )

        zeros = [hlo.full_like(x, 0) for x in inputs]
        return hlo.for_(_index(0), _index(lengths[0]), sizes[0], zeros, add_rows)

    def _block(self, starts: Sequence[Value], sizes: Sequence[int]) -> "_Gradient":
        rows = [_part(x, 2, starts[0], sizes[0]) for x in self.rows]
        columns = [_part(x, 2, starts[1], sizes[1]) for x in self.columns]
        mask = self.mask
        for d, start, size in zip((-2, -1), starts, sizes, strict=True):
            if mask is not None and graph.shape(mask)[d] > 1:
                mask = _part(mask, d % graph.rank(mask), start, size)
        return _Gradient(rows, columns, mask, self.causal, self.scale)


def _index(number: int) -> Value:
    return hlo.full((), number, I32)


def _corner(x: Value, d: int, start: Value) -> list[Value]:
    return [start if n == d else _index(0) for n in range(graph.rank(x))]


def _part(x: Value, d: int, start: Value, size: int) -> Value:
    shape = [size if n == d else whole for n, whole in enumerate(graph.shape(x))]
    return hlo.dynamic_slice(x, _corner(x, d, start), shape)


def _added(total: Value, part: Value, start: Value) -> Value:
    part = hlo.add(_part(total, 2, start, graph.shape(part)[2]), part)
    return hlo.dynamic_update_slice(total, part, _corner(total, 2, start))
