"""The functions of an object file, disassembled."""

from collections.abc import Iterator

from hloom.dialect.locks import import_module
from hloom.runtime.elf import Machine, ObjectFile


def disassemble(data: bytes) -> dict[str, str]:
    """The listing of each function, by name."""
    capstone, file = import_module("capstone"), ObjectFile(data)
    if file.machine == Machine.AARCH64:
        decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    else:
        decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    decoder.skipdata = True
    targets = dict(_targets(file))
    listings = {}
    for function in (symbol for symbol in file.symbols if symbol.is_function):
        code = file.read(file.sections[function.section])[function.value :][: function.size]
        lines = [f"{file.name(function)}:"]
        for at, size, mnemonic, operands in decoder.disasm_lite(code, 0):
            places = ((function.section, function.value + at + i) for i in range(size))
            comment = "".join(f"  // {targets[place]}" for place in places if place in targets)
            lines.append(f"{at:6x}  {mnemonic:<14} {operands}{comment}".rstrip())
        listings[file.name(function)] = "\n".join(lines)
    return listings


def _targets(file: ObjectFile) -> Iterator[tuple[tuple[int, int], str]]:
    """The section and offset of each address that the loader fills in, and what it names."""
    starts = {(x.section, x.value): x for x in file.symbols if x.is_function}
    for section, relocations in file.relocations():
        for offset, _, index, addend in relocations:
            symbol = file.symbols[index]
            function = starts.get((symbol.section, symbol.value + addend))
            suffix = f"{addend:+#x}" if addend and not function else ""
            yield (section, offset), file.name(function or symbol) + suffix
