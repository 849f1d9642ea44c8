"""A lowered module as a Python callable."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.bindings import Module
from hloom.runtime import arguments, memory
from hloom.runtime.engine import Engine, compile_permanently
from hloom.runtime.signature import Signature


@cache
def _serial_run() -> int:
    def build() -> None:
        with n.function("run", [n.ptr(), n.ptr(), n.ptr(), n.i64()]) as (_, task, closure, count):
            n.for_(0, count, 1, lambda i: n.call(task, [closure, i, i.like(0)]))

    return compile_permanently(build, ["run"])["run"]


class Program:
    def __init__(
        self, module: Module, symbol: str, signature: Signature, threads: int, opt_level: int = 2
    ) -> None:
        self.signature, self.threads = signature, threads
        needs = abi.take_memory(module)
        self.scratch_bytes = needs.total_bytes(threads)
        self._constants = [memory.aligned_copy(array, "a constant") for array in needs.constants]
        self._engine = Engine(module, [symbol], opt_level)
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        self._entry = prototype(self._engine.addresses[symbol])

    def call(self, *values: object, out: object = None) -> Any:
        arrays = arguments.convert_arguments(self.signature, values)
        results = tuple(np.empty(spec.shape, spec.dtype.numpy) for spec in self.signature.results)
        arena, cancel = memory.allocate(self.scratch_bytes, "scratch"), np.zeros(1, np.int32)
        buffers = np.array([memory.address(a) for a in (*arrays, *results, *self._constants)])
        context = np.array([memory.address(arena), 0, _serial_run(), memory.address(cancel)])
        self._entry(memory.address(buffers), memory.address(context))
        if out is not None:
            targets = arguments.check_out(self.signature, out)
            for target, result in zip(targets, results, strict=True):
                np.copyto(target, result)
            results = targets
        return results[0] if len(results) == 1 else results

    __call__ = call
