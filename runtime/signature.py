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

    def __str__(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.dtype.name])}>"


@dataclass(frozen=True)
class Signature:
    """What an entry function takes and returns. `name` is the user's name for it."""

    name: str
    arguments: tuple[TensorSpec, ...]
    results: tuple[TensorSpec, ...]
