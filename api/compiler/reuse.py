"""Compiling with the help of the disk cache, when an entry cannot be used as it stands.

It may lack constants that a pass derives. And a plugin is Python, which may read anything, so the
key has to cover what the plugins make of the module. In either case the first passes must run.
"""

import io
from collections.abc import Callable
from contextlib import suppress

from hloom.cache import entries, keys
from hloom.cache.entries import Compiled
from hloom.dialect import constants, dtypes, graph
from hloom.dialect.bindings import Module
from hloom.dialect.constants import Array
from hloom.dialect.errors import CompileError
from hloom.source import Source


class _Complete(Exception):
    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled


def compile_or_reuse(
    key: bytes,
    source: Source,
    module: Module,
    plugin_passes: int,
    lower: Callable[[Callable[[int], None]], Compiled],
) -> Compiled:
    """`lower(after)` compiles `module`, and calls `after` with the number of passes that are done.

    Plugins act in the first `plugin_passes` of them.
    """
    originals = _large_constants(module)
    entry = None

    def after(done: int) -> None:
        nonlocal key, entry
        if done == plugin_passes:
            key = keys.digest(key, _bytecode(module)) if plugin_passes else key
            entry = entries.read(key, source.held)
        if entry is not None:
            entry.offer(_large_constants(module))
            if not entry.wanted:
                raise _Complete(entry.compiled)

    try:
        after(0)
        compiled = lower(after)
    except _Complete as complete:
        return complete.compiled
    entries.write(key, source.held, compiled, originals)
    return compiled


def _bytecode(module: Module) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()


def _large_constants(module: Module) -> list[Array]:
    found = []
    for op in graph.walk(module.operation):
        if op.name == "stablehlo.constant" and constants.is_dense(op):
            # Normalisation refuses a faulty one, if the program uses it.
            with suppress(CompileError):
                is_known = str(op.result.type.element_type) in dtypes.DTYPES
                if is_known and not constants.is_splat(op):
                    found.append(constants.read(op))
    return [array for array in found if array.nbytes > entries.LARGE_BYTES]
