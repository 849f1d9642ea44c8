"""A CPU compiler for StableHLO."""

from typing import TYPE_CHECKING

from hloom.dialect.errors import (
    ArgumentError,
    CompileError,
    Error,
    ExecutionError,
    UnsupportedError,
)
from hloom.dialect.locks import import_module

__all__ = [
    "ArgumentError",
    "CompileError",
    "Error",
    "Executable",
    "ExecutionError",
    "UnsupportedError",
    "compile",
    "install",
    "jit",
]

# Importing any subpackage runs this file, so the layers above it load only on first use.
_HOMES = {
    "compile": "hloom.compiling",
    "Executable": "hloom.compiler.executable",
    "install": "hloom.jax_backend",
    "jit": "hloom.jax_backend",
}

if TYPE_CHECKING:
    from hloom.compiler.executable import Executable
    from hloom.compiling import compile
    from hloom.jax_backend import install, jit
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'hloom' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return __all__
