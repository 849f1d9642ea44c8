"""The types of a program's arguments and results."""

import math
from dataclasses import dataclass

from hloom.dialect.dtypes import DType


@dataclass(frozen=True)
class TensorSpec:
    shape: tuple[int, ...]
    dtype: DType

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.bytes

    @property
    def is_dynamic(self) -> bool:
        """Whether a size is left open, which a negative number stands for."""
        return min(self.shape, default=0) < 0

    def __str__(self) -> str:
        sizes = ("?" if size < 0 else str(size) for size in self.shape)
        return f"tensor<{'x'.join([*sizes, self.dtype.name])}>"


@dataclass(frozen=True)
class Signature:
    """What an entry function takes and returns. `name` is the user's name for it."""

    name: str
    arguments: tuple[TensorSpec, ...]
    results: tuple[TensorSpec, ...]
