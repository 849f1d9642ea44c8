"""Which names a library's function may have."""

import ctypes
import re

from hloom.aot import linker
from hloom.dialect.errors import Error

# Leaves room in a file name for what goes around it.
_MAX_LENGTH = 200

# Of C23, C++23 and their GNU dialects, with the two names that C++ takes at the top level.
_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long main mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    restrict return short signed sizeof static static_assert static_cast std struct switch template
    this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned
    using virtual void volatile wchar_t while xor xor_eq
"""
_HEADERS = """
    assert complex ctype dlfcn errno fenv float inttypes limits locale math pthread sched setjmp
    signal stdarg stdatomic stdbool stddef stdint stdio stdlib string time unistd wchar wctype
"""
# A file of ours with one of these names would hide the system's from `cc -I DIR -L DIR`.
_SYSTEM_FILES = f"{_HEADERS} alloca endian features strings c dl gcc gcc_s m rt"


def check(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        fault = "is not a C identifier: use ASCII letters, digits and _, and start with a letter"
    elif len(name) > _MAX_LENGTH:
        fault = f"is longer than {_MAX_LENGTH} characters"
    elif name in _KEYWORDS.split() or name.startswith("_") or "__" in name:
        fault = "is reserved in C or C++"
    elif _is_in_c_library(name):
        fault = "is taken by the C library"
    elif name in _SYSTEM_FILES.split():
        fault = f"would have lib{name}.so or {name}.h hide the system's file"
    else:
        return
    raise Error(f"the name {name!r} {fault}; choose another --name")


def _is_in_c_library(name: str) -> bool:
    """An exported symbol would replace libc's in the whole program; a macro or type would clash."""
    includes = "".join(f"#include <{header}.h>\n" for header in _HEADERS.split())
    probe = f"#ifdef {name}\n#error\n#endif\nstruct _Probe;\nint {name}(struct _Probe *);\n"
    flags = ["-fsyntax-only", "-D_GNU_SOURCE", "-x", "c", "-"]
    try:
        linker.run_cc(flags, text=includes + probe)
    except Error:
        # This raises if the fault is the compiler's own.
        linker.run_cc(flags, text=includes)
        return True
    try:
        ctypes.CDLL("libm.so.6")[name]  # The search goes on into libc.
    except AttributeError:
        return False
    return True
