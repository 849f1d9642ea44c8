"""Machine code in this process, from a module in the LLVM dialect."""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hloom.dialect import native as n
from hloom.dialect.bindings import ExecutionEngine, Module, ir, llvm
from hloom.dialect.context import new_context
from hloom.dialect.errors import CompileError
from hloom.runtime import lapack


class Engine:
    """Compiles `module`, which it changes. `addresses` of `symbols` are valid while it lives."""

    def __init__(
        self, module: Module, symbols: Sequence[str], opt_level: int, keep_object: bool = False
    ) -> None:
        with module.context, ir.Location.unknown():
            getters = [_add_address_getter(module, symbol) for symbol in symbols]
            self._engine = ExecutionEngine(
                module, opt_level=opt_level, enable_object_dump=keep_object
            )
        for symbol, address in lapack.symbols(module).items():
            self._engine.raw_register_runtime(symbol, ctypes.c_void_p(address))
        self.addresses = dict(zip(symbols, map(self._call_getter, getters), strict=True))

    def _call_getter(self, name: str) -> int:
        wrapper = self._engine.raw_lookup(name)
        if not wrapper:
            raise CompileError("the generated code calls a function that this process lacks")
        address = ctypes.c_size_t()
        packed = ctypes.pointer(ctypes.pointer(address))
        ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(wrapper)(packed)
        return address.value


def _add_address_getter(module: Module, symbol: str) -> str:
    # The engine wraps each public function in one with packed arguments, and may inline it there.
    # An internal function is compiled only once.
    function = ir.SymbolTable(module.operation)[symbol]
    function.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    name = f"address.{symbol}"
    with ir.InsertionPoint(module.body), n.function(name, [], n.ptr(), public=True):
        llvm.ReturnOp(arg=n.function_address(symbol).value)
    return name


def object_code(module: Module, symbol: str, opt_level: int = 2) -> bytes:
    """The code that `Engine` would load, as an object file. It changes `module`."""
    engine = Engine(module, [symbol], opt_level, keep_object=True)
    with TemporaryDirectory() as directory:
        path = Path(directory, "code.o")
        engine._engine.dump_to_object_file(str(path))
        return path.read_bytes()


def compile_permanently(build: Callable[[], None], symbols: Sequence[str]) -> dict[str, int]:
    """The addresses of functions that `build` makes, valid until the process ends."""
    with new_context():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            build()
        n.lower_to_llvm(module)
        engine = Engine(module, symbols, opt_level=1)
    keep_forever(engine)
    return engine.addresses


def keep_forever(value: object) -> None:
    """Spare `value` even at interpreter shutdown, when other threads may still be using it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
