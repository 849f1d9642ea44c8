"""The relocations of LLVM's large code model, in which any symbol may be anywhere.

The numbers are those of the x86-64 psABI and of Arm's "ELF for the Arm 64-bit Architecture".
"""

import struct
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from hloom.runtime.elf import Machine

# Takes memory, an offset in it, the address that this offset will have, and the symbol's address.
Patch: TypeAlias = Callable[[bytearray, int, int, int], None]

# An AArch64 branch reaches 128 MiB, so one to another object or library goes by way of a veneer.
BRANCHES = {Machine.X86_64: (), Machine.AARCH64: (282, 283)}
# These want a slot of the global offset table. A veneer holds the same address, and serves as one.
THROUGH_SLOT = {Machine.X86_64: (), Machine.AARCH64: (311, 312)}
VENEER_BYTES, SLOT_IN_VENEER = 16, 8


def veneer(target: int) -> bytes:
    """`ldr x16, .+8; br x16`, and the address."""
    return struct.pack("<IIQ", 0x58000050, 0xD61F0200, target)


def _absolute(memory: bytearray, at: int, place: int, target: int) -> None:
    struct.pack_into("<Q", memory, at, target % 2**64)


def _relative(layout: str, memory: bytearray, at: int, place: int, target: int) -> None:
    struct.pack_into(layout, memory, at, target - place)


def _insert(memory: bytearray, at: int, value: int, shift: int, width: int) -> None:
    """Set one field of an instruction."""
    (instruction,) = struct.unpack_from("<I", memory, at)
    mask = (1 << width) - 1 << shift
    struct.pack_into("<I", memory, at, instruction & ~mask | value << shift & mask)


def _in_reach(distance: int, bits: int) -> int:
    if not -(1 << bits - 1) <= distance < 1 << bits - 1:
        raise OverflowError("an address is out of an instruction's reach")
    return distance


def _move_wide(part: int, memory: bytearray, at: int, place: int, target: int) -> None:
    _insert(memory, at, target >> 16 * part, 5, 16)


def _branch(memory: bytearray, at: int, place: int, target: int) -> None:
    _insert(memory, at, _in_reach(target - place >> 2, 26), 0, 26)


def _page(memory: bytearray, at: int, place: int, target: int) -> None:
    pages = _in_reach((target >> 12) - (place >> 12), 21)
    _insert(memory, at, pages, 29, 2)
    _insert(memory, at, pages >> 2, 5, 19)


def _within_page(scale: int, memory: bytearray, at: int, place: int, target: int) -> None:
    _insert(memory, at, (target & 0xFFF) >> scale, 10, 12)


PATCHES: dict[Machine, dict[int, Patch]] = {
    Machine.X86_64: {
        1: _absolute,  # 64
        2: partial(_relative, "<i"),  # PC32
        4: partial(_relative, "<i"),  # PLT32
        24: partial(_relative, "<q"),  # PC64
    },
    Machine.AARCH64: {
        257: _absolute,  # ABS64
        260: partial(_relative, "<q"),  # PREL64
        261: partial(_relative, "<i"),  # PREL32
        264: partial(_move_wide, 0),  # MOVW_UABS_G0_NC
        266: partial(_move_wide, 1),  # MOVW_UABS_G1_NC
        268: partial(_move_wide, 2),  # MOVW_UABS_G2_NC
        269: partial(_move_wide, 3),  # MOVW_UABS_G3
        275: _page,  # ADR_PREL_PG_HI21
        277: partial(_within_page, 0),  # ADD_ABS_LO12_NC
        278: partial(_within_page, 0),  # LDST8_ABS_LO12_NC
        282: _branch,  # JUMP26
        283: _branch,  # CALL26
        284: partial(_within_page, 1),  # LDST16_ABS_LO12_NC
        285: partial(_within_page, 2),  # LDST32_ABS_LO12_NC
        286: partial(_within_page, 3),  # LDST64_ABS_LO12_NC
        299: partial(_within_page, 4),  # LDST128_ABS_LO12_NC
        311: _page,  # ADR_GOT_PAGE
        312: partial(_within_page, 3),  # LD64_GOT_LO12_NC
    },
}
