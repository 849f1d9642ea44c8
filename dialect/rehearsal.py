"""Has another process read bytecode first.

MLIR's bytecode reader trusts its input: on a damaged file it may abort, fault or ask for terabytes.
The process is a new one, because a fork would inherit the locks that other threads hold.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hloom.dialect import capi
from hloom.dialect.errors import Error

_SCRIPT = Path(__file__).with_name("trial_reader.py")


def survives(data: bytes | int, size: int, is_artifact: bool, with_jaxlib: bool) -> bool:
    """Whether reading `size` bytes, or a file descriptor, ends in a module or in an error."""
    reader = ["jaxlib", *map(str, sys.path)] if with_jaxlib else ["library", capi.LIBRARY._name]
    form = "artifact" if is_artifact else "bytecode"
    feed: Any = {"input": data} if isinstance(data, bytes) else {"stdin": data}
    try:
        # In a session of its own, so that a Ctrl-C that the program handles is no sign of damage.
        ended = subprocess.run(
            [sys.executable or "", "-I", "-S", _SCRIPT, str(size), form, *reader],
            capture_output=True,
            start_new_session=True,
            **feed,
        )
    except OSError as error:
        raise Error(f"cannot start {sys.executable!r} to check bytecode: {error}") from None
    # Its output tells, since a program that ignores SIGCHLD never sees an exit status.
    stages = ended.stdout.split()
    if b"started" not in stages:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Error(f"cannot start {sys.executable!r} to check bytecode: {cause}")
    return b"survived" in stages
