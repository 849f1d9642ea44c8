"""The table that tells the trampoline how to call one program."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from hloom.dialect.signature import Signature, TensorSpec
from hloom.runtime.native.system import WORD
from hloom.runtime.plan import Plan
from hloom.runtime.python import memory
from hloom.runtime.python.memory import Array, BlockCache
from hloom.runtime.python.spares import Spares

# Below this, NumPy's own cache of small allocations is quicker than ours.
_TINY_BYTES = 1024


class Header(IntEnum):
    """Offsets in the table."""

    PLAN = 0
    ARGUMENT_COUNT = 8
    RESULT_COUNT = 16
    CONSTANTS = 24  # an array of their addresses
    GIVEN_COUNT = 32  # of the first arguments, which the caller passes
    TENSORS = 40  # a `Tensor` for each argument, then for each result


class Cache(IntEnum):
    """The Python objects of a `BlockCache`."""

    BLOCKS = 0
    GROW = 8


class Tensor(IntEnum):
    DTYPE = 0
    RANK = 8
    SHAPE = 16
    BYTES = 24
    CACHE = 32  # a `Cache`, or zeros where NumPy allocates
    ADDRESS = 32  # in its place, that of an argument which is not given
    END = 48


class Table:
    """`words`, and all that they point to. A constant that no call reads is None.

    The last arguments of `signature` are the arrays in `supplied`.
    """

    def __init__(
        self,
        signature: Signature,
        plan: Plan,
        constants: Sequence[Array | None],
        spares: Spares | None,
        supplied: Sequence[Array] = (),
    ) -> None:
        self._referents: list[object] = [plan, constants, supplied]
        name = f"@{signature.name}"
        words = [plan.address, len(signature.arguments), len(signature.results)]
        words += [self._array([0 if x is None else memory.address(x) for x in constants])]
        words += [given := len(signature.arguments) - len(supplied)]
        assert len(words) * WORD == Header.TENSORS
        addresses = [0] * given + list(map(memory.address, supplied))
        for spec, address in zip(signature.arguments, addresses, strict=True):
            words += [*self._tensor(spec), address, 0]
        for index, spec in enumerate(signature.results):
            words += self._tensor(spec)
            if spec.bytes < _TINY_BYTES:
                words += [0, 0]
            else:
                purpose = f"result {index} of {name}, a {spec}"
                shared = spares and spares.result(index, spec.bytes, purpose)
                words += self._cache(shared or BlockCache(spec.bytes, purpose))
        self.words = np.array(words, np.int64)

    def _array(self, words: Sequence[int]) -> int:
        array = np.array(words, np.int64)
        self._referents.append(array)
        return memory.address(array)

    def _tensor(self, spec: TensorSpec) -> list[int]:
        # No array is larger than this, so the size of one that would be is never used.
        size = min(spec.bytes, 2**63 - 1)
        return [id(spec.dtype.numpy), len(spec.shape), self._array(spec.shape), size]

    def _cache(self, cache: BlockCache) -> list[int]:
        grow = cache.grow
        self._referents.append(grow)
        return [id(cache.blocks), id(grow)]
