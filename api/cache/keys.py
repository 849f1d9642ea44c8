"""Keys, which cover all that shapes compiled code: its inputs, hloom's source and the machine."""

import dataclasses
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import takewhile
from typing import Any

import ml_dtypes
import numpy as np

from hloom.dialect import IMPORTED_AT

_PACKAGES = ("hloom", "hloom.dialect", "hloom.lowering", "hloom.runtime", "hloom.transforms")
# The lines of /proc/cpuinfo from which LLVM chooses instructions and their order.
_CPU_LINES = re.compile(
    r"^(?:vendor_id|cpu family|model|stepping|flags|Features|CPU \w+)\s*:.*", re.MULTILINE
)


def is_enabled() -> bool:
    return os.environ.get("HLOOM_CACHE") != "0"


def of(*parts: object) -> bytes | None:
    """The key of an entry, or None if the cache is not to be used."""
    if not is_enabled() or (compiler := _compiler_for_cache()) is None:
        return None
    return digest(compiler, *parts)


def digest(*parts: Any) -> bytes:
    """SHA-256 of buffers and of plain values, the same in every process."""
    found = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else ascii(_ordered(part)).encode()
        found.update(len(data).to_bytes(8, "little"))
        found.update(data)
    return found.digest()


def _ordered(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return [_ordered(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return sorted(value) if isinstance(value, frozenset) else value


@cache
def compiler() -> bytes:
    """A digest of hloom's source, of the libraries that it builds code with, and of the CPU."""
    sources = []
    for name, path in _source_files():
        with open(path, "rb") as file:
            sources += [name, file.read()]
    libraries = os.scandir(os.path.join(_folder("torch_mlir"), "_mlir_libs"))
    mlir = sorted((entry.name, entry.stat().st_size) for entry in libraries if ".so" in entry.name)
    with open("/proc/cpuinfo") as lines:
        cpu = _CPU_LINES.findall("".join(takewhile(str.strip, lines)))
    versions = (sys.version, sys.abiflags, np.__version__, ml_dtypes.__version__)
    return digest(*sources, mlir, cpu, versions, os.confstr("CS_GNU_LIBC_VERSION"))


@cache
def _compiler_for_cache() -> bytes | None:
    try:
        found = compiler()
    except OSError:
        return None
    return found if is_source_unchanged() else None


def is_source_unchanged() -> bool:
    """False if this process may run other code than the files hold, since one was edited."""
    return _is_unchanged(len(sys.modules))


@lru_cache(1)
def _is_unchanged(imported: int) -> bool:
    """Only an import brings new code in, so the answer stands until there is one."""
    try:
        times = [os.stat(path).st_ctime_ns for _, path in _source_files()]
    except OSError:
        return False
    return bool(times) and max(times) < IMPORTED_AT


def _source_files() -> Iterator[tuple[str, str]]:
    """The name in the package and the path of each."""
    for package in _PACKAGES:
        top = _folder(package)
        for folder, inner, names in os.walk(top):
            place = package + folder.removeprefix(top).replace("/", ".")
            inner[:] = sorted(
                name
                for name in inner
                if name != "__pycache__" and f"{place}.{name}" not in _PACKAGES
            )
            for name in sorted(names):
                if name.endswith(".py"):
                    yield f"{place}/{name}", f"{folder}/{name}"


@cache
def _folder(package: str) -> str:
    spec = find_spec(package)
    assert spec is not None and spec.submodule_search_locations
    return next(iter(spec.submodule_search_locations))
