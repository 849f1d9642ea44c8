"""The description of a CPU, from which vector widths, register tiles and cache blocks follow."""

import platform
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from hloom.dialect.errors import CompileError


@dataclass(frozen=True)
class Machine:
    """How fast a core is, and how its memory behaves. The cost model and the schedules read this.

    The figures are round ones for the server cores of the last few years. They steer choices
    between strategies, so being off by a third costs little.
    """

    instructions_per_nanosecond: float = 6
    cached_bytes_per_nanosecond: float = 50
    # From the last cache or from memory.
    far_bytes_per_nanosecond: float = 16
    fma_latency: int = 4
    fma_ports: int = 2
    load_ports: int = 2
    # How many rows can each keep a pointer in a general register.
    pointer_registers: int = 8
    line_bytes: int = 64
    # How many sequential streams the hardware prefetcher follows at once.
    streams: int = 8
    # Past this many in one loop, the pointers no longer fit registers either.
    loop_streams: int = 14
    # Steps this far apart use one element of each line, and few sets of the cache.
    far_bytes: int = 1024
    # Rows that are a multiple of this apart share their cache sets.
    conflicting_bytes: int = 2048
    # Threads that write closer together than this take lines from each other, since the hardware
    # prefetches past the end of each one's part.
    owned_bytes: int = 1024
    # About what memory delivers during one of its latencies.
    in_flight_bytes: int = 4096
    # Handing work over takes under a microsecond, but moving its data to another core takes more.
    task_nanoseconds: int = 4_000


@dataclass(frozen=True)
class Target:
    """What code generation knows about the CPU.

    Attributes:
        instruction_set: "avx512", "avx2", "sse" or "neon": the family whose tiles these are.
        features: LLVM's names of the CPU's extensions. Ask `has` before using one.
        cpu: LLVM's name for the CPU. None compiles for the host, whatever the numbers here say,
            so the tiles of any target can run anywhere.
        forced: Choices of the schedule to take wherever they are valid, even if they do not pay.
    """

    instruction_set: str
    vector_bytes: int
    registers: int
    has_fma: bool
    l1_bytes: int = 32 << 10
    l2_bytes: int = 512 << 10
    cpu: str | None = None
    features: frozenset[str] = frozenset()
    machine: Machine = Machine()
    forced: frozenset[str] = frozenset()

    def lanes(self, element_bytes: int) -> int:
        return max(1, self.vector_bytes // element_bytes)

    def has(self, feature: str) -> bool:
        """Whether the code may use the instructions of `feature`."""
        return feature in self.features and (self.cpu is not None or feature in host_features())


def _with(target: Target, features: str) -> Target:
    return replace(target, features=target.features | set(features.split()))


SSE = _with(Target("sse", 16, 16, has_fma=False, l2_bytes=256 << 10), "sse2")
_V2 = _with(SSE, "sse3 ssse3 sse4.1 sse4.2 popcnt cx16")
AVX2 = _with(
    Target("avx2", 32, 16, has_fma=True, features=_V2.features),
    "avx avx2 bmi bmi2 f16c fma lzcnt movbe",
)
AVX512 = _with(
    Target("avx512", 64, 32, has_fma=True, l2_bytes=1 << 20, features=AVX2.features),
    "avx512f avx512bw avx512cd avx512dq avx512vl",
)
NEON = _with(
    Target("neon", 16, 32, has_fma=True, l1_bytes=64 << 10, machine=Machine(pointer_registers=12)),
    "neon",
)

TARGETS = {target.instruction_set: target for target in (AVX512, AVX2, SSE, NEON)}

_ICE_LAKE = _with(
    AVX512, "avx512vnni avx512vbmi avx512vbmi2 avx512ifma avx512bitalg avx512vpopcntdq gfni"
)
# By LLVM's names. It ends the process on a CPU that its back end does not know.
_X86_CPUS = {
    "x86-64": SSE,
    **dict.fromkeys(("x86-64-v2", "nehalem"), _V2),
    "sandybridge": _with(_V2, "avx"),
    **dict.fromkeys(("haswell", "skylake"), replace(AVX2, l2_bytes=256 << 10)),
    "x86-64-v3": AVX2,
    "alderlake": _with(AVX2, "avxvnni gfni"),
    **dict.fromkeys(("znver1", "znver2", "znver3"), _with(AVX2, "sse4a")),
    **dict.fromkeys(("x86-64-v4", "skylake-avx512"), AVX512),
    "cascadelake": _with(AVX512, "avx512vnni"),
    "icelake-server": _ICE_LAKE,
    "sapphirerapids": _with(_ICE_LAKE, "avx512bf16 avx512fp16 avxvnni"),
    "znver4": _with(_ICE_LAKE, "avx512bf16 sse4a"),
    "znver5": _with(_ICE_LAKE, "avx512bf16 avxvnni sse4a"),
}
_ARM_CPUS = {
    **dict.fromkeys(("generic", "cortex-a72"), NEON),
    **dict.fromkeys(("neoverse-n1", "apple-m1"), _with(NEON, "dotprod fullfp16 lse")),
    "neoverse-v1": _with(NEON, "dotprod fullfp16 lse bf16 i8mm sve"),
    "neoverse-v2": _with(NEON, "dotprod fullfp16 lse bf16 i8mm sve sve2"),
}

# Linux's names of features, where they are not LLVM's less any underscore.
_LINUX_NAMES = {
    "abm": "lzcnt",
    "asimd": "neon",
    "asimddp": "dotprod",
    "asimdhp": "fullfp16",
    "atomics": "lse",
    "bmi1": "bmi",
    "pni": "sse3",
    "sse4_1": "sse4.1",
    "sse4_2": "sse4.2",
}


def _is_arm() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


def cpus() -> dict[str, Target]:
    """The CPUs of this machine's architecture, each with its tiles."""
    return _ARM_CPUS if _is_arm() else _X86_CPUS


def oldest_cpu() -> str:
    """The CPU whose code runs on all of this machine's architecture."""
    return "generic" if _is_arm() else "x86-64"


def of_cpu(cpu: str) -> Target:
    """The target whose code runs on `cpu`, and perhaps not here."""
    if cpu not in cpus():
        raise CompileError(f"unknown CPU {cpu!r}; on this machine, choose from {', '.join(cpus())}")
    return replace(cpus()[cpu], cpu=cpu)


@cache
def host_features() -> frozenset[str]:
    """Those of this CPU's features that any known CPU of its architecture has."""
    with Path("/proc/cpuinfo").open() as lines:
        flags = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    found = {_LINUX_NAMES.get(flag, flag.replace("_", "")) for flag in flags.split()}
    known = frozenset().union(*(target.features for target in cpus().values()))
    return known & found | (NEON if _is_arm() else SSE).features


@cache
def host() -> Target:
    features = host_features()
    family = next(x for x in (AVX512, AVX2, SSE, NEON) if x.features <= features)
    return _with_host_caches(replace(family, features=features))


def _with_host_caches(target: Target) -> Target:
    sizes = {
        (cache / "level").read_text().strip(): int((cache / "size").read_text().strip("K\n")) << 10
        for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")
        if (cache / "size").exists() and (cache / "type").read_text().strip() != "Instruction"
    }
    return replace(
        target, l1_bytes=sizes.get("1", target.l1_bytes), l2_bytes=sizes.get("2", target.l2_bytes)
    )
