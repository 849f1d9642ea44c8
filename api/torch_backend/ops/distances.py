"""`cdist`, `pdist` and their gradients."""

import math
from typing import Any

import torch

from hloom.torch_backend.ops.definition import decomposes, opmath
from hloom.torch_backend.tensors import Tensor


def _norms(differences: Tensor, p: float) -> Tensor:
    if not differences.shape[-1]:
        return differences.sum(-1)
    if p == 0:
        # Unlike a norm, a distance does not count a NaN as one more difference.
        return differences.abs().ceil().clamp(max=1).sum(-1)
    return torch.linalg.vector_norm(differences, p, -1)


def _slopes(grad: Tensor, differences: Tensor, p: float, norms: Tensor) -> Tensor:
    """The gradient by each difference. It is zero where the norm has none."""
    grad, norms, size = grad[..., None], norms[..., None], differences.abs()
    if p == 0:
        return torch.zeros_like(differences)
    if p == 1:
        return grad * differences.sign()
    if p == math.inf:
        return grad * differences.sign() * (size == norms)
    slopes = differences / norms if p == 2 else differences.sign() * (size / norms) ** (p - 1)
    return torch.where((norms == 0) | (size == 0), 0, grad * slopes)


def _each_from_each(x: Tensor, y: Tensor) -> Tensor:
    return opmath(x)[..., :, None, :] - opmath(y)[..., None, :, :]


@decomposes("_cdist_forward")
def cdist(x: Tensor, y: Tensor, p: float, *_: Any) -> Tensor:
    return _norms(_each_from_each(x, y), p)


@decomposes("_cdist_backward")
def cdist_backward(grad: Tensor, x: Tensor, y: Tensor, p: float, norms: Tensor) -> Tensor:
    slopes = _slopes(grad, _each_from_each(x, y), p, norms).sum(-2)
    return slopes if slopes.numel() else torch.zeros_like(x)


@decomposes("_pdist_forward")
def pdist(x: Tensor, p: float = 2) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1)
    return _norms(x[first] - x[second], p)


@decomposes("_pdist_backward")
def pdist_backward(grad: Tensor, x: Tensor, p: float, norms: Tensor) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1)
    slopes = _slopes(grad, x[first] - x[second], p, norms)
    return torch.zeros_like(x).index_add(0, first, slopes).index_add(0, second, -slopes)
