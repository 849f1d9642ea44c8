"""The errors that hloom raises."""

import re
import traceback
from typing import TYPE_CHECKING

# `import hloom` runs this file, and must not load MLIR: JAX does it whenever it starts.
if TYPE_CHECKING:
    from hloom.dialect.bindings import Operation


class Error(Exception):
    """Something is wrong with a module, an option or a call."""


class CompileError(Error):
    """A module cannot be read or compiled."""


class UnsupportedError(CompileError):
    """A valid module uses an op or a type that hloom does not compile."""


class ShapeError(CompileError):
    """The shapes that reach an op break its constraints, or fail an assertion."""


class ArgumentError(Error, TypeError):
    """A call has the wrong number, dtype or shape of arguments."""


class ExecutionError(Error):
    """A compiled program could not run to its end."""


def location_position(location: object) -> str:
    """An MLIR location as `file:line:column`."""
    found = re.search(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)', str(location))
    return "{}:{}:{}".format(*found.groups()) if found else "unknown location"


def source_position(op: "Operation") -> str:
    """Where `op` comes from, as `file:line:column`."""
    return location_position(op.location)


def describe_exception(error: BaseException, file: str) -> str:
    """The type and message of `error`, and the last line of `file` that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f" ({file}, line {frame.lineno})" for frame in frames if frame.filename == file]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"


def unsupported(op: "Operation", reason: str = "is not supported") -> UnsupportedError:
    """An error that names `op` and its source line."""
    return UnsupportedError(f"{source_position(op)}: {op.operation.name} {reason}")
