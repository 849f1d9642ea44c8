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


def compiled(module: Any, settings: Settings) -> Compiled:
    def attempt(with_locations: bool) -> Compiled:
        text = module.operation.get_asm(binary=True, enable_debug_info=with_locations)
        source = Source(next(names(module)), text)
        found = programs.compiled(source, settings, donate=True, custom_calls=targets.of(text))
        targets.require_whole_bytes(source.name, found.image.calls)
        return found

    # Without locations the text is short, and the disk cache outlives edits of the program.
    with suppress(CompileError):
        return attempt(with_locations=False)
    return attempt(with_locations=True)
