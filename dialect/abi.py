"""The calling convention between compiled code and whatever runs it.

    i32 hloom_<name>(ptr buffers, ptr context)

`buffers` is an array of pointers: the arguments, the results, then the large constants. Each is
row-major and aligned to its element. No result overlaps another buffer. `context` is an array of
pointers, indexed by `Context`. The function returns a `Status`.

    void run(ptr pool, ptr task, ptr closure, i64 count)
    void task(ptr closure, i64 index, i64 worker)

`run` calls `task` once for each index below `count`, in any order, and returns when all calls have.
`worker` is below the thread count, and no two calls that overlap in time get the same one.
"""

from dataclasses import dataclass
from enum import IntEnum

from hloom.dialect import constants, graph
from hloom.dialect.bindings import Module

ALIGNMENT = 64
ENTRY_PREFIX = "hloom_"

# Attributes of the lowered module.
ARENA_BYTES = "hloom.arena_bytes"
WORKER_BYTES = "hloom.worker_bytes"
POLLS = "hloom.polls"  # present if the module has a `while`
# An op at the top of the lowered module. Its place among its like is its place in `buffers`.
CONSTANT = "stablehlo.constant"


class Context(IntEnum):
    ARENA = 0  # `Memory.total_bytes` of scratch memory, aligned to `ALIGNMENT`
    POOL = 1  # handed back to `run`
    RUN = 2
    CANCEL = 3  # an i32 that every `while` polls; once it is not zero, the call gives up


class Status(IntEnum):
    OK = 0
    CANCELLED = 1


@dataclass(frozen=True)
class Memory:
    """What a lowered module needs besides its arguments and results."""

    arena_bytes: int
    worker_bytes: int
    constants: tuple[constants.Array, ...]

    def total_bytes(self, threads: int) -> int:
        return self.arena_bytes + threads * self.worker_bytes


def take_memory(module: Module) -> Memory:
    """Remove the large constants from a lowered module, which leaves it ready for LLVM.

    The arrays are views into the module's context: copy them to let the context go.
    """
    ops = [op for op in graph.operations(module.body) if op.name == CONSTANT]
    arrays = tuple(map(constants.read, ops))
    for op in ops:
        op.erase()
    arena, worker = (graph.integer(module.operation, key) for key in (ARENA_BYTES, WORKER_BYTES))
    return Memory(arena, worker, arrays)
