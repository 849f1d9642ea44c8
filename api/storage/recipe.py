"""What a compilation was given, and the stored form of that. docs/distributed.md has the format.

Users keep these bytes, so `decode` must read every version that a release has written.
"""

import hashlib
import json
import struct
from dataclasses import dataclass
from importlib import metadata

from hloom.dialect.errors import Error

VERSION = 1

_MAGIC = b"HLOOMEXE"
# The magic, the version, and the SHA-256 of what follows.
_PREFIX = struct.Struct("<8sI32s")
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Recipe:
    """All that `hloom.compile` takes but the module. None leaves a choice to each machine.

    Attributes:
        name: What errors call the module.
        plugins: The name and the source of each.
    """

    name: str
    entry: str
    threads: int | None
    fast_math: bool
    logistic: str
    disable: tuple[str, ...]
    target: str | None
    plugins: tuple[tuple[str, bytes | None], ...]


def encode(recipe: Recipe, artifact: bytes) -> bytes:
    header = {
        "producer": f"hloom {metadata.version('hloom')}",
        "name": recipe.name,
        "entry": recipe.entry,
        "threads": recipe.threads,
        "fast_math": recipe.fast_math,
        "logistic": recipe.logistic,
        "disable": recipe.disable,
        "target": recipe.target,
        "plugins": [name for name, _ in recipe.plugins],
    }
    sections = [json.dumps(header).encode(), artifact]
    for name, source in recipe.plugins:
        assert source is not None, name
        sections.append(source)
    pieces = [piece for section in sections for piece in (_LENGTH.pack(len(section)), section)]
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return b"".join([_PREFIX.pack(_MAGIC, VERSION, digest.digest()), *pieces])


def checked_digest(data: bytes) -> bytes:
    """What identifies stored bytes, once they are known to be whole and of a known version."""
    if not isinstance(data, bytes) or len(data) < _PREFIX.size or not data.startswith(_MAGIC):
        raise _corrupt("it does not start as one does")
    _, version, digest = _PREFIX.unpack_from(data)
    if version > VERSION:
        raise Error(
            f"the pickled executable has format version {version}, but hloom "
            f"{metadata.version('hloom')} reads only up to version {VERSION}; upgrade hloom"
        )
    if not version or hashlib.sha256(memoryview(data)[_PREFIX.size :]).digest() != digest:
        raise _corrupt("its checksum does not match")
    return bytes(digest)


def decode(data: bytes) -> tuple[Recipe, bytes]:
    """The recipe and the artifact in bytes that `checked_digest` accepts."""
    sections, position = [], _PREFIX.size
    try:
        while position < len(data):
            start = position + _LENGTH.size
            position = start + _LENGTH.unpack_from(data, position)[0]
            sections.append(data[start:position])
        text, artifact, *sources = sections
        header = json.loads(text)
        recipe = Recipe(
            name=header["name"],
            entry=header["entry"],
            threads=header["threads"],
            fast_math=header["fast_math"],
            logistic=header["logistic"],
            disable=tuple(header["disable"]),
            target=header["target"],
            plugins=tuple(zip(header["plugins"], sources, strict=True)),
        )
    except (struct.error, KeyError, TypeError, ValueError) as error:
        raise _corrupt(f"its sections are malformed ({error})") from None
    return recipe, artifact


def _corrupt(reason: str) -> Error:
    return Error(f"the pickled executable is corrupt: {reason}")
