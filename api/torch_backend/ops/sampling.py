"""`grid_sample` in two and three dimensions, and its gradients."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from hloom.torch_backend.ops.definition import decomposes, opmath
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten
_LINEAR, _NEAREST, _CUBIC = range(3)
_ZEROS, _BORDER, _REFLECTION = range(3)
_A = -0.75
_FAR = 2.0**64


class _Tap(NamedTuple):
    """A position along one dimension, its weight, and that weight's derivative by the grid."""

    position: Tensor
    weight: Any
    slope: Any


def _padded(at: Tensor, size: int, padding: int, corners: bool) -> tuple[Tensor, Any]:
    """A position brought into the image, and its derivative."""
    if padding == _ZEROS:
        return at, 1
    slope: Any = 1
    if padding == _REFLECTION:
        low, span = (0, size - 1) if corners else (-0.5, size)
        turn = (at - low).abs().fmod(2 * span) if span else torch.zeros_like(at)
        slope = torch.where((at < low) ^ (turn > span), -1, 1)
        at = torch.minimum(turn, 2 * span - turn) + low
    return torch.where(at > 0, at, 0).clamp(max=size - 1), slope * ((at > 0) & (at < size - 1))


def _taps(grid: Tensor, size: int, mode: int, padding: int, corners: bool) -> list[_Tap]:
    scale = (size - corners) / 2
    at = (grid + 1) * scale - (0 if corners else 0.5)
    if mode == _CUBIC:
        whole, taps = at.floor(), []
        for step in range(-1, 3):
            x, sign = (at - whole - step).abs(), 1 if step < 1 else -1
            if step in (0, 1):
                weight, slope = (
                    ((_A + 2) * x - _A - 3) * x * x + 1,
                    (3 * (_A + 2) * x - 2 * _A - 6) * x,
                )
            else:
                weight, slope = _A * (((x - 5) * x + 8) * x - 4), _A * ((3 * x - 10) * x + 8)
            position, _ = _padded(whole + step, size, padding, corners)
            taps.append(_Tap(position, weight, slope * (sign * scale)))
        return taps
    at, slope = _padded(at, size, padding, corners)
    if mode == _NEAREST:
        return [_Tap(at.round(), 1, 0)]
    whole, slope = at.floor(), torch.ones_like(at) * slope * scale
    return [_Tap(whole, 1 - (at - whole), -slope), _Tap(whole + 1, at - whole, slope)]


def _corners(x: Tensor, grid: Tensor, *modes: Any) -> Iterator[tuple[Any, Tensor, Sequence[_Tap]]]:
    """For each neighbour: its index into `_pixels`, whether it is in the image, and its taps."""
    points, sizes = opmath(grid).flatten(1, -2), x.shape[2:]
    if len(sizes) == 3:
        # Eager takes a point that is not finite to lie outside a volume. In an image it gives NaN.
        points = points.nan_to_num(_FAR).clamp(-_FAR, _FAR)
    images = torch.arange(len(x))[:, None]
    axes = [_taps(points[..., -1 - d, None], n, *modes) for d, n in enumerate(sizes)]
    for taps in itertools.product(*axes):
        pixel: Any = 0
        inside: Any = True
        for tap, size in zip(taps, sizes, strict=True):
            fits = (tap.position >= 0) & (tap.position < size)
            pixel, inside = pixel * size + torch.where(fits, tap.position, 0).long(), fits & inside
        yield [images, pixel[..., 0]], inside, taps


def _pixels(x: Tensor) -> Tensor:
    """With channels last, a neighbour is one row."""
    return opmath(x).flatten(2).mT


@decomposes("grid_sampler_2d", "grid_sampler_3d")
def grid_sample(x: Tensor, grid: Tensor, *modes: Any) -> Tensor:
    pixels = _pixels(x)
    total: Tensor = sum(
        torch.where(inside, aten._unsafe_index(pixels, at), 0) * math.prod(t.weight for t in taps)
        for at, inside, taps in _corners(x, grid, *modes)
    )
    return total.mT.unflatten(2, grid.shape[1:-1])


@decomposes("grid_sampler_2d_backward", "grid_sampler_3d_backward")
def grid_sample_backward(grad: Tensor, x: Tensor, grid: Tensor, *modes: Any) -> list[Tensor]:
    pixels, grad = _pixels(x), _pixels(grad)
    by_pixel, by_point = pixels.new_zeros(pixels.shape), [0] * grid.shape[-1]
    for at, inside, taps in _corners(x, grid, *modes[:3]):
        weights = [tap.weight for tap in taps]
        share = torch.where(inside, grad * math.prod(weights), 0)
        by_pixel = aten._unsafe_index_put(by_pixel, at, share, True)
        met = (torch.where(inside, aten._unsafe_index(pixels, at), 0) * grad).sum(-1, keepdim=True)
        for d, tap in enumerate(taps):
            by_point[-1 - d] += met * tap.slope * math.prod(weights[:d] + weights[d + 1 :])
    return [by_pixel.mT.reshape(x.shape), torch.cat(by_point, -1).view(grid.shape)]
