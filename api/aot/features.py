"""Code that asks the CPU, on any of its architecture, whether it has some features."""

from collections.abc import Iterable

from hloom.dialect import native as n
from hloom.dialect.bindings import llvm
from hloom.dialect.native import Var
from hloom.runtime.native import system as s

_EAX, _EBX, _ECX, _EDX = range(4)
_EXTENDED = 0x80000000

# The bit of each feature, under the leaf, subleaf and register of `cpuid`.
CPUID_BITS = {
    (1, 0, _EDX): {"sse2": 26},
    (1, 0, _ECX): {
        **{"sse3": 0, "ssse3": 9, "fma": 12, "cx16": 13, "sse4.1": 19, "sse4.2": 20},
        **{"movbe": 22, "popcnt": 23, "avx": 28, "f16c": 29},
    },
    (7, 0, _EBX): {
        **{"bmi": 3, "avx2": 5, "bmi2": 8, "avx512f": 16, "avx512dq": 17, "avx512ifma": 21},
        **{"avx512cd": 28, "avx512bw": 30, "avx512vl": 31},
    },
    (7, 0, _ECX): {
        **{"avx512vbmi": 1, "avx512vbmi2": 6, "gfni": 8, "avx512vnni": 11, "avx512bitalg": 12},
        "avx512vpopcntdq": 14,
    },
    (7, 0, _EDX): {"avx512fp16": 23},
    (7, 1, _EAX): {"avxvnni": 4, "avx512bf16": 5},
    (_EXTENDED + 1, 0, _ECX): {"lzcnt": 5, "sse4a": 6},
}
# The registers that the operating system must save, as bits of XCR0, and the bit of `cpuid` that
# says that it can be asked.
_SAVED_STATE = {"avx": 0x6, "avx512f": 0xE6}
_OSXSAVE = 27

# The same for AArch64, under Linux's `AT_HWCAP` and `AT_HWCAP2`.
HWCAP_BITS = {
    16: {"neon": 1, "lse": 8, "fullfp16": 10, "dotprod": 20, "sve": 22},
    26: {"sve2": 1, "i8mm": 13, "bf16": 14},
}


def are_present(features: frozenset[str]) -> Var:
    present = s.truth(True)
    for (leaf, subleaf, register), bits in CPUID_BITS.items():
        if mask := _mask(bits, features):
            # An old CPU answers for a leaf that it lacks with another's bits.
            has_leaf = s.c_int(leaf).ule(_cpuid(leaf & _EXTENDED, 0)[_EAX])
            present &= has_leaf & _has(_cpuid(leaf, subleaf)[register], mask)
    for entry, bits in HWCAP_BITS.items():
        if mask := _mask(bits, features):
            present &= _has(s.c_call("getauxval", [s.word(entry)], n.i64()), mask)
    if state := max((_SAVED_STATE.get(feature, 0) for feature in features), default=0):
        present &= s.both(_has(_cpuid(1, 0)[_ECX], 1 << _OSXSAVE), lambda: _has(_xcr0(), state))
    return present


def _mask(bits: dict[str, int], features: Iterable[str]) -> int:
    return sum(1 << bits[feature] for feature in features if feature in bits)


def _has(word: Var, mask: int) -> Var:
    return (word & mask).eq(mask)


def _cpuid(leaf: int, subleaf: int) -> list[Var]:
    return _instruction("cpuid", ["ax", "bx", "cx", "dx"], {"ax": leaf, "cx": subleaf})


def _xcr0() -> Var:
    return _instruction("xgetbv", ["ax", "dx"], {"cx": 0})[0]


def _instruction(name: str, outputs: list[str], inputs: dict[str, int]) -> list[Var]:
    i32 = n.int_type(32)
    record = llvm.StructType.get_literal([i32] * len(outputs))
    constraints = ",".join([*(f"={{{x}}}" for x in outputs), *(f"{{{x}}}" for x in inputs)])
    operands = [s.c_int(number).value for number in inputs.values()]
    op = llvm.InlineAsmOp(record, operands, name, constraints, has_side_effects=True)
    return [Var(llvm.ExtractValueOp(i32, op.res, [index]).result) for index in range(len(outputs))]
