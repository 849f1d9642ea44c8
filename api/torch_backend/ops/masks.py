"""Ops that select by a mask or by counts, where other arguments give the result's size."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from hloom.torch_backend.ops.definition import decomposes
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten


def is_mask(index: Tensor) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _packed(mask: Tensor, values: Tensor, size: int, fill: Any) -> Tensor:
    """The `values` of a vector where `mask` is true, then `fill`, up to `size` elements."""
    places = torch.where(mask, mask.cumsum(0) - 1, size).clamp(max=size)
    return aten._unsafe_index_put(values.new_full([size + 1], fill), [places], values)[:size]


@decomposes("nonzero_static")
def nonzero_static(x: Tensor, size: int, fill_value: int = -1) -> Tensor:
    if not x.numel():
        return torch.full((size, x.dim()), fill_value)
    flat = _packed(x.flatten() != 0, torch.arange(x.numel()), size, -1)
    steps = [flat // math.prod(x.shape[d + 1 :]) % n for d, n in enumerate(x.shape)]
    return torch.where(flat[:, None] < 0, fill_value, torch.stack(steps, 1))


@decomposes("index_put")
def masked_assignment(
    x: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Any:
    """`x[..., mask] = values`: each selected place fetches its own row of the values."""
    given = [d for d, index in enumerate(indices) if index is not None]
    if len(given) != 1 or not is_mask(mask := indices[given[0]]):
        return NotImplemented
    dim, flat = given[0], mask.flatten() != 0
    rows = x.flatten(dim, dim + mask.dim() - 1) if mask.dim() else x.unsqueeze(dim)
    values = values.reshape(([1] * rows.dim() + list(values.shape))[-rows.dim() :]).to(x.dtype)
    if (count := values.shape[dim]) != 1:
        aten._assert_async(flat.sum() == count, f"the mask must select {count} elements")
        if not count:
            return x
        values = aten._unsafe_index(values, [*[None] * dim, (flat.cumsum(0) - 1).clamp(min=0)])
    chosen = flat.view(-1, *[1] * (rows.dim() - dim - 1))
    return torch.where(chosen, rows + values if accumulate else values, rows).view(x.shape)


@decomposes("masked_scatter")
def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = torch.broadcast_tensors(x, mask)
    aten._assert_async(mask.sum() <= source.numel(), "the mask selects more than the source has")
    if not source.numel():
        return x
    taken = aten._unsafe_index(source.flatten(), [mask.flatten().cumsum(0) - 1])
    return torch.where(mask, taken.view(x.shape), x)


@decomposes("masked_scatter_backward")
def masked_scatter_backward(grad: Tensor, mask: Tensor, shape: Sequence[int]) -> Tensor:
    grad, mask = torch.broadcast_tensors(grad, mask)
    if not grad.numel():
        return grad.new_zeros(shape)
    return _packed(mask.flatten(), grad.flatten(), math.prod(shape), 0).view(shape)


@decomposes("repeat_interleave.Tensor")
def repeat_interleave(counts: Tensor, output_size: int) -> Tensor:
    ends = counts.cumsum(0)
    is_valid = (counts >= 0).all() & (ends[-1] == output_size)
    aten._assert_async(is_valid, f"repeats must not be negative, and must add up to {output_size}")
    return torch.searchsorted(ends, torch.arange(output_size), right=True)
