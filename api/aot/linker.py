"""Running `cc`, which only assembles and links: all the code comes from LLVM."""

import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hloom.aot import wrapper
from hloom.dialect.errors import Error

# The inputs have fixed names in a folder of their own, so no path of the user's reaches `cc`.
CODE = "code.o"
CONSTANTS = "constants.bin"
_DATA = "data.s"
_EXPORTS = "exports.map"

# On x86-64, a large section lies beyond the rest, where its size puts nothing out of reach.
_CONSTANTS_SECTION = ".lrodata" if platform.machine() == "x86_64" else ".rodata"
_DATA_TEXT = f"""\
    .section {_CONSTANTS_SECTION},"a"
    .balign 4096
    .globl {wrapper.CONSTANTS}
{wrapper.CONSTANTS}:
    .incbin "{CONSTANTS}"

    .section .init_array,"aw"
    .balign 8
    .quad {wrapper.ON_LOAD}

    .section .note.GNU-stack,"",%progbits
"""


def link(name: str, folder: Path) -> Path:
    """Make the library of the function `name` from `CODE` and `CONSTANTS` in `folder`."""
    library = f"lib{name}.so"
    (folder / _DATA).write_text(_DATA_TEXT)
    (folder / _EXPORTS).write_text(f'{{ global: "{name}"; local: *; }};\n')
    flags = [
        f"-soname={library}",
        f"--version-script={_EXPORTS}",
        # Drops the engine's wrappers, which are compiled for this CPU whatever the target.
        "--gc-sections",
        "--no-undefined",
        "--as-needed",
        # Workers never end, so `dlclose` must leave their code where it is.
        "-z,nodelete",
    ]
    options = ["-shared", "-pthread", "-static-libgcc", *(f"-Wl,{flag}" for flag in flags)]
    run_cc([*options, "-o", library, CODE, _DATA, "-lm"], folder)
    return folder / library


def run_cc(arguments: Sequence[str], folder: Path | None = None, text: str = "") -> None:
    cc = shutil.which("cc")
    if cc is None:
        raise Error("hloom build links with cc, which is not on PATH; install GCC or Clang")
    command = [os.path.abspath(cc), *arguments]
    done = subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise Error(f"cc failed with status {done.returncode}: {cause}")
