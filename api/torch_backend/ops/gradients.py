"""Gradients for which PyTorch has no decomposition, or one that eager differs from."""

import torch

from hloom.torch_backend.ops.definition import decomposes, opmath
from hloom.torch_backend.tensors import Tensor

_MEAN = 1


@decomposes("smooth_l1_loss_backward")
def smooth_l1_backward(
    grad: Tensor, x: Tensor, target: Tensor, reduction: int, beta: float
) -> Tensor:
    """A NaN stays one, where the sign in PyTorch's decomposition makes it zero."""
    error = opmath(x) - opmath(target)
    slope = torch.where(error <= -beta, -1, torch.where(error >= beta, 1, error / beta))
    return slope * opmath(grad) / (x.numel() if reduction == _MEAN else 1)


@decomposes("hardshrink_backward", "softshrink_backward")
def shrink_backward(grad: Tensor, x: Tensor, limit: float) -> Tensor:
    return torch.where((x >= -limit) & (x <= limit), 0, grad)
