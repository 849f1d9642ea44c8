"""The one way from a front end's module to a program."""

from typing import Any

from hloom.compiler.options import Settings
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect import locks
from hloom.runtime import Program
from hloom.source import Source


def build(
    source: Source, entry: str, settings: Settings, **internal: Any
) -> Program | DynamicProgram:
    """`internal` are the fields of `Options` that users do not set."""
    with locks.importing:
        from hloom.compiler import driver
    return driver.build(source, entry, settings.options(**internal), settings.pipeline())
