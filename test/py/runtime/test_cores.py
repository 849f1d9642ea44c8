import os

import pytest

from hloom.dialect.errors import Error
from hloom.runtime import cores, default_threads


def test_the_environment_decides(monkeypatch):
    monkeypatch.setenv("HLOOM_NUM_THREADS", " 7 ")
    assert default_threads() == 7


@pytest.mark.parametrize("setting", ["0", "-1", "two", "1.5", "100000", "9" * 5000])
def test_nonsense_is_refused(monkeypatch, setting):
    monkeypatch.setenv("HLOOM_NUM_THREADS", setting)
    with pytest.raises(Error, match="HLOOM_NUM_THREADS must be a whole number"):
        default_threads()


@pytest.mark.parametrize(("quotas", "expected"), [([], 6), ([8], 6), ([4, 2], 2)])
def test_affinity_is_capped_by_quotas(monkeypatch, quotas, expected):
    monkeypatch.delenv("HLOOM_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)))
    monkeypatch.setattr(cores, "cpu_quotas", lambda: quotas)
    monkeypatch.setattr(cores, "_least_quota", cores._least_quota.__wrapped__)
    assert default_threads() == expected


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "300000 100000"}, [3]),
        ("0::/a", {"other/cpu.max": "100000 100000"}, []),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/outside/the/container",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            [1],
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_quotas_of_both_cgroup_versions(tmp_path, groups, files, expected):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**contents, "proc/self/cgroup": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cores.cpu_quotas(tmp_path)) == expected
