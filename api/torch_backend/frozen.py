"""What a program derives from frozen weights.

Dynamo calls one graph with the weights of every module of a class, so the values belong to the
tensors, and last as long as they do.
"""

import itertools
import weakref
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch.utils.weak import WeakIdKeyDictionary

from hloom.compiler import programs
from hloom.compiler.derivations import Derivations, Fixed
from hloom.compiler.options import Settings
from hloom.dialect.image import Image
from hloom.runtime.python import memory
from hloom.runtime.python.memory import Array
from hloom.torch_backend import tensors
from hloom.torch_backend.tensors import Tensor

_derivations = Derivations()
# A later tensor may get the `id` and the address of one that is gone, but not its number.
_numbers, _next_number = WeakIdKeyDictionary(), itertools.count()
_version = attrgetter("_version")


def may_freeze(tensor: Tensor) -> bool:
    """State such as a cache is changed by other graphs, which only a version counter shows."""
    return isinstance(tensor, torch.nn.Parameter) or not tensor.is_inference()


class Derived(NamedTuple):
    """Values, and the addresses and versions that their weights had."""

    arrays: Sequence[Array]
    addresses: Sequence[int]
    state: Sequence[int]
    references: Sequence[Any]


class Frozen:
    """The derived arguments of `image`, for each set of weights that it is called with."""

    def __init__(self, image: Image, settings: Settings) -> None:
        self._image, self._compile = image, partial(programs.derivation, settings)
        self._positions = sorted({at for derived in image.derived for at in derived.positions})
        self._known: dict[tuple[int, ...], Derived] = {}

    def derived(self, arguments: Sequence[Tensor]) -> Derived:
        weights = list(map(arguments.__getitem__, self._positions))
        counted = itertools.filterfalse(torch.Tensor.is_inference, weights)
        state = [*map(torch.Tensor.data_ptr, weights), *map(_version, counted)]
        key = tuple(map(id, weights))
        found = self._known.get(key)
        if found is None or found.state != state:
            # Its memory is given back before more is taken.
            found = None
            self._known.pop(key, None)
            fixed = dict(zip(self._positions, map(_fixed, weights), strict=True))
            arrays = _derivations.arguments(self._image, fixed, self._compile)
            forget = _forgetting(weakref.ref(self), key)
            references = [weakref.ref(weight, forget) for weight in weights]
            found = Derived(arrays, list(map(memory.address, arrays)), state, references)
            self._known[key] = found
        return found


def _forgetting(owner: "weakref.ref[Frozen]", key: tuple[int, ...]) -> Any:
    def forget(_: object) -> None:
        if (frozen := owner()) is not None:
            frozen._known.pop(key, None)

    return forget


def _fixed(weight: Tensor) -> Fixed:
    number, address = _numbers.setdefault(weight, next(_next_number)), weight.data_ptr()
    version = None if weight.is_inference() else _version(weight)
    return Fixed((number, address, version, tensors.layout(weight)), address)
