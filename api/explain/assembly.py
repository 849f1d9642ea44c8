"""The functions of a 64-bit ELF object file, disassembled."""

import struct
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

_AARCH64 = 183
_SYMBOL_TABLE, _RELOCATIONS = 2, 4
_FUNCTION = 2


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class _Symbol(NamedTuple):
    name: int
    info: int
    other: int
    section: int
    value: int
    size: int


class _ObjectFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.machine, table = struct.unpack_from("<H20xQ", data, 18)
        stride, count, self._section_names = struct.unpack_from("<3H", data, 58)
        self.sections = [
            _Section(*struct.unpack_from("<IIQQQQII", data, table + i * stride))
            for i in range(count)
        ]
        (symbols,) = (section for section in self.sections if section.type == _SYMBOL_TABLE)
        self._symbol_names = symbols.link
        self.symbols = [_Symbol(*x) for x in struct.iter_unpack("<IBBHQQ", self.read(symbols))]
        self.functions = [symbol for symbol in self.symbols if symbol.info & 0xF == _FUNCTION]

    def read(self, section: _Section) -> bytes:
        return self._data[section.offset : section.offset + section.size]

    def code(self, function: _Symbol) -> bytes:
        start = self.sections[function.section].offset + function.value
        return self._data[start : start + function.size]

    def name(self, symbol: _Symbol) -> str:
        if symbol.name:
            return self._string(self._symbol_names, symbol.name)
        return self._string(self._section_names, self.sections[symbol.section].name)

    def _string(self, table: int, offset: int) -> str:
        start = self.sections[table].offset + offset
        return self._data[start : self._data.index(0, start)].decode(errors="replace")

    def relocations(self) -> Iterator[tuple[tuple[int, int], str]]:
        """The section and offset of each address that the linker fills in, and what it names."""
        starts = {(function.section, function.value): function for function in self.functions}
        for section in (s for s in self.sections if s.type == _RELOCATIONS):
            for offset, info, addend in struct.iter_unpack("<QQq", self.read(section)):
                symbol = self.symbols[info >> 32]
                function = starts.get((symbol.section, symbol.value + addend))
                suffix = f"{addend:+#x}" if addend and not function else ""
                yield (section.info, offset), self.name(function or symbol) + suffix


def disassemble(data: bytes) -> dict[str, str]:
    """The listing of each function, by name."""
    capstone, file = import_module("capstone"), _ObjectFile(data)
    if file.machine == _AARCH64:
        decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    else:
        decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    decoder.skipdata = True
    targets = dict(file.relocations())
    listings = {}
    for function in file.functions:
        lines = [f"{file.name(function)}:"]
        for at, size, mnemonic, operands in decoder.disasm_lite(file.code(function), 0):
            places = ((function.section, function.value + at + i) for i in range(size))
            comment = "".join(f"  // {targets[place]}" for place in places if place in targets)
            lines.append(f"{at:6x}  {mnemonic:<14} {operands}{comment}".rstrip())
        listings[file.name(function)] = "\n".join(lines)
    return listings
