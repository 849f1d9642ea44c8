"""Object code from modules of low-level functions, made on other threads while Python goes on."""

import io
import threading
from collections import deque
from concurrent.futures import Future
from functools import partial

from hloom.dialect import graph
from hloom.dialect import native as n
from hloom.dialect.bindings import Module, Operation, ir, llvm
from hloom.dialect.errors import CompileError
from hloom.runtime import engine
from hloom.runtime.cores import usable_cores

# LLVM leaves this first character of a name out of the object file.
_VERBATIM = "\x01"


class Codegen:
    """Compiles the units of one program, which refer to each other's public symbols.

    Args:
        cpu: LLVM's name for the CPU, or None for this one.
        threads: How many units may be compiled at once, if there are cores for them.
        for_library: Make position-independent code for the system's linker, and not for `loader`.
    """

    def __init__(
        self,
        cpu: str | None = None,
        threads: int = 1,
        *,
        opt_level: int = 2,
        for_library: bool = False,
    ) -> None:
        self._cpu = cpu
        self._compile = partial(engine.compile_unit, opt_level=opt_level, is_pic=for_library)
        self._futures: list[Future[bytes]] = []
        self._waiting: deque[tuple[engine.Unit, Future[bytes]]] = deque()
        self._idle = min(threads, usable_cores())
        self._lock = threading.Lock()

    def submit(self, module: Module) -> "Future[bytes]":
        """Start on a module that `dialect.native` has built. It is changed, and then not needed."""
        future: Future[bytes] = Future()
        self._futures.append(future)
        self._waiting.append((_unit(module, self._cpu), future))
        with self._lock:
            if self._idle:
                self._idle -= 1
                threading.Thread(target=self._work, name="hloom codegen", daemon=False).start()
        return future

    def objects(self) -> tuple[bytes, ...]:
        """Wait for the object of each unit so far."""
        try:
            return tuple(future.result() for future in self._futures)
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Drop the units that no thread has begun."""
        for future in self._futures:
            future.cancel()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._idle += 1
                    return
                unit, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    self._compile(unit, future.set_result)
                except Exception as error:
                    future.set_exception(error)


def _unit(module: Module, cpu: str | None) -> engine.Unit:
    """A context serves one thread at a time, so the unit crosses over as bytecode."""
    exports, imports = [], []
    for name in list(module.operation.attributes):
        del module.operation.attributes[name]
    with module.context, ir.Location.unknown(), ir.InsertionPoint(module.body):
        if cpu is not None:
            n.set_cpu(module, cpu)
        for op in graph.operations(module.body):
            if op.name == "llvm.func" and len(op.regions[0].blocks):
                if n.is_public(op):
                    exports.append(_export(op))
            elif n.is_public(op):
                imports.append(graph.symbol(op))
    if not exports:
        raise CompileError("a unit of code has no public function")
    bytecode = io.BytesIO()
    module.operation.write_bytecode(bytecode)
    return engine.Unit(bytecode.getvalue(), exports[0], imports)


def _export(function: Operation) -> str:
    """Make a function public through an alias only.

    The engine gives each public function a wrapper, for the host's CPU, and may copy it in there.
    """
    name = graph.symbol(function)
    alias = llvm.AliasOp(
        function.attributes["function_type"], _VERBATIM + name, function.attributes["linkage"]
    )
    with ir.InsertionPoint(alias.initializer.blocks.append()):
        llvm.ReturnOp(arg=n.function_address(name).value)
    n.set_linkage(function, "private")
    return name
