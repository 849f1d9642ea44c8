"""PyTorch's tensors as NumPy arrays on the same memory, and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch

from hloom.dialect import dtypes
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.graph import Shape

Tensor: TypeAlias = Any

_DTYPES = {
    getattr(torch, dtype.numpy.name): dtype
    for dtype in dtypes.DTYPES.values()
    if hasattr(torch, dtype.numpy.name)
}
# PyTorch does not know the types of `ml_dtypes`, so they cross as integers of the same width.
_CARRIERS = {torch.bfloat16: torch.int16} | {
    given: torch.int8 for given, dtype in _DTYPES.items() if dtype in dtypes.FLOAT8
}


def element_type(dtype: Any) -> DType:
    if dtype not in _DTYPES:
        raise UnsupportedError(f"the element type {dtype} is not supported")
    return _DTYPES[dtype]


def to_array(tensor: Tensor) -> Array:
    """The elements of any tensor, without a copy unless it is a lazy conjugate or negation."""
    carrier = _CARRIERS.get(tensor.dtype)
    if carrier is None:
        array: Array = tensor.numpy(force=True)
        return array
    return to_array(tensor.detach().view(carrier)).view(_DTYPES[tensor.dtype].numpy)


def reader(example: Tensor) -> Callable[[Tensor], Array]:
    """What gives the argument of a program for a tensor laid out as `example`."""
    order = memory_order(example)
    if order is not None and not example.is_contiguous():
        return lambda tensor: to_array(tensor).transpose(order)
    if example.dtype in _CARRIERS or example.is_complex() or example.is_neg():
        return to_array
    direct: Callable[[Tensor], Array] = torch.Tensor.numpy
    return direct


def writer(dtype: Any) -> Callable[[Array], Tensor]:
    """What gives the tensor for a result of a program."""
    if dtype not in _CARRIERS:
        direct: Callable[[Array], Tensor] = torch.from_numpy
        return direct
    carrier = np.dtype(f"int{_DTYPES[dtype].bits}")
    return lambda array: torch.from_numpy(array.view(carrier)).view(dtype).detach()


def memory_order(tensor: Tensor) -> Shape | None:
    """The dimensions from outermost to innermost, or None if elements overlap or leave gaps."""
    if tensor.is_contiguous():
        return tuple(range(tensor.dim()))
    shape, strides = tensor.shape, tensor.stride()
    order, expected = sorted(range(tensor.dim()), key=lambda d: -strides[d]), 1
    for d in reversed(order):
        if shape[d] != 1 and strides[d] != expected:
            return None
        expected *= shape[d]
    return tuple(order)


def storage(tensor: Tensor) -> int:
    """A number that a tensor shares with its views, for as long as one of them lives."""
    return int(tensor.untyped_storage()._cdata)


@dataclass(frozen=True)
class View:
    """A tensor's place in the memory of another, with an offset from the first element of that."""

    shape: Shape
    strides: Shape
    offset: int

    def of(self, base: Tensor) -> Tensor:
        offset = base.storage_offset() + self.offset
        # Autograd forbids changing a view in place if a custom function made it.
        return base.as_strided(self.shape, self.strides, offset).detach()
