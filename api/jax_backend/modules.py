"""Compiling a module of JAX's. The IR here belongs to jaxlib's bindings, not to hloom's."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hloom.cache.entries import Compiled
from hloom.compiler import programs
from hloom.compiler.options import Settings
from hloom.dialect.errors import CompileError, UnsupportedError, location_position
from hloom.jax_backend import stub, targets
from hloom.source import Source


def names(module: Any) -> Iterator[str]:
    """That of the module, and then those of its functions."""
    for op in (module.operation, *module.body.operations):
        if "sym_name" in op.attributes:
            yield op.attributes["sym_name"].value


def require_one_cpu(module: Any, platform: str, devices: int) -> None:
    if platform != "cpu" or devices != 1:
        ops = [op.operation for op in stub.main_of(module).regions[0].blocks[0]]
        op = next((op for op in ops if len(op.operands)), ops[0])
        place = f"{devices} devices" if platform == "cpu" else f"a {platform} device"
        raise UnsupportedError(
            f"{location_position(op.location)}: {op.name} is in {next(names(module))}, "
            f"which runs on {place}, and hloom compiles for one CPU device"
        )


def text(module: Any, with_locations: bool = False) -> bytes:
    """Without locations it is short, and the disk cache outlives edits of the program."""
    found: bytes = module.operation.get_asm(binary=True, enable_debug_info=with_locations)
    return found


def compiled(module: Any, bare: bytes, settings: Settings) -> Compiled:
    """`bare` is the module's text without locations."""

    def attempt(text: bytes) -> Compiled:
        source = Source(next(names(module)), text)
        found = programs.compiled(source, settings, donate=True, custom_calls=targets.of(text))
        targets.require_whole_bytes(source.name, found.image.calls)
        return found

    with suppress(CompileError):
        return attempt(bare)
    return attempt(text(module, with_locations=True))
