"""Ops in terms of others, where PyTorch has no decomposition or one that does not suit."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from hloom.torch_backend.ops.definition import decomposes
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten
_KEY_PADDING_MASK = 1


def _diagonal_indices(x: Tensor, offset: int) -> list[Tensor]:
    row, column = max(-offset, 0), max(offset, 0)
    steps = torch.arange(max(min(x.shape[-2] - row, x.shape[-1] - column), 0))
    return [*[None] * (x.dim() - 2), steps + row, steps + column]


@decomposes("diagonal")
def diagonal(x: Tensor, offset: int = 0, first: int = 0, second: int = 1) -> Tensor:
    x = x.movedim((first, second), (-2, -1))
    return aten._unsafe_index(x, _diagonal_indices(x, offset))


@decomposes("diagonal_scatter")
def diagonal_scatter(
    x: Tensor, new: Tensor, offset: int = 0, first: int = 0, second: int = 1
) -> Tensor:
    x = x.movedim((first, second), (-2, -1))
    x = aten._unsafe_index_put(x, _diagonal_indices(x, offset), new)
    return x.movedim((-2, -1), (first, second))


@decomposes("multinomial")
def multinomial(weights: Tensor, count: int, replacement: bool = False, **_: Any) -> Tensor:
    """A race: each category arrives after an exponential time, whose rate is its weight."""
    is_valid = ((weights >= 0) & (weights < math.inf)).all() & (weights.sum(-1) > 0).all()
    aten._assert_async(is_valid, "weights must be finite, not negative, and not all zero")
    if replacement and count > 1:
        totals = weights.double().cumsum(-1)
        draws = torch.rand((*weights.shape[:-1], count), dtype=totals.dtype) * totals[..., -1:]
        return (totals[..., None, :-1] <= draws[..., None]).sum(-1)
    # One draw of float32 in 2^24 is zero, and its category would win whatever its weight.
    times = -(-torch.rand(weights.shape, dtype=torch.float64).float()).log1p()
    return torch.where(weights > 0, weights / times, -1).topk(count).indices


@decomposes("rrelu_with_noise_functional")
def random_leaky_relu(
    x: Tensor,
    noise: Tensor,
    low: float = 1 / 8,
    high: float = 1 / 3,
    training: bool = False,
    generator: Any = None,
) -> Any:
    """The second result is the new `noise`: the slopes, which the gradient takes."""
    if generator is not None:
        return NotImplemented
    if not training:
        return aten.leaky_relu(x, (low + high) / 2), noise
    slopes = torch.where(x <= 0, aten.uniform(x, low, high), 1)
    return x * slopes, slopes


@decomposes("_native_batch_norm_legit_no_training")
def batch_norm_inference(
    x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, _: float, eps: float
) -> tuple[Tensor, None, None]:
    dtype, shape = torch.promote_types(x.dtype, torch.float32), (-1, *[1] * (x.dim() - 2))
    scale = (variance.to(dtype) + eps).rsqrt()
    scale = scale if weight is None else scale * weight
    y = (x.to(dtype) - mean.view(shape)) * scale.view(shape)
    return (y if bias is None else y + bias.view(shape)), None, None


def _add_along(grad: Tensor, dim: int, size: int, sources: Tensor) -> Tensor:
    """The gradient of taking the elements at `sources` from a dimension of length `size`."""
    shape = list(grad.shape)
    shape[dim] = size
    indices = [*[None] * (dim % grad.dim()), sources]
    return aten._unsafe_index_put(grad.new_zeros(shape), indices, grad, True)


@decomposes(*(f"replication_pad{count}d_backward" for count in (1, 2, 3)))
def replication_pad_backward(grad: Tensor, x: Tensor, widths: Sequence[int]) -> Tensor:
    for back, low in enumerate(widths[::2], 1):
        size = x.shape[-back]
        sources = (torch.arange(grad.shape[-back]) - low).clamp(0, size - 1)
        grad = _add_along(grad, -back, size, sources)
    return grad


@decomposes("addbmm")
def addbmm(c: Tensor, x: Tensor, y: Tensor, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return torch.addmm(c, x.transpose(0, 1).flatten(1), y.flatten(0, 1), beta=beta, alpha=alpha)


@decomposes("kthvalue")
def kth_value(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> list[Tensor]:
    parts = [torch.atleast_1d(part).narrow(dim, k - 1, 1) for part in x.sort(dim=dim, stable=True)]
    return [part if keepdim and x.dim() else part.squeeze(dim) for part in parts]


@decomposes("median.dim")
def median_along(x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
    middle = kth_value(x, (torch.atleast_1d(x).shape[dim] + 1) // 2, dim, keepdim)
    # The maximum is the first NaN, if there is one.
    top = x.max(dim, keepdim)
    return [torch.where(top[0].isnan(), *pair) for pair in zip(top, middle, strict=True)]


@decomposes("median.default")
def median(x: Tensor) -> Tensor:
    return median_along(x.flatten(), 0)[0] if x.numel() else torch.full((), math.nan)


@decomposes("searchsorted.Tensor", "searchsorted.Scalar")
def search_sorted(
    ordered: Tensor,
    x: Tensor,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor = None,
) -> Tensor:
    """A binary search with eager's midpoints, on which the answer depends if there is a NaN."""
    if not isinstance(x, torch.Tensor):
        x = torch.scalar_tensor(x, dtype=torch.result_type(ordered, x))
    dtype = torch.result_type(ordered, x)
    ordered, x = ordered.to(dtype), x.to(dtype)
    ordered = ordered if sorter is None else ordered.gather(-1, sorter)
    size, sought = ordered.shape[-1], x.flatten() if ordered.dim() == 1 else x
    start = torch.zeros(sought.shape, dtype=torch.int64)
    end = start + size
    for _ in range(size.bit_length()):
        middle = (start + end) >> 1
        met = ordered.gather(-1, middle.clamp(max=size - 1))
        stops = (met > sought if right or side == "right" else met >= sought) | (start == end)
        start, end = torch.where(stops, start, middle + 1), torch.where(stops, middle, end)
    return start.view(x.shape)


