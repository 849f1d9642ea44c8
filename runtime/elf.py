"""Reading a 64-bit, little-endian ELF object file."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

HEADER_BYTES = 64
UNDEFINED = 0  # the section of a symbol that the file imports

_SYMBOL_TABLE, _RELOCATIONS, _ZEROS = 2, 4, 8
_WRITABLE, _ALLOCATED = 1, 2
_FUNCTION = 2


class Machine(IntEnum):
    X86_64 = 62
    AARCH64 = 183


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    @property
    def is_allocated(self) -> bool:
        return bool(self.flags & _ALLOCATED)

    @property
    def is_writable(self) -> bool:
        return bool(self.flags & _WRITABLE)


class Symbol(NamedTuple):
    name: int
    info: int
    other: int
    section: int
    value: int
    size: int

    @property
    def is_function(self) -> bool:
        return self.info & 0xF == _FUNCTION

    @property
    def is_global(self) -> bool:
        return self.info >> 4 != 0


class Relocation(NamedTuple):
    """A place in a section that must come to hold something about an address."""

    offset: int
    kind: int
    symbol: int
    addend: int


def file_bytes(header: bytes) -> int:
    """The size of a file that ends with its table of sections, as LLVM's do."""
    table, stride, count = struct.unpack_from("<Q10x2H", header, 40)
    return int(table + stride * count)


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        machine, table, stride, count, self._section_names = struct.unpack_from(
            "<H20xQ10x3H", data, 18
        )
        self.machine = Machine(machine)
        self.sections = [
            Section(*struct.unpack_from("<IIQQQQIIQ", data, table + index * stride))
            for index in range(count)
        ]
        (symbols,) = (section for section in self.sections if section.type == _SYMBOL_TABLE)
        self._symbol_names = symbols.link
        self.symbols = list(map(Symbol._make, struct.iter_unpack("<IBBHQQ", self.read(symbols))))

    def read(self, section: Section) -> bytes:
        if section.type == _ZEROS:
            return bytes(section.size)
        return self._data[section.offset : section.offset + section.size]

    def section_name(self, section: Section) -> str:
        return self._string(self._section_names, section.name)

    def name(self, symbol: Symbol) -> str:
        if symbol.name:
            return self._string(self._symbol_names, symbol.name)
        return self.section_name(self.sections[symbol.section])

    def _string(self, table: int, offset: int) -> str:
        start = self.sections[table].offset + offset
        return self._data[start : self._data.index(0, start)].decode(errors="replace")

    def relocations(self) -> Iterator[tuple[int, Iterator[Relocation]]]:
        """The index of each section that has some, and those that it has."""
        for table in self.sections:
            if table.type == _RELOCATIONS:
                rows = struct.iter_unpack("<QIIq", self.read(table))
                yield table.info, map(Relocation._make, rows)
