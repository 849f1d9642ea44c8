"""The calling convention between compiled code and whatever runs it.

    i32 hloom_<name>(ptr buffers, ptr context)

`buffers` is an array of pointers: the arguments, the results, then the large constants. Each is
row-major. A result is aligned to its element, and overlaps no other buffer. `context` is an array
of pointers, indexed by `Context`. The function returns a `Status`.

    void run(ptr pool, ptr task, ptr closure, i64 count)
    void task(ptr closure, i64 index, i64 worker)

`run` calls `task` once for each index below `count`, in any order, and returns when all calls have.
`worker` is below the thread count, and no two calls that overlap in time get the same one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hloom.dialect import constants, graph
from hloom.dialect.bindings import Attribute, Module, Operation

ALIGNMENT = 64
ENTRY_PREFIX = "hloom_"
LAPACK_PREFIX = "lapack_"  # of the external symbol of each routine in `LAPACK`

# Attributes of the lowered module.
ARENA_BYTES = "hloom.arena_bytes"
WORKER_BYTES = "hloom.worker_bytes"
POLLS = "hloom.polls"  # present if the module has a `while`
LAPACK = "hloom.lapack"  # present if the module calls LAPACK: the names of the routines
# An op at the top of the lowered module. Its place among its like is its place in `buffers`.
CONSTANT = "stablehlo.constant"
PACKING = "hloom.packing"  # on a constant that the code reads as a `Packing`


class Context(IntEnum):
    ARENA = 0  # `Memory.total_bytes` of scratch memory, aligned to `ALIGNMENT`
    POOL = 1  # handed back to `run`
    RUN = 2
    CANCEL = 3  # an i32 that every `while` polls; once it is not zero, the call gives up


class Status(IntEnum):
    OK = 0
    CANCELLED = 1


@dataclass(frozen=True)
class Packing:
    """A strided view of a constant, whose last dimension is cut into panels of `width` elements.

    In memory the number of the panel comes after the first `outer` dimensions. Zeros fill the last.
    """

    offset: int
    shape: graph.Shape
    strides: graph.Shape
    outer: int
    width: int

    def attribute(self) -> Attribute:
        numbers = [self.offset, self.outer, self.width, *self.shape, *self.strides]
        return graph.array_attribute(numbers)

    @classmethod
    def of(cls, op: Operation) -> "Packing":
        offset, outer, width, *rest = graph.integers(op, PACKING)
        rank = len(rest) // 2
        return cls(offset, tuple(rest[:rank]), tuple(rest[rank:]), outer, width)

    def apply(self, array: constants.Array) -> constants.Array:
        strides = [stride * array.itemsize for stride in self.strides]
        view = np.lib.stride_tricks.as_strided(array.ravel()[self.offset :], self.shape, strides)
        padded = np.pad(view, [*[(0, 0)] * (view.ndim - 1), (0, -self.shape[-1] % self.width)])
        return np.moveaxis(padded.reshape(*self.shape[:-1], -1, self.width), -2, self.outer)


@dataclass(frozen=True)
class Memory:
    """What a lowered module needs besides its arguments and results."""

    arena_bytes: int
    worker_bytes: int
    # One at a time, so that only one packed copy is alive.
    constants: Iterator[constants.Array]

    def total_bytes(self, threads: int) -> int:
        return self.arena_bytes + threads * self.worker_bytes


def take_memory(module: Module) -> Memory:
    """Remove the large constants from a lowered module, which leaves it ready for LLVM.

    The arrays are views into the module's context: copy them to let the context go.
    """
    ops = [op for op in graph.operations(module.body) if op.name == CONSTANT]
    held = [
        (constants.read(op), Packing.of(op) if PACKING in op.attributes else None) for op in ops
    ]
    arrays = (array if packing is None else packing.apply(array) for array, packing in held)
    for op in ops:
        op.erase()
    arena, worker = (graph.integer(module.operation, key) for key in (ARENA_BYTES, WORKER_BYTES))
    return Memory(arena, worker, arrays)