@decomposes("polar")
def polar(radius: Tensor, angle: Tensor) -> Tensor:
    return torch.complex(radius * angle.cos(), radius * angle.sin())


@decomposes("angle")
def angle(x: Tensor) -> Tensor:
    if x.is_complex():
        return torch.atan2(x.imag, x.real)
    return torch.where(x.isnan(), x, (x < 0).double() * math.pi)


@decomposes("_native_multi_head_attention")
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor]:
    """What `nn.MultiheadAttention` calls in inference."""
    inputs = zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    q, k, v = (aten.linear(*each).unflatten(-1, (heads, -1)).transpose(1, 2) for each in inputs)
    scores = q @ k.mT * (width // heads) ** -0.5
    if mask is not None:
        mask = mask[:, None, None] if mask_type == _KEY_PADDING_MASK and mask.dim() == 2 else mask
        scores = scores.masked_fill(mask != 0, -math.inf)
    weights = scores.softmax(-1)
    mixed = aten.linear((weights @ v).transpose(1, 2).flatten(2), out_weight, out_bias)
    return mixed, (weights.mean(1) if average_weights else weights) if need_weights else None


@decomposes("_transformer_encoder_layer_fwd")
def encoder_layer(x: Tensor, *arguments: Any) -> Tensor:
    """What `nn.TransformerEncoderLayer` calls in inference."""
    projections, (use_gelu, norm_first, eps) = arguments[:6], arguments[6:9]
    first_norm, second_norm, up, down = (arguments[i : i + 2] for i in range(9, 17, 2))
    mask, mask_type = (*arguments[17:], None, None)[:2]

    def attend(y: Tensor) -> Tensor:
        attention = aten._native_multi_head_attention
        return attention(y, y, y, *projections, mask, False, False, mask_type)[0]

    def feed_forward(y: Tensor) -> Tensor:
        return aten.linear((aten.gelu if use_gelu else aten.relu)(aten.linear(y, *up)), *down)

    for block, norm in ((attend, first_norm), (feed_forward, second_norm)):
        if norm_first:
            x = x + block(aten.layer_norm(x, x.shape[-1:], *norm, eps))
        else:
            x = aten.layer_norm(x + block(x), x.shape[-1:], *norm, eps)
    return x


@decomposes("bucketize.Tensor", "bucketize.Scalar")
def bucketize(x: Tensor, boundaries: Tensor, **settings: Any) -> Tensor:
    return search_sorted(boundaries, x, **settings)


@decomposes("put")
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], source.flatten(), accumulate).view(x.shape)


@decomposes("hypot")
def hypot(x: Tensor, y: Tensor) -> Tensor:
    dtype = torch.promote_types(torch.result_type(x, y), torch.float32)
    return torch.complex(x.to(dtype), y.to(dtype)).abs()


@decomposes("take")
def take(x: Tensor, index: Tensor) -> Tensor:
    return aten.index(x.flatten(), [index])


@decomposes("index_reduce")
def index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, how: str, include_self: bool = True
) -> Tensor:
    rows, source = torch.atleast_1d(x).movedim(dim, -1), torch.atleast_1d(source).movedim(dim, -1)
    rows = rows.scatter_reduce(
        -1, index.long().expand_as(source), source, how, include_self=include_self
    )
    return rows.movedim(-1, dim).reshape(x.shape)


@decomposes("_trilinear")
def trilinear(*arguments: Any) -> Tensor:
    """A product of three tensors, each of which lacks some dimensions, summed over others."""
    factors, lacking, summed = arguments[:3], arguments[3:6], arguments[6]
    rank = factors[0].dim() + len(lacking[0])

    def others(dims: Sequence[int]) -> list[int]:
        return [d for d in range(rank) if d not in dims and d - rank not in dims]

    labelled = (x for pair in zip(factors, map(others, lacking), strict=True) for x in pair)
    return torch.einsum(*labelled, others(summed))


def _picked(x: Tensor, dim: int, keepdim: bool, choose: Callable[[Tensor], Tensor]) -> list[Tensor]:
    """The values and the indices at the place that `choose` gives for each sorted row."""
    ordered, indices = torch.atleast_1d(x).movedim(dim, -1).sort(stable=True)
    place = choose(ordered)
    parts = [part.gather(-1, place).movedim(-1, dim) for part in (ordered, indices)]
    return [part if keepdim and x.dim() else part.squeeze(dim) for part in parts]


@decomposes("nanmedian.dim")
def nan_median_along(x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
    def middle(ordered: Tensor) -> Tensor:
        count = (~ordered.isnan()).sum(-1, keepdim=True)
        return (torch.where(count > 0, count, ordered.shape[-1]) - 1) // 2

    return _picked(x, dim, keepdim, middle)


@decomposes("nanmedian.default")
def nan_median(x: Tensor) -> Tensor:
    return nan_median_along(x.flatten(), 0)[0] if x.numel() else median(x)


@decomposes("mode")
def mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> list[Tensor]:
    def end_of_longest_run(ordered: Tensor) -> Tensor:
        steps = torch.arange(ordered.shape[-1])
        starts = torch.where(ordered != ordered.roll(1, -1), steps, 0).cummax(-1).values
        return (steps - starts).argmax(-1, keepdim=True)

    return _picked(x, dim, keepdim, end_of_longest_run)
