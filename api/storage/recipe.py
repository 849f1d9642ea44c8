"""What a compilation was given, and the stored form of that. docs/distributed.md has the format.

Users keep these bytes, so `decode` must read every version that a release has written.
"""

import hashlib
import json
import struct
from dataclasses import dataclass, fields
from typing import Any

from hloom.compiler.options import NAMES, Settings
from hloom.compiler.plugins import Plugin
from hloom.dialect import locks
from hloom.dialect.errors import Error

VERSION = 1

_MAGIC = b"HLOOMEXE"
# The magic, the version, and the SHA-256 of what follows.
_PREFIX = struct.Struct("<8sI32s")
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Recipe:
    """All that `hloom.compile` takes but the module. None leaves a choice to each machine.

    These are the fields of the stored header, so one more makes a new version.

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

    @classmethod
    def of(cls, name: str, entry: str, settings: Settings) -> "Recipe":
        plain: dict[str, Any] = {
            "disable": tuple(sorted(settings.disable)),
            "target": settings.target and settings.target.instruction_set,
            "plugins": tuple((plugin.name, plugin.source) for plugin in settings.plugins),
        }
        return cls(name, entry, **vars(settings) | plain)

    def settings(self) -> Settings:
        """This runs the plugins."""
        plugins = tuple(Plugin.from_source(name, text or b"") for name, text in self.plugins)
        # A pass or rule that this release no longer has is as good as disabled.
        known = Settings(plugins=plugins).pipeline().optional_names() if self.disable else ()
        given = {name: getattr(self, name) for name in NAMES}
        return Settings.of(
            **given | {"plugins": plugins, "disable": set(self.disable) & set(known)}
        )


def encode(recipe: Recipe, artifact: bytes) -> bytes:
    header = {
        "producer": _release(),
        **vars(recipe),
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
            f"the pickled executable has format version {version}, but "
            f"{_release()} reads only up to version {VERSION}; upgrade hloom"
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
        given: dict[str, Any] = {field.name: header[field.name] for field in fields(Recipe)}
        plugins = tuple(zip(given["plugins"], sources, strict=True))
        given.update(disable=tuple(given["disable"]), plugins=plugins)
        recipe = Recipe(**given)
    except (struct.error, KeyError, TypeError, ValueError) as error:
        raise _corrupt(f"its sections are malformed ({error})") from None
    return recipe, artifact


def _release() -> str:
    with locks.importing:
        from importlib import metadata  # It takes longer than loading a cached program.
    return f"hloom {metadata.version('hloom')}"


def _corrupt(reason: str) -> Error:
    return Error(f"the pickled executable is corrupt: {reason}")
