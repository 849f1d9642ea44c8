"""What a program derives from frozen weights.

Dynamo calls one graph with the weights of every module of a class, so the values belong to the
tensors, and last as long as they do.
"""

import itertools
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch.fx import Node
from torch.utils.weak import WeakIdKeyDictionary

from hloom.compiler import programs
from hloom.compiler.derivations import Derivations, Fixed
from hloom.compiler.options import Settings
from hloom.dialect.image import Image
from hloom.runtime.python import memory
from hloom.runtime.python.memory import Array
from hloom.torch_backend import tensors
from hloom.torch_backend.tensors import Tensor

T = TypeVar("T")

_SUBTRACT, _CONVERT = torch.ops.aten.sub.Tensor, torch.ops.aten._to_copy.default
_derivations = Derivations()
# A later tensor or storage may get the `id` and the address of an old one, but not its number.
_numbers, _next_number = WeakIdKeyDictionary(), itertools.count()
_version = attrgetter("_version")


def may_freeze(tensor: Tensor) -> bool:
    """State such as a cache is changed by other graphs, which only a version counter shows."""
    return isinstance(tensor, torch.nn.Parameter) or not tensor.is_inference()


class _Known(NamedTuple, Generic[T]):
    """A value, and the addresses and versions that its weights had."""

    value: T
    state: Sequence[int]
    references: Sequence[Any]


class _ByWeights(Generic[T]):
    """What `make` gives for a list of weights, until one of them changes or is gone."""

    def __init__(self, make: Callable[[list[Tensor]], T]) -> None:
        self._make = make
        self._known: dict[tuple[int, ...], _Known[T]] = {}

    def __call__(self, weights: list[Tensor]) -> T:
        counted = itertools.filterfalse(torch.Tensor.is_inference, weights)
        state = [*map(torch.Tensor.data_ptr, weights), *map(_version, counted)]
        key = tuple(map(id, weights))
        found = self._known.get(key)
        if found is None or found.state != state:
            # Its memory is given back before more is taken.
            found = None
            self._known.pop(key, None)
            forget = partial(_forget, weakref.ref(self), key)
            # After assignments to `.data`, new memory may have the address of what was freed.
            owners = [*weights, *(weight.untyped_storage() for weight in weights)]
            references = [weakref.ref(owner, forget) for owner in owners]
            found = self._known[key] = _Known(self._make(weights), state, references)
        return found.value


def _forget(owner: "weakref.ref[_ByWeights[Any]]", key: tuple[int, ...], _: object) -> None:
    if (memo := owner()) is not None:
        memo._known.pop(key, None)


class Derived(NamedTuple):
    arrays: Sequence[Array]
    addresses: Sequence[int]


class Frozen:
    """The derived arguments of `image`, for each set of weights that it is called with."""

    def __init__(self, image: Image, settings: Settings) -> None:
        self._positions = sorted({at for derived in image.derived for at in derived.positions})
        self._derived = _ByWeights(partial(_derive, image, settings, self._positions))

    def derived(self, arguments: Sequence[Tensor]) -> Derived:
        return self._derived(list(map(arguments.__getitem__, self._positions)))


def _derive(
    image: Image, settings: Settings, positions: Sequence[int], weights: list[Tensor]
) -> Derived:
    fixed = dict(zip(positions, map(_fixed, weights), strict=True))
    arrays = _derivations.arguments(image, fixed, partial(programs.derivation, settings))
    return Derived(arrays, list(map(memory.address, arrays)))


class ZeroPoints:
    """Finds the zero points that are all zero. Subtracting them is a fifth of a step of decoding.

    `candidates` are the positions among `inputs` of the weights that may be frozen.
    """

    def __init__(self, inputs: Sequence[Node], candidates: Iterable[int]) -> None:
        self._positions = [i for i in candidates if _is_zero_point(inputs[i])]
        self._zeros = _ByWeights(partial(_zeros, self._positions))

    def zeros(self, arguments: Sequence[Tensor]) -> tuple[int, ...]:
        if not self._positions:
            return ()
        return self._zeros(list(map(arguments.__getitem__, self._positions)))


def _is_zero_point(node: Node) -> bool:
    def is_subtracted(x: Node) -> bool:
        return any(
            user.args[1] is x if user.target is _SUBTRACT else is_cast(user) and is_subtracted(user)
            for user in x.users
        )

    def is_cast(x: Node) -> bool:
        return x.target is _CONVERT or bool(getattr(x.target, "is_view", False))

    return tensors.element_type(node.meta["val"].dtype).is_integer and is_subtracted(node)


def _zeros(positions: Sequence[int], weights: list[Tensor]) -> tuple[int, ...]:
    pairs = zip(positions, weights, strict=True)
    return tuple(i for i, x in pairs if may_freeze(x) and not tensors.to_array(x).any())


def _fixed(weight: Tensor) -> Fixed:
    owners, address = (weight, weight.untyped_storage()), weight.data_ptr()
    numbers = tuple(_numbers.setdefault(owner, next(_next_number)) for owner in owners)
    version = None if weight.is_inference() else _version(weight)
    return Fixed((numbers, address, version, tensors.layout(weight)), address)
