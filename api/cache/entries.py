"""The entry of a compiled module: its image, and where each of its constants comes from.

A large constant is not stored. Most stand in the source, as bytes or in hexadecimal, and the entry
says where. For one that a pass derives, it has only a digest, by which to know it again.
"""

import binascii
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hloom.cache import keys, store
from hloom.dialect.image import Image
from hloom.source.held import Held

if TYPE_CHECKING:
    from hloom.dialect.constants import Array

LARGE_BYTES = 16 << 10
# Tables that hloom makes up itself, such as an FFT's, are kept up to this size.
_TABLE_BYTES = 256 << 10
_MAX_FULL_SEARCHES = 16
_STORED, _RAW, _HEXADECIMAL, _DERIVED = "stored", "raw", "hexadecimal", "derived"


class Compiled(NamedTuple):
    image: Image
    constants: Sequence["Array"]


@dataclass
class Entry:
    """
    Attributes:
        constants: As `image.constants` lists them, with None for each that is still to be derived.
        wanted: The digests of those, by their place.
    """

    image: Image
    constants: list[Any]
    wanted: dict[int, str]

    @property
    def compiled(self) -> Compiled:
        return Compiled(self.image, self.constants)

    def offer(self, candidates: Iterable["Array"]) -> None:
        """Take the derived constants that are among `candidates`."""
        sizes = {self.image.constants[index].spec.bytes for index in self.wanted}
        found = {_digest(array): array for array in candidates if array.nbytes in sizes}
        for index, digest in list(self.wanted.items()):
            if digest in found:
                self.constants[index] = _typed(self.image, index, _bytes(found[digest]))
                del self.wanted[index]


def complete(key: bytes | None, source: Held) -> Compiled | None:
    """What the entry holds, if there is one and it needs no pass."""
    entry = read(key, source)
    return None if entry is None or entry.wanted else entry.compiled


def read(key: bytes | None, source: Held) -> Entry | None:
    if (data := store.read(key)) is None:
        return None
    start = data.index(b"\n") + 1
    image_bytes, origins = json.loads(data[:start])
    entry = Entry(Image.from_bytes(data[start : start + image_bytes]), [], {})
    stored = memoryview(data)[start + image_bytes :]
    text = source.view()
    for index, (kind, at) in enumerate(origins):
        size = entry.image.constants[index].spec.bytes
        elements: bytes | memoryview
        if kind == _DERIVED:
            entry.wanted[index] = at
            entry.constants.append(None)
            continue
        if kind == _HEXADECIMAL:
            elements = binascii.unhexlify(text[at : at + 2 * size])
        else:
            elements = (stored if kind == _STORED else text)[at : at + size]
        entry.constants.append(_typed(entry.image, index, elements))
    return entry


def write(key: bytes, source: Held, compiled: Compiled, originals: Sequence["Array"]) -> None:
    """`originals` are the large constants of the module as it was parsed, in their order."""
    image, constants = compiled
    used = set(map(_identity, constants))
    places = dict(_search(source, [array for array in originals if _identity(array) in used]))
    origins: list[tuple[str, int | str]] = []
    stored = bytearray()
    for array in constants:
        if _identity(array) in places:
            origins.append(places[_identity(array)])
        elif array.nbytes <= (LARGE_BYTES if originals else _TABLE_BYTES):
            origins.append((_STORED, len(stored)))
            stored += _bytes(array)
        else:
            origins.append((_DERIVED, _digest(array)))
    code = image.to_bytes()
    store.write(key, b"".join([json.dumps([len(code), origins]).encode(), b"\n", code, stored]))


def _search(source: Held, arrays: Sequence["Array"]) -> Iterator[tuple[object, tuple[str, int]]]:
    """Where `arrays` stand. Each is likely to follow the last, so one pass finds nearly all."""
    text = source.read() if arrays else b""
    is_binary, position, full_searches = b"\0" in text, 0, 0
    for array in arrays:
        wanted = bytes(_bytes(array)) if is_binary else binascii.hexlify(_bytes(array)).upper()
        if (at := text.find(wanted, position)) < 0:
            full_searches += 1
            at = text.find(wanted)
        if at < 0 and not is_binary:
            at = text.find(wanted.lower())
        if at >= 0:
            yield _identity(array), (_RAW if is_binary else _HEXADECIMAL, at)
            position = at + len(wanted)
        if full_searches == _MAX_FULL_SEARCHES:
            return


def _identity(array: "Array") -> object:
    """What views of one constant of a context share."""
    return array.ctypes.data, array.nbytes, array.flags.c_contiguous


def _bytes(array: "Array") -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _digest(array: "Array") -> str:
    return keys.digest(_bytes(array)).hex()


def _typed(image: Image, index: int, elements: bytes | memoryview) -> "Array":
    spec = image.constants[index].spec
    return np.require(np.frombuffer(elements, spec.dtype.numpy).reshape(spec.shape), None, "A")
