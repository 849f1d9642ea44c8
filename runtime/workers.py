"""This process's thread pools: one for each thread count, shared by all programs."""

import ctypes
import os
from functools import cache, partial

import numpy as np

from hloom.dialect.bindings import Module, Operation, ir, llvm
from hloom.runtime import memory, pool
from hloom.runtime.engine import compile_permanently, keep_forever


def may_call_run(module: Module) -> bool:
    """Whether a lowered module calls through a pointer, which is the only way to reach `run`."""
    found = False

    def visit(call: Operation) -> object:
        nonlocal found
        found = "callee" not in call.attributes
        return ir.WalkResult.INTERRUPT if found else ir.WalkResult.ADVANCE

    module.operation.walk(visit, op_class=llvm.CallOp)
    return found


@cache
def _functions() -> dict[str, int]:
    return compile_permanently(pool.build_pool, [pool.RUN, pool.FORGET_WORKERS])


@cache
def shared_pool(threads: int) -> tuple[int, int]:
    """The addresses of a pool and of its `run`. Its workers start when they are first needed."""
    state = memory.allocate(pool.pool_bytes(threads), "the thread pool").view(np.int64)
    state[:] = 0
    state[0] = threads
    keep_forever(state)
    forget_workers = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(_functions()[pool.FORGET_WORKERS])
    os.register_at_fork(after_in_child=partial(forget_workers, memory.address(state)))
    return memory.address(state), _functions()[pool.RUN]
