"""The calling convention between compiled code and whatever runs it.

    i32 hloom_<name>(ptr buffers, ptr context)

`buffers` is an array of pointers: the arguments, then the results. Each is row-major. A result is
aligned to its element and overlaps no other buffer, but that one in `ALIASES` starts as its
argument, which is not read. `context` is an array of pointers, indexed by `Context`. The function
returns a `Status`.

    void run(ptr pool, ptr task, ptr closure, i64 count)
    void task(ptr closure, i64 index, i64 worker)

`run` calls `task` once for each index below `count`, in any order, and returns when all calls have.
`worker` is below the thread count, and no two calls that overlap in time get the same one.

    i32 custom_call(ptr data, ptr buffers, ptr host)

`buffers` holds the operands, then the results. Anything but zero stops the program.
"""

from enum import IntEnum

ALIGNMENT = 64
ENTRY_PREFIX = "hloom_"
LAPACK_PREFIX = "lapack_"  # of the external symbol of each routine in `LAPACK`

# A function of no arguments that runs once. Its results are the last arguments of the program.
PREPARE = "hloom.prepare"

# Attributes of the lowered module.
ARENA_BYTES = "hloom.arena_bytes"
WORKER_BYTES = "hloom.worker_bytes"
PREPARED_BYTES = "hloom.prepared_bytes"  # present if the module has a `PREPARE`
POLLS = "hloom.polls"  # present if the module has a `while`
LAPACK = "hloom.lapack"  # present if the module calls LAPACK: the names of the routines
THREADED = "hloom.threaded"  # present if any work is shared among threads
INLINES = "hloom.inlines"  # present if kernels join the entry function, which LLVM must optimise
ALIASES = "hloom.aliases"  # pairs (result, argument), flattened
CALLS = "hloom.calls"  # the `imports.IMPORT` of each custom call
# For each argument that follows the declared ones: its type, and a `dialect.image.Derivation`.
DERIVED = "hloom.derived"
# An op at the top of the lowered module. Its place among its like is its place in `CONSTANTS`.
CONSTANT = "stablehlo.constant"
FOR_PREPARE = "hloom.for_prepare"  # on a constant that only `PREPARE` reads


class Context(IntEnum):
    ARENA = 0  # `ARENA_BYTES`, then `WORKER_BYTES` for each thread, aligned to `ALIGNMENT`
    POOL = 1  # handed back to `run`
    RUN = 2
    WATCH = 3  # a `Watch`
    CONSTANTS = 4  # an array of the addresses of the large constants
    PREPARED = 5  # the results of `PREPARE`, one after another, each aligned to `ALIGNMENT`
    HOST = 6  # handed to custom calls
    EXTENTS = 7  # the entry function puts the argument of `dialect.extents` here


class Watch(IntEnum):
    """Two words through which a call can be stopped."""

    FLAG = 0  # an i32 that every `while` polls
    ASK = 1  # `i32 ask()`, called when the flag is not zero: the `Status` with which to go on


class Status(IntEnum):
    """The first five are what the function of a C library returns."""

    OK = 0
    OUT_OF_MEMORY = 1
    NULL_POINTER = 2
    UNSUPPORTED_CPU = 3
    BAD_SIZE = 4
    CANCELLED = 5
    FAILED = 6  # in a custom call


def call_symbols(index: int) -> tuple[str, str]:
    """The external symbols of the function and of the `data` of one of `CALLS`."""
    return f"hloom.call.{index}", f"hloom.call.{index}.data"
