"""How PyTorch's tensors lie in memory."""

import ctypes
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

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


def element_type(dtype: Any) -> DType:
    if dtype not in _DTYPES:
        raise UnsupportedError(f"the element type {dtype} is not supported")
    return _DTYPES[dtype]


def is_supported(tensor: Tensor) -> bool:
    return bool(tensor.is_cpu and tensor.layout == torch.strided and tensor.dtype in _DTYPES)


def require_supported(tensor: Tensor) -> None:
    element_type(tensor.dtype)
    if not is_supported(tensor):
        raise UnsupportedError(
            f"hloom takes strided tensors on the CPU, not a {tensor.layout} one on {tensor.device}"
        )


def layout(x: object) -> Hashable:
    """All that a program may assume of an argument."""
    if not isinstance(x, torch.Tensor):
        return repr(x)
    if not is_supported(x):
        return None
    return x.shape, x.stride(), encoding(x)


def is_direct(tensor: Tensor) -> bool:
    """Whether a tensor's memory holds its elements and nothing else, in `memory_order`."""
    return memory_order(tensor) is not None and not tensor.is_conj() and not tensor.is_neg()


def row_major_copy(tensor: Tensor) -> Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu").copy_(tensor.detach())


def to_array(tensor: Tensor) -> Array:
    """The elements, with no copy if they are in row-major order. It keeps them alive.

    Unlike `Tensor.numpy`, it takes every dtype, and leaves the storage free to be resized.
    """
    if not (tensor.is_contiguous() and is_direct(tensor)):
        tensor = row_major_copy(tensor)
    memory: Any = (ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr())
    memory.tensor = tensor
    return np.frombuffer(memory, element_type(tensor.dtype).numpy).reshape(tuple(tensor.shape))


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


class Encoding(NamedTuple):
    """How a tensor reads its elements from memory."""

    dtype: Any
    is_conj: bool
    is_neg: bool


def encoding(tensor: Tensor) -> Encoding:
    return Encoding(tensor.dtype, tensor.is_conj(), tensor.is_neg())


def with_signs(tensor: Tensor, wanted: Encoding) -> Tensor:
    """A view that conjugates and negates what it reads, or does not, as `wanted` says."""
    tensor = tensor if tensor.is_conj() == wanted.is_conj else tensor.conj()
    return tensor if tensor.is_neg() == wanted.is_neg else tensor._neg_view()


def strided(base: Tensor, wanted: Encoding, shape: Shape, strides: Shape, offset: int) -> Tensor:
    """As `as_strided`, in any encoding. It is differentiable where eager's views are."""
    if encoding(base) != wanted:
        old, new = base.dtype, wanted.dtype
        unit = max(old.itemsize, new.itemsize)
        count = base.untyped_storage().nbytes() // unit * unit // old.itemsize
        base = with_signs(base, Encoding(old, False, False)).as_strided([count], [1], 0)
        if old.is_complex and new == old.to_real():
            base = torch.view_as_real(base)
        elif new.is_complex and old == new.to_real():
            base = torch.view_as_complex(base.view(count // 2, 2))
        elif old != new:
            base = base.view(new)
        base = with_signs(base, wanted)
    return base.as_strided(shape, strides, offset)


@dataclass(frozen=True)
class View:
    """A tensor's place in the memory of another, with an offset in bytes from the start of that."""

    encoding: Encoding
    shape: Shape
    strides: Shape
    offset: int

    def of(self, base: Tensor) -> Tensor:
        start = base.storage_offset() * base.itemsize + self.offset
        offset, rest = divmod(start, self.encoding.dtype.itemsize)
        if rest:
            raise RuntimeError(f"a view as {self.encoding.dtype} cannot start at byte {start}")
        # Autograd forbids changing a view in place if a custom function made it.
        return strided(base, self.encoding, self.shape, self.strides, offset).detach()
