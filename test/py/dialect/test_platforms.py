"""`import hloom` on other platforms, each imitated in a process of its own."""

import subprocess
import sys

import pytest

MACHINE = "os.uname = lambda real=os.uname(): os.uname_result([*real[:4], {!r}])"


@pytest.mark.parametrize(
    ("imitation", "found"),
    [
        ("sys.platform = 'darwin'; del os.sched_getaffinity", "macOS"),
        ("sys.platform = 'win32'; del os.register_at_fork, os.uname, os.confstr", "Windows"),
        ("sys.platform = 'freebsd14'", "freebsd14"),
        (MACHINE.format("riscv64"), "Linux on riscv64"),
        ("sys.maxsize = 2**31 - 1", "a 32-bit Python"),
        (
            "os.confstr = lambda name, real=os.confstr: real('unknown')",
            "Linux with another C library, such as musl",
        ),
    ],
)
def test_an_unsupported_platform_is_named(imitation, found):
    script = f"import os, sys; {imitation}; import hloom"
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert errors.splitlines()[-1] == (
        "ImportError: hloom needs 64-bit Linux with glibc, on x86-64 or AArch64, "
        f"but this is {found}."
    )
