"""Object code from modules of low-level functions, made on other threads while Python goes on."""

import itertools
import os
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Self

from hloom.dialect import abi, graph
from hloom.dialect import native as n
from hloom.dialect.bindings import Module, Operation, ir, llvm
from hloom.dialect.errors import CompileError
from hloom.runtime.engine import Engine
from hloom.runtime.units import Units, is_definition
from hloom.runtime.workers import Workers

# Closing an engine takes a core for milliseconds, so this many wait until the objects are made.
_OPEN_ENGINES = 24
# LLVM leaves this first character of a name out of the object file.
_VERBATIM = "\x01"


class Codegen:
    """A context in which one module becomes object files, which refer to each other by symbol.

    Kernels arrive vectorised and unrolled, and LLVM's passes on its IR would double their time to
    compile for no gain. So those run only on what is left of a module with `abi.INLINES`.

    Args:
        cpu: LLVM's name for the CPU, or None for this one.
        threads: How many units may be compiled at once, if there are cores for them.
        for_library: Make position-independent code for the system's linker, and not for `loader`.
    """

    def __init__(
        self, module: Module, cpu: str | None = None, threads: int = 1, *, for_library: bool = False
    ) -> None:
        self._module = module
        self._cpu = cpu
        self._for_library = for_library
        self._units = Units(module)
        self._workers = Workers(max(1, min(threads, len(os.sched_getaffinity(0))) - 1))
        self._open: deque[tuple[Engine, Future[None]]] = deque()
        self._objects: list[bytes] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            for _, generated in self._open:
                generated.cancel()
            while self._open:
                self._workers.run(self._open.popleft()[0].close)
        finally:
            self._workers.dismiss()

    def add(self, ops: Iterable[Operation]) -> None:
        """Start on ops at the top of the module that will not change. They may be taken from it."""
        for unit in self._units.add(ops):
            n.lower_to_llvm(unit)
            self._start(unit, 0)
        while len(self._open) > _OPEN_ENGINES and self._open[0][1].done():
            self._objects.append(_object_file(*self._open[0]))
            self._workers.run(self._open.popleft()[0].close)

    def finish(self) -> tuple[bytes, ...]:
        """Compile the rest of the module, by now in the LLVM dialect, and wait for all objects."""
        inlines = abi.INLINES in self._module.operation.attributes
        for unit in self._units.rest() if inlines else ():
            self._start(unit, 0)
        self._start(self._module, 2 if inlines else 0)
        self._workers.help()
        # The last is often small, and can be fetched while another is still being made.
        last = list(itertools.starmap(_object_file, reversed(self._open)))
        return (*self._objects, *reversed(last))

    def _start(self, unit: Module, opt_level: int) -> None:
        engine = Engine(unit, *_symbols(unit, self._cpu), opt_level, self._for_library)
        self._open.append((engine, self._workers.run(engine.generate)))


def _object_file(engine: Engine, generated: "Future[None]") -> bytes:
    """Not for a worker, which would wait for the GIL at each of many steps."""
    generated.result()
    return engine.object_file()


def _symbols(module: Module, cpu: str | None) -> tuple[str, list[str]]:
    """Make `module` ready for an engine, and give one of its exports and all its imports."""
    exports, imports = [], []
    for name in list(module.operation.attributes):
        del module.operation.attributes[name]
    if cpu is not None:
        n.set_cpu(module, cpu)
    with ir.InsertionPoint(module.body):
        for op in filter(n.is_public, graph.operations(module.body)):
            if is_definition(op):
                exports.append(_export(op))
            else:
                imports.append(graph.symbol(op))
    if not exports:
        raise CompileError("a unit of code has no public function")
    return exports[0], imports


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
