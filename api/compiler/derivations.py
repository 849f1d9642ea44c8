"""The values that programs derive, once, from arguments that will not change."""

from array import array
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple
from weakref import WeakValueDictionary

from hloom.cache.entries import Compiled
from hloom.compiler.progress import tracking
from hloom.dialect.image import Image
from hloom.runtime import Program
from hloom.runtime.python import memory
from hloom.runtime.python.memory import Array


class Fixed(NamedTuple):
    """An argument in row-major order. Two that have one `identity` have the same elements."""

    identity: Hashable
    address: int


class Derivations:
    """Programs that need the same value share it, for as long as one of them keeps it."""

    def __init__(self) -> None:
        self._values: WeakValueDictionary[Hashable, Array] = WeakValueDictionary()

    def arguments(
        self, image: Image, fixed: Mapping[int, Fixed], compile_text: Callable[[str], Compiled]
    ) -> list[Array]:
        """The last arguments of `image`, given the fixed ones by position."""
        built: dict[str, Program] = {}
        found = []
        specs = image.signature.arguments[len(image.declared) :]
        with tracking() as progress:
            for spec, (positions, text) in zip(specs, image.derived, strict=True):
                sources = [fixed[position] for position in positions]
                key = text, *(source.identity for source in sources)
                if (value := self._values.get(key)) is None:
                    if text not in built:
                        built[text] = Program(*compile_text(text))
                    progress.enter("preparing the fixed arguments")
                    block = memory.allocate(spec.bytes, f"a {spec} derived from fixed arguments")
                    value = block.view(spec.dtype.numpy).reshape(spec.shape)
                    addresses = [*(source.address for source in sources), memory.address(value)]
                    built[text].call_at(array("Q", addresses))
                    self._values[key] = value
                found.append(value)
        return found
