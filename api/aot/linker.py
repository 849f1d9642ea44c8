"""Running `cc`, which only assembles and links: all the code comes from LLVM."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from hloom.aot import wrapper
from hloom.dialect import abi
from hloom.dialect.constants import Array
from hloom.dialect.errors import Error

# The inputs have fixed names in a folder of their own, so no path of the user's reaches `cc`.
_CONSTANTS = "constants.bin"
_DATA = "data.s"
_EXPORTS = "exports.map"

# On x86-64, a large section lies beyond the rest, where its size puts nothing out of reach.
_CONSTANTS_SECTION = ".lrodata" if platform.machine() == "x86_64" else ".rodata"


def write_constants(constants: Iterable[Array], folder: Path) -> None:
    """Write their elements, and assembly text that includes those and lists their addresses."""
    addresses = []
    with (folder / _CONSTANTS).open("wb") as file:
        for constant in constants:
            addresses.append(f"    .quad .Lelements + {file.tell()}\n")
            file.write(np.ascontiguousarray(constant).reshape(-1).view(np.uint8).data)
            file.write(bytes(-constant.nbytes % abi.ALIGNMENT))
    (folder / _DATA).write_text(f"""\
    .section {_CONSTANTS_SECTION},"a"
    .balign 4096
.Lelements:
    .incbin "{_CONSTANTS}"

    .section .data.rel.ro,"aw"
    .balign 8
    .globl {wrapper.CONSTANTS}
{wrapper.CONSTANTS}:
{"".join(addresses)}
    .section .note.GNU-stack,"",%progbits
""")


def link(name: str, objects: Sequence[bytes], folder: Path) -> Path:
    """Make the library of the function `name` from `objects` and the constants in `folder`."""
    library = f"lib{name}.so"
    files = [f"code{index}.o" for index in range(len(objects))]
    for file, code in zip(files, objects, strict=True):
        (folder / file).write_bytes(code)
    (folder / _EXPORTS).write_text(f'{{ global: "{name}"; local: *; }};\n')
    flags = [
        f"-soname={library}",
        f"--version-script={_EXPORTS}",
        "--no-undefined",
        "--as-needed",
        # Workers never end, so `dlclose` must leave their code where it is.
        "-z,nodelete",
    ]
    options = ["-shared", "-pthread", "-static-libgcc", *(f"-Wl,{flag}" for flag in flags)]
    run_cc([*options, "-o", library, *files, _DATA, "-lm"], folder)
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
