"""The description of a CPU, from which vector widths, register tiles and cache blocks follow."""

import platform
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from hloom.dialect.errors import CompileError


@dataclass(frozen=True)
class Target:
    """What code generation knows about the CPU.

    Attributes:
        instruction_set: "avx512", "avx2", "sse" or "neon". Only this may decide on intrinsics.
        cpu: LLVM's name for the CPU. None compiles for the host, whatever the numbers here say,
            so the tiles of any target can run anywhere.
    """

    instruction_set: str
    vector_bytes: int
    registers: int
    has_fma: bool
    l1_bytes: int = 32 << 10
    l2_bytes: int = 512 << 10
    cpu: str | None = None

    def lanes(self, element_bytes: int) -> int:
        return max(1, self.vector_bytes // element_bytes)


AVX512 = Target("avx512", vector_bytes=64, registers=32, has_fma=True, l2_bytes=1 << 20)
AVX2 = Target("avx2", vector_bytes=32, registers=16, has_fma=True)
SSE = Target("sse", vector_bytes=16, registers=16, has_fma=False, l2_bytes=256 << 10)
NEON = Target("neon", vector_bytes=16, registers=32, has_fma=True, l1_bytes=64 << 10)

TARGETS = {target.instruction_set: target for target in (AVX512, AVX2, SSE, NEON)}

# By LLVM's names. It ends the process on a CPU that its back end does not know.
_X86_CPUS = {
    **dict.fromkeys(("x86-64", "x86-64-v2", "nehalem", "sandybridge"), SSE),
    **dict.fromkeys(("haswell", "skylake"), replace(AVX2, l2_bytes=256 << 10)),
    **dict.fromkeys(("x86-64-v3", "alderlake", "znver1", "znver2", "znver3"), AVX2),
    **dict.fromkeys(("x86-64-v4", "skylake-avx512", "cascadelake", "icelake-server"), AVX512),
    **dict.fromkeys(("sapphirerapids", "znver4", "znver5"), AVX512),
}
_ARM_CPUS = dict.fromkeys(
    ("generic", "cortex-a72", "neoverse-n1", "neoverse-v1", "neoverse-v2", "apple-m1"), NEON
)


def _is_arm() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


def cpus() -> dict[str, Target]:
    """The CPUs of this machine's architecture, each with its tiles."""
    return _ARM_CPUS if _is_arm() else _X86_CPUS


def of_cpu(cpu: str) -> Target:
    """The target whose code runs on `cpu`, and perhaps not here."""
    if cpu not in cpus():
        raise CompileError(f"unknown CPU {cpu!r}; on this machine, choose from {', '.join(cpus())}")
    return replace(cpus()[cpu], cpu=cpu)


@cache
def host() -> Target:
    if _is_arm():
        return _with_host_caches(NEON)
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags:
        return _with_host_caches(AVX512)
    return _with_host_caches(AVX2 if {"avx2", "fma"} <= flags else SSE)


def _with_host_caches(target: Target) -> Target:
    sizes = {
        (cache / "level").read_text().strip(): int((cache / "size").read_text().strip("K\n")) << 10
        for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")
        if (cache / "size").exists() and (cache / "type").read_text().strip() != "Instruction"
    }
    return replace(
        target, l1_bytes=sizes.get("1", target.l1_bytes), l2_bytes=sizes.get("2", target.l2_bytes)
    )
