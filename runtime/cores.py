"""How many threads this process should use."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hloom.dialect.errors import Error

MAX_THREADS = 1024
# Where each version of cgroups keeps a quota and its period, by the name of the controller.
CPU_CONTROLLERS = {
    "": ("sys/fs/cgroup", ["cpu.max"]),
    "cpu": ("sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]),
}


def default_threads() -> int:
    """`HLOOM_NUM_THREADS`, else the cores that this process may use, capped by its CPU quota."""
    setting = os.environ.get("HLOOM_NUM_THREADS", "").strip()
    if not setting:
        return usable_cores()
    if not (setting.isdecimal() and len(setting) < 10 and 1 <= int(setting) <= MAX_THREADS):
        raise Error(
            f"HLOOM_NUM_THREADS must be a whole number from 1 to {MAX_THREADS}, not {setting!r}"
        )
    return int(setting)


def usable_cores() -> int:
    return min(len(os.sched_getaffinity(0)), _least_quota())


@cache
def _least_quota() -> int:
    return min([MAX_THREADS, *cpu_quotas()])


def cpu_quotas(root: Path = Path("/")) -> Iterator[int]:
    """The CPU quota, in cores rounded up, of each cgroup around this process that has one."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        for controller in CPU_CONTROLLERS.keys() & controllers.split(","):
            top, files = CPU_CONTROLLERS[controller]
            # A parent's quota binds too, and a container may see its own group as the top one.
            group = Path(name.lstrip("/"))
            for folder in (group, *group.parents):
                match " ".join(_read(root / top / folder / file) for file in files).split():
                    case [quota, period] if quota.isdecimal():
                        yield math.ceil(int(quota) / int(period))


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
