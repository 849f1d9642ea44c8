"""MLIR's ExecutionEngine through the C API, which can run without the GIL."""

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import c_bool, c_char_p, c_int, c_int8, c_size_t
from functools import cache
from typing import Any, NamedTuple

from hloom.dialect import capi
from hloom.dialect import native as n
from hloom.dialect.errors import CompileError
from hloom.runtime import elf
from hloom.runtime.native.system import SIGACTION_BYTES

_HANDLE = ctypes.c_void_p
_TEXT = (c_char_p, c_size_t)


def _quick(name: str, output: Any, *inputs: Any) -> Any:
    """A function that keeps the GIL, since getting it back may take milliseconds."""
    return ctypes.PYFUNCTYPE(output, *inputs)((name, capi.LIBRARY))


def _slow(name: str, output: Any, *inputs: Any) -> Any:
    return ctypes.CFUNCTYPE(output, *inputs)((name, capi.LIBRARY))


_new_context = _quick("mlirContextCreateWithRegistry", _HANDLE, _HANDLE, c_bool)
_drop_context = _quick("mlirContextDestroy", None, _HANDLE)
_add_translations = _quick("mlirRegisterAllLLVMTranslations", None, _HANDLE)
_parse = _slow("mlirModuleCreateParse", _HANDLE, _HANDLE, *_TEXT)
_as_operation = _quick("mlirModuleGetOperation", _HANDLE, _HANDLE)
_drop_module = _quick("mlirModuleDestroy", None, _HANDLE)
_new_manager = _quick("mlirPassManagerCreate", _HANDLE, _HANDLE)
_as_nested = _quick("mlirPassManagerGetAsOpPassManager", _HANDLE, _HANDLE)
_add_passes = _quick("mlirParsePassPipeline", c_int8, _HANDLE, *_TEXT, _HANDLE, _HANDLE)
_verify_passes = _quick("mlirPassManagerEnableVerifier", None, _HANDLE, c_bool)
_run_passes = _slow("mlirPassManagerRunOnOp", c_int8, _HANDLE, _HANDLE)
_drop_manager = _quick("mlirPassManagerDestroy", None, _HANDLE)
_new_engine = _slow(
    "mlirExecutionEngineCreate", _HANDLE, _HANDLE, c_int, c_int, _HANDLE, c_bool, c_bool
)
_define = _quick("mlirExecutionEngineRegisterSymbol", None, _HANDLE, *_TEXT, _HANDLE)
_look_up = _slow("mlirExecutionEngineLookup", _HANDLE, _HANDLE, *_TEXT)
_dump = _slow("mlirExecutionEngineDumpToObjectFile", None, _HANDLE, *_TEXT)
_drop_engine = _slow("mlirExecutionEngineDestroy", None, _HANDLE)
_sigaction = ctypes.PYFUNCTYPE(c_int, c_int, c_char_p, c_char_p)(("sigaction", ctypes.pythonapi))


class Unit(NamedTuple):
    """A module, one of the symbols that it defines, and all that it only declares."""

    bytecode: bytes
    export: str
    imports: Sequence[str]


def compile_unit(
    unit: Unit, deliver: Callable[[bytes], None], opt_level: int, is_pic: bool
) -> None:
    """Hand the object file to `deliver`, and only then clean up, which takes milliseconds."""
    with _activity.entered(), ExitStack() as owned:

        def own(handle: int | None, drop: Callable[[int], None]) -> int:
            if not handle:
                raise CompileError("LLVM cannot compile the generated code")
            owned.callback(drop, handle)
            return handle

        context = own(_new_context(_registry(), False), _drop_context)
        _add_translations(context)
        module = own(_parse(context, *_text(unit.bytecode)), _drop_module)
        manager = own(_new_manager(context), _drop_manager)
        _verify_passes(manager, False)
        _add_passes(_as_nested(manager), *_text(f"builtin.module({n.TO_LLVM})"), None, None)
        is_lowered = _run_passes(manager, _as_operation(module))
        created = is_lowered and _new_engine(module, opt_level, 0, None, True, is_pic)
        engine = own(created, _drop_engine)
        # The engine links the code before it gives it up. Nothing runs, so any address will do.
        for symbol in unit.imports:
            _define(engine, *_text(symbol), 1)
        if not _look_up(engine, *_text(unit.export)):
            raise CompileError("the generated code calls a function that this process lacks")
        deliver(_object_file(engine))


def _text(text: str | bytes) -> tuple[bytes, int]:
    data = text.encode() if isinstance(text, str) else text
    return data, len(data)


def _object_file(engine: int) -> bytes:
    """Through a pipe: LLVM ends the process if a write fails, as one to any file may."""
    source, sink = os.pipe()

    def write() -> None:
        _dump(engine, *_text(f"/proc/self/fd/{sink}"))
        os.close(sink)

    writer = threading.Thread(target=write, name="hloom codegen")
    with open(source, "rb") as stream:
        writer.start()
        data = stream.read(elf.HEADER_BYTES)
        # A child of another thread may hold the pipe open, so its end is not waited for.
        data += stream.read(elf.file_bytes(data) - len(data)) if data else b""
        writer.join()
    if not data:
        raise CompileError("cannot get the machine code from LLVM: /proc is not mounted")
    return data


@cache
def _registry() -> int:
    _keep_signal_handlers()
    registry: int = _quick("mlirDialectRegistryCreate", _HANDLE)()
    _quick("mlirRegisterAllDialects", None, _HANDLE)(registry)
    return registry


def _keep_signal_handlers() -> None:
    """LLVM takes over most signals when it first opens a file. Have it do so now, and undo it."""
    saved = {x: ctypes.create_string_buffer(SIGACTION_BYTES) for x in signal.valid_signals()}
    for number, action in saved.items():
        _sigaction(number, None, action)
    _quick("_ZN4llvm3sys20SetInterruptFunctionEPFvvE", None, _HANDLE)(None)
    for number, action in saved.items():
        _sigaction(number, action, None)


class _Activity:
    """Holds `fork` back while a thread is inside LLVM, whose locks would stay taken."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(
            before=self._pause, after_in_parent=self._resume, after_in_child=self._reset
        )

    def _reset(self) -> None:
        self._door = threading.RLock()
        self._changed = threading.Condition()
        self._inside = 0

    @contextmanager
    def entered(self) -> Iterator[None]:
        with self._door, self._changed:
            _registry()
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify_all()

    def _pause(self) -> None:
        self._door.acquire()
        with self._changed:
            self._changed.wait_for(lambda: not self._inside)

    def _resume(self) -> None:
        self._door.release()


_activity = _Activity()
