"""Object files as code in this process. No page is ever both writable and executable."""

import ctypes
import mmap
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import c_int, c_size_t, c_ssize_t
from dataclasses import dataclass
from functools import cache

from hloom.dialect import abi
from hloom.dialect.errors import CompileError, ExecutionError
from hloom.runtime import elf, relocations
from hloom.runtime.elf import ObjectFile

# Where LLVM's own calls are found: those of `math` ops, and of arithmetic that the CPU lacks.
_LIBRARIES = (None, "libm.so.6", "libgcc_s.so.1")

_process = ctypes.CDLL(None)
_mmap = ctypes.PYFUNCTYPE(c_ssize_t, c_size_t, c_size_t, c_int, c_int, c_int, c_size_t)(
    ("mmap", _process)
)
_mprotect = ctypes.PYFUNCTYPE(c_int, c_size_t, c_size_t, c_int)(("mprotect", _process))
_munmap = ctypes.PYFUNCTYPE(c_int, c_size_t, c_size_t)(("munmap", _process))


@dataclass(frozen=True)
class Code:
    """A mapping, which its owner gives to `munmap`, and the address of each public symbol."""

    address: int
    size: int
    symbols: Mapping[str, int]


def link(objects: Sequence[bytes], imports: Mapping[str, int]) -> Code:
    """Map and relocate `objects`. What neither they nor `imports` define is the process's."""
    layout = _Layout(list(map(ObjectFile, objects)))
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    base = _mmap(0, layout.size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0)
    if base == -1:
        raise ExecutionError(f"cannot allocate {layout.size:,} bytes for machine code")
    try:
        symbols = layout.public_symbols(base)
        memory = layout.relocated(base, {**imports, **symbols})
        ctypes.memmove(base, bytes(memory), layout.size)
        # Linux brings the instruction cache up to date when a page first becomes executable.
        if _mprotect(base, layout.code_bytes, mmap.PROT_READ | mmap.PROT_EXEC):
            raise ExecutionError("the system does not let this process make memory executable")
    except BaseException:
        _munmap(base, layout.size)
        raise
    return Code(base, layout.size, symbols)


class _Layout:
    """Code and constants, then veneers, and on pages of its own what is written at run time."""

    def __init__(self, files: Sequence[ObjectFile]) -> None:
        self._files = files
        self._offsets: list[dict[int, int]] = [{} for _ in files]
        self.size = 0
        self._place(writable=False)
        self._veneers = {
            file.name(symbol): self._take(relocations.VENEER_BYTES, relocations.VENEER_BYTES)
            for file in files
            if relocations.BRANCHES[file.machine]
            for symbol in file.symbols[1:]
            if symbol.section == elf.UNDEFINED
        }
        self.code_bytes = self._take(0, mmap.PAGESIZE)
        self._place(writable=True)

    def _take(self, size: int, alignment: int) -> int:
        start = self.size + -self.size % alignment
        self.size = start + size
        return start

    def _place(self, writable: bool) -> None:
        for file, offsets in zip(self._files, self._offsets, strict=True):
            for index, section in enumerate(file.sections):
                is_needed = section.is_allocated and file.section_name(section) != ".eh_frame"
                if is_needed and section.is_writable == writable:
                    offsets[index] = self._take(section.size, max(section.alignment, abi.ALIGNMENT))

    def public_symbols(self, base: int) -> dict[str, int]:
        return {
            file.name(symbol): base + offsets[symbol.section] + symbol.value
            for file, offsets in zip(self._files, self._offsets, strict=True)
            for symbol in file.symbols
            if symbol.is_global and symbol.section in offsets
        }

    def relocated(self, base: int, known: Mapping[str, int]) -> bytearray:
        memory = bytearray(self.size)
        for name, at in self._veneers.items():
            memory[at : at + relocations.VENEER_BYTES] = relocations.veneer(_find(name, known))
        for file, offsets in zip(self._files, self._offsets, strict=True):
            for index, at in offsets.items():
                memory[at : at + file.sections[index].size] = file.read(file.sections[index])
            self._relocate(file, offsets, memory, base, known)
        return memory

    def _relocate(
        self,
        file: ObjectFile,
        offsets: Mapping[int, int],
        memory: bytearray,
        base: int,
        known: Mapping[str, int],
    ) -> None:
        @cache
        def address(index: int, is_branch: bool) -> int:
            symbol = file.symbols[index]
            if symbol.section != elf.UNDEFINED:
                return base + offsets[symbol.section] + symbol.value
            name = file.name(symbol)
            return base + self._veneers[name] if is_branch else _find(name, known)

        patches, branches = relocations.PATCHES[file.machine], relocations.BRANCHES[file.machine]
        for section, rows in file.relocations():
            for offset, kind, symbol, addend in rows if section in offsets else ():
                if kind not in patches:
                    raise CompileError(f"cannot load {file.machine.name} relocation {kind}")
                at = offsets[section] + offset
                patches[kind](memory, at, base + at, address(symbol, kind in branches) + addend)


def _find(name: str, known: Mapping[str, int]) -> int:
    return known[name] if name in known else _in_process(name)


@cache
def _in_process(name: str) -> int:
    for library in _LIBRARIES:
        with suppress(AttributeError):
            return (
                ctypes.cast(ctypes.CDLL(library, os.RTLD_LOCAL)[name], ctypes.c_void_p).value or 0
            )
    raise CompileError(f"the generated code calls {name}, which this process lacks")
