"""The platforms that hloom runs on. Its dependencies also install on macOS and Windows."""

import os
import sys


def require_supported() -> None:
    """Raises `ImportError` before any module can fail for a less plain reason."""
    if found := _unsupported():
        raise ImportError(
            f"hloom needs 64-bit Linux with glibc, on x86-64 or AArch64, but this is {found}."
        )


def _unsupported() -> str | None:
    if (system := sys.platform) != "linux":
        return {"darwin": "macOS", "win32": "Windows"}.get(system, system)
    if (machine := os.uname().machine) not in ("x86_64", "aarch64"):
        return f"Linux on {machine}"
    if sys.maxsize < 1 << 32:
        return "a 32-bit Python"
    try:
        os.confstr("CS_GNU_LIBC_VERSION")
    except (ValueError, OSError):
        return "Linux with another C library, such as musl"
    return None
