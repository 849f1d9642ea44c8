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
        size = relocations.VENEER_BYTES
        self._veneers = [{x: self._take(size, size) for x in _indirect(file)} for file in files]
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
        for file, offsets, veneers in zip(self._files, self._offsets, self._veneers, strict=True):
            for index, at in offsets.items():
                memory[at : at + file.sections[index].size] = file.read(file.sections[index])
            self._relocate(file, offsets, veneers, memory, base, known)
        return memory

    def _relocate(
        self,
        file: ObjectFile,
        offsets: Mapping[int, int],
        veneers: Mapping[int, int],
        memory: bytearray,
        base: int,
        known: Mapping[str, int],
    ) -> None:
        @cache
        def address(index: int) -> int:
            symbol = file.symbols[index]
            if symbol.section != elf.UNDEFINED:
                return base + offsets[symbol.section] + symbol.value
            return _find(file.name(symbol), known)

        def target(index: int, kind: int) -> int:
            if index in veneers and kind in relocations.THROUGH_SLOT[file.machine]:
                return base + veneers[index] + relocations.SLOT_IN_VENEER
            if index in veneers and _is_far_branch(file, index, kind):
                return base + veneers[index]
            return address(index)

        for index, at in veneers.items():
            memory[at : at + relocations.VENEER_BYTES] = relocations.veneer(address(index))
        patches = relocations.PATCHES[file.machine]
        for section, rows in file.relocations():
            for offset, kind, symbol, addend in rows if section in offsets else ():
                if kind not in patches:
                    raise CompileError(f"cannot load {file.machine.name} relocation {kind}")
                at = offsets[section] + offset
                patches[kind](memory, at, base + at, target(symbol, kind) + addend)


def _indirect(file: ObjectFile) -> list[int]:
    """The symbols of `file` that need a veneer."""
    slots = relocations.THROUGH_SLOT[file.machine]
    rows = (row for _, rows in file.relocations() for row in rows) if slots else ()
    return sorted(
        {x.symbol for x in rows if x.kind in slots or _is_far_branch(file, x.symbol, x.kind)}
    )


def _is_far_branch(file: ObjectFile, symbol: int, kind: int) -> bool:
    is_imported = file.symbols[symbol].section == elf.UNDEFINED
    return is_imported and kind in relocations.BRANCHES[file.machine]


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
