"""MLIR's ExecutionEngine through the C API, which can run without the GIL."""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int
from functools import cache

from hloom.dialect import capi
from hloom.dialect.bindings import Module
from hloom.dialect.capi import HANDLE, TEXT
from hloom.dialect.errors import CompileError
from hloom.runtime import elf
from hloom.runtime.native.system import SIGACTION_BYTES

_create = capi.slow(
    "mlirExecutionEngineCreate", HANDLE, HANDLE, c_int, c_int, HANDLE, c_bool, c_bool
)
_define = capi.quick("mlirExecutionEngineRegisterSymbol", None, HANDLE, *TEXT, HANDLE)
_look_up = capi.slow("mlirExecutionEngineLookup", HANDLE, HANDLE, *TEXT)
_dump = capi.slow("mlirExecutionEngineDumpToObjectFile", None, HANDLE, *TEXT)
_destroy = capi.slow("mlirExecutionEngineDestroy", None, HANDLE)
_sigaction = ctypes.PYFUNCTYPE(c_int, c_int, c_char_p, c_char_p)(("sigaction", ctypes.pythonapi))


class Engine:
    """A module as LLVM IR. Once made it needs neither module nor context, so any thread may go on.

    Args:
        export: One of the symbols that the module defines.
        imports: All that it only declares.
        opt_level: That of the passes on LLVM IR. Machine code is generated at level 2 regardless.
    """

    def __init__(
        self, module: Module, export: str, imports: Sequence[str], opt_level: int, is_pic: bool
    ) -> None:
        self._export = export
        self._lock = threading.Lock()
        with _activity.entered():
            self._handle = _create(capi.handle(module), opt_level, 0, None, True, is_pic)
            if not self._handle:
                raise CompileError("LLVM cannot compile the generated code")
            # It links the code before it gives it up. Nothing runs, so any address will do.
            for symbol in imports:
                _define(self._handle, *_text(symbol), 1)

    def generate(self) -> None:
        """The long step, in one native call."""
        with self._lock, _activity.entered():
            if self._handle and not _look_up(self._handle, *_text(self._export)):
                raise CompileError("the generated code calls a function that this process lacks")

    def object_file(self) -> bytes:
        """Through a pipe: LLVM ends the process if a write fails, as one to any file may."""
        source, sink = os.pipe()

        def write() -> None:
            _dump(self._handle, *_text(f"/proc/self/fd/{sink}"))
            os.close(sink)

        writer = threading.Thread(target=write, name="hloom codegen")
        with _activity.entered(), open(source, "rb") as stream:
            writer.start()
            try:
                data = stream.read(elf.HEADER_BYTES)
                # A child of another thread may hold the pipe open, so its end is not waited for.
                data += stream.read(elf.file_bytes(data) - len(data)) if data else b""
            finally:
                # After Ctrl-C the writer must still finish, before the pipe and the engine go.
                os.set_blocking(source, False)
                while writer.is_alive():
                    stream.read()
                    writer.join(0.001)
        if not data:
            raise CompileError("cannot get the machine code from LLVM: /proc is not mounted")
        return data

    def close(self) -> None:
        """It takes milliseconds, since the engine compiles its own finalisers."""
        with self._lock, _activity.entered():
            handle, self._handle = self._handle, None
            _destroy(handle)


def _text(text: str) -> tuple[bytes, int]:
    data = text.encode()
    return data, len(data)


@cache
def _keep_signal_handlers() -> None:
    """LLVM takes over most signals when it first opens a file. Have it do so now, and undo it."""
    saved = {x: ctypes.create_string_buffer(SIGACTION_BYTES) for x in signal.valid_signals()}
    for number, action in saved.items():
        _sigaction(number, None, action)
    capi.quick("_ZN4llvm3sys20SetInterruptFunctionEPFvvE", None, HANDLE)(None)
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
            _keep_signal_handlers()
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
