"""AArch64 objects, linked on any machine and then read instead of run."""

import ctypes
import struct

import capstone
import pytest

from hloom.dialect.errors import CompileError
from hloom.runtime import elf, loader

ADRP, LDR, BL = 0x90000000, 0xF9400000, 0x94000000
ADR_GOT_PAGE, LD64_GOT_LO12_NC, CALL26 = 311, 312, 283
OWN, IMPORTED = 1, 2
FAR = 0x1234_5678_9AB0


def object_file(rows):
    """A function `own` of (instruction, relocation, symbol), which may refer to `imported`."""
    text = b"".join(struct.pack("<I", row[0]) for row in rows)
    relocations = b"".join(struct.pack("<QIIq", 4 * i, *row[1:], 0) for i, row in enumerate(rows))
    symbols = bytes(24) + struct.pack("<IBBHQQIBBHQQ", 1, 0x12, 0, 1, 0, 0, 5, 0x10, 0, 0, 0, 0)
    sections = [
        (0, 0, 0, 0, b""),
        (1, 6, 0, 0, text),
        (4, 0, 3, 1, relocations),
        (2, 0, 4, 1, symbols),
        (3, 0, 0, 0, b"\0own\0imported\0"),
    ]
    body = table = b""
    for kind, flags, link, info, data in sections:
        at = elf.HEADER_BYTES + len(body)
        table += struct.pack("<IIQQQQIIQQ", 0, kind, flags, 0, at, len(data), link, info, 4, 0)
        body += data
    end = elf.HEADER_BYTES + len(body)
    return struct.pack("<18xH20xQ10x3H", elf.Machine.AARCH64, end, 64, 5, 4) + body + table


def decode(address, count):
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.detail = True
    return list(decoder.disasm(ctypes.string_at(address, 4 * count), address))


def link(*rows):
    address = loader.link([object_file(rows)], {"imported": FAR}).symbols["own"]
    return address, decode(address, len(rows))


def word(address):
    return ctypes.c_uint64.from_address(address).value


@pytest.mark.parametrize("symbol", [OWN, IMPORTED])
def test_an_address_comes_from_a_slot(symbol):
    own, (page, load) = link((ADRP, ADR_GOT_PAGE, symbol), (LDR, LD64_GOT_LO12_NC, symbol))
    slot = page.operands[1].imm + load.operands[1].mem.disp
    assert word(slot) == (own if symbol == OWN else FAR)


def test_only_a_call_of_an_import_goes_through_a_veneer():
    own, (near, far, _) = link((BL, CALL26, OWN), (BL, CALL26, IMPORTED), (ADRP, ADR_GOT_PAGE, OWN))
    assert near.operands[0].imm == own
    load, jump = decode(far.operands[0].imm, 2)
    assert word(load.operands[1].imm) == FAR
    assert (jump.mnemonic, jump.operands[0].reg) == ("br", load.operands[0].reg)


def test_an_unknown_relocation_is_refused():
    with pytest.raises(CompileError, match="cannot load AARCH64 relocation 999"):
        link((ADRP, 999, OWN))
