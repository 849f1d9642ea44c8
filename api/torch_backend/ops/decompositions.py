"""Ops in terms of others, where PyTorch has no decomposition or one that does not suit."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from hloom.torch_backend.ops.definition import decomposes
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten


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
    times = -(-torch.rand(weights.shape, dtype=torch.float32)).log1p()
    return torch.where(weights > 0, weights / times, -1).topk(count).indices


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
    return median_along(x.flatten(), 0)[0]


@decomposes("masked_scatter")
def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = torch.broadcast_tensors(x, mask)
    aten._assert_async(mask.sum() <= source.numel(), "the mask selects more than the source has")
    if not source.numel():
        return x
    taken = aten._unsafe_index(source.flatten(), [mask.flatten().cumsum(0) - 1])
    return torch.where(mask, taken.view(x.shape), x)


@decomposes("searchsorted.Tensor")
def search_sorted(
    ordered: Tensor,
    x: Tensor,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor = None,
) -> Tensor:
    """A binary search that settles one bit of the answer in each step."""
    ordered = ordered if sorter is None else ordered.gather(-1, sorter)
    size, sought = ordered.shape[-1], x.flatten() if ordered.dim() == 1 else x
    found = torch.zeros(sought.shape, dtype=torch.int64)
    for bit in reversed(range(size.bit_length())):
        trial = found + (1 << bit)
        met = ordered.gather(-1, trial.clamp(max=size) - 1)
        stops = met > sought if right or side == "right" else met >= sought
        found = torch.where(stops | (trial > size), found, trial)
    return found.view(x.shape)
