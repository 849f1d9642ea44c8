"""The one way from a front end's module to a program: from the disk cache, or by compiling it.

The passes take long to import, and are imported only if they have to run.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from hloom import cache
from hloom.cache import entries, keys
from hloom.cache.entries import Compiled
from hloom.compiler.loading import Loader
from hloom.compiler.options import Settings
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect import locks
from hloom.dialect.passes import Options
from hloom.runtime import Program, resident
from hloom.source import Source

resident.store = cache.remembered


def build(
    source: Source,
    entry: str,
    settings: Settings,
    custom_calls: Mapping[str, Callable[..., Any]] | None = None,
    fixed: dict[int, Any] | None = None,
) -> Program | DynamicProgram:
    options = settings.options(
        custom_calls=frozenset(custom_calls or ()), fixed=frozenset(fixed or ())
    )
    loader = Loader(partial(derivation, settings), custom_calls, fixed)
    key, found = _look_up(source, entry, options, settings)
    if found is not None:
        return loader.only(found)
    with locks.importing:
        from hloom.compiler import driver
    return driver.build(source, entry, options, settings.pipeline(), loader, key)


def compiled(source: Source, settings: Settings, **internal: Any) -> Compiled:
    """The image of `main`, whose shapes are static, for a caller that loads it itself.

    `internal` are the fields of `Options` that users do not set.
    """
    options = settings.options(**internal)
    key, found = _look_up(source, "main", options, settings)
    if found is not None:
        return found
    with locks.importing:
        from hloom.compiler import driver
    return driver.compiled(source, "main", options, settings.pipeline(), key)


def derivation(settings: Settings, text: str) -> Compiled:
    """The image of a module that derives a value from fixed arguments."""
    return compiled(Source.of(text), replace(settings, plugins=()))


def _look_up(
    source: Source, entry: str, options: Options, settings: Settings
) -> tuple[bytes | None, Compiled | None]:
    key = keys.of("module", source.held.view(), entry, options)
    return key, None if settings.plugins else entries.complete(key, source.held)
