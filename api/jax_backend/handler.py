"""The native code of the stub's FFI target, so that calls and destruction run no Python.

    ptr EXECUTE(ptr frame), ptr INSTANTIATE(ptr frame)    the handler's stages
    void DELETE(ptr program)                              the deleter of its state
    i32 FORWARD(ptr call, ptr buffers, ptr host)          a custom call to another FFI target

XLA has no way to wait for a handler's future from outside. So the targets that `FORWARD` calls get
a copy of XLA's table of functions, with the three of `FUTURES` in it.
"""

import mmap
from enum import IntEnum
from functools import partial

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.bindings import llvm
from hloom.dialect.native import Var
from hloom.jax_backend import ffi
from hloom.jax_backend.ffi import WORD, Api, Frame
from hloom.runtime.native import execute
from hloom.runtime.native import system as s
from hloom.runtime.python import cpython as py
from hloom.runtime.python import trampoline

EXECUTE, INSTANTIATE, DELETE, FORWARD = (
    f"hloom.jax.{name}" for name in ("execute", "instantiate", "delete", "forward")
)
FUTURES = {
    function: f"hloom.jax.{function.name.lower()}"
    for function in (Api.FUTURE_CREATE, Api.FUTURE_SET_AVAILABLE, Api.FUTURE_SET_ERROR)
}
# Imports: the word that identifies the state's type, and a handler that makes the state.
TYPE_ID, LOAD = "hloom.jax.type_id", "hloom.jax.load"

_RAISE = "hloom.jax.raise"


class Program(IntEnum):
    """The handler's state. It is the last of the `ffi.Blocks` that go with it."""

    PLAN = 0
    ARGUMENT_COUNT = 8
    LARGE_COUNT = 16
    LARGE = 24  # for each result that is to get huge pages, its place and its bytes


class Call(IntEnum):
    """The data of `FORWARD`. It begins as a frame that lacks the context and the buffers."""

    HANDLER = Frame.END
    BUFFERS = HANDLER + WORD  # a buffer without data for each operand and result


class _Host(IntEnum):
    CONTEXT = 0
    ERROR = 8


class _Future(IntEnum):
    ERROR = 0
    SEMAPHORE = 8
    END = 40


def build() -> None:
    ptr, i32 = n.ptr(), n.int_type(32)
    with n.function(_RAISE, [ptr], i32) as (exception,):
        n.c_do("PyErr_Restore", *(py.item(exception, index) for index in range(3)))
        n.c_do("free", exception)
        s.return_(s.c_int(-1))
    stages = {EXECUTE: _execute, INSTANTIATE: lambda frame: n.c_call(LOAD, [frame], ptr)}
    for name, stage in stages.items():
        with n.function(name, [ptr], ptr, public=True) as (frame,):
            is_query = s.get(frame, Frame.EXTENSION).ne(0)
            s.return_(s.choose(is_query, partial(_describe, frame), partial(stage, frame)))
    with n.function(DELETE, [ptr], public=True) as (program,):
        _delete(program)
    with n.function(FORWARD, [ptr] * 3, i32, public=True) as arguments:
        s.return_(_forward(*arguments))
    for function, name in FUTURES.items():
        with n.function(name, [ptr], ptr, public=True) as (record,):
            _on_future(function, record)
            s.return_(s.null())


def _record(*words: Var | int) -> Var:
    record = n.alloca(WORD * len(words), WORD)
    for index, value in enumerate(words):
        s.put(record, index * WORD, value)
    return record


def _array(count: Var, words: int = 1) -> Var:
    return Var(llvm.AllocaOp(n.ptr(), (count * words).value, n.ptr()).result)


def _call_api(frame: Var, function: Api, *fields: Var | int) -> tuple[Var, Var]:
    """The error, if any, and the record of arguments."""
    record = _record(WORD * (2 + len(fields)), 0, *fields)
    address = s.get_pointer(s.get_pointer(frame, Frame.API), function)
    return n.call(address, [record], n.ptr())[0], record


def _error(frame: Var, code: ffi.Code, message: str) -> Var:
    return _call_api(frame, Api.ERROR_CREATE, s.text(message), code)[0]


def _describe(frame: Var) -> Var:
    """Answer XLA's query at registration: the version, no traits, and the state's type."""
    metadata = s.get_pointer(s.get_pointer(frame, Frame.EXTENSION), 3 * WORD)
    major, minor = ffi.VERSION
    words = [*ffi.sized(major | minor << 32), 0, s.get(n.external(TYPE_ID), 0)]
    for index, value in enumerate(words, 1):
        s.put(metadata, index * WORD, value)  # type: ignore[arg-type]
    return s.null()


def _delete(program: Var) -> None:
    def free(block: Var) -> list[Var]:
        last = s.get_pointer(block, 0)
        n.c_do("free", block)
        return [last]

    n.c_do(execute.RELEASE, s.get_pointer(program, Program.PLAN))
    n.while_(lambda block: ~s.same(block, 0), free, [n.offset(program, -ffi.Blocks.HEADER_BYTES)])


def _execute(frame: Var) -> Var:
    fields = s.get(frame, Frame.CONTEXT), ffi.Stage.INSTANTIATE, n.external(TYPE_ID), 0
    error, record = _call_api(frame, Api.STATE_GET, *fields)
    program = s.get_pointer(record, 5 * WORD)
    return s.choose(s.same(error, 0), lambda: _run(frame, program), lambda: error)


def _run(frame: Var, program: Var) -> Var:
    """The call's operands are the arguments and then the constants."""
    arguments = s.get(program, Program.ARGUMENT_COUNT)
    operands, results = s.get(frame, Frame.OPERAND_COUNT), s.get(frame, Frame.RESULT_COUNT)
    buffers = _array(operands + results)

    def gather(field: Frame, start: Var | int, stop: Var, shift: Var | int) -> None:
        described = s.get_pointer(frame, field)

        def copy(index: Var) -> None:
            data = s.get(py.item(described, index), ffi.Buffer.DATA)
            s.put(buffers, (index + shift) * WORD, data)

        n.for_(start, stop, 1, copy)

    def advise(index: Var) -> None:
        place, size = (s.get(program, index * 2 * WORD + Program.LARGE + x) for x in (0, WORD))
        start = s.get(buffers, place * WORD) & -mmap.PAGESIZE
        n.c_do("madvise", s.to_pointer(start), size, s.c_int(mmap.MADV_HUGEPAGE))

    gather(Frame.OPERANDS, 0, arguments, 0)
    gather(Frame.RESULTS, 0, results, arguments)
    gather(Frame.OPERANDS, arguments, operands, results)
    n.for_(0, s.get(program, Program.LARGE_COUNT), 1, advise)
    constants = n.offset(buffers, (arguments + results) * WORD)
    plan, host = s.get_pointer(program, Program.PLAN), _record(s.get(frame, Frame.CONTEXT), 0)
    status = n.c_call(trampoline.EXECUTE, [plan, buffers, constants, host], n.int_type(32))
    return s.choose(status.eq(abi.Status.OK), s.null, lambda: _failure(frame, status, host))


def _failure(frame: Var, status: Var, host: Var) -> Var:
    def interrupted() -> Var:
        # The exception of the signal's handler cannot pass through XLA: see `loading._let_raise`.
        with py.holding_gil():
            exception = n.c_call("malloc", [s.word(3 * WORD)], n.ptr())
            n.c_do("PyErr_Fetch", *(n.offset(exception, index * WORD) for index in range(3)))
            n.c_do("Py_AddPendingCall", n.function_address(_RAISE), exception)
        return _error(frame, ffi.Code.CANCELLED, "hloom: the call was interrupted")

    def ours() -> Var:
        message = "hloom: cannot allocate the scratch memory of the call"
        exhausted = partial(_error, frame, ffi.Code.RESOURCE_EXHAUSTED, message)
        return s.choose(status.eq(abi.Status.CANCELLED), interrupted, exhausted)

    theirs = s.get_pointer(host, _Host.ERROR)
    return s.choose(s.same(theirs, 0), ours, lambda: theirs)


def _forward(call: Var, buffers: Var, host: Var) -> Var:
    operands = s.get(call, Frame.OPERAND_COUNT)
    count = operands + s.get(call, Frame.RESULT_COUNT)
    frame = n.alloca(Frame.END, WORD)
    described, pointers = _array(count, ffi.Buffer.END // WORD), _array(count)
    n.memcpy(frame, call, Frame.END)
    n.memcpy(described, n.offset(call, Call.BUFFERS), count * ffi.Buffer.END)

    def describe(index: Var) -> None:
        buffer = n.offset(described, index * ffi.Buffer.END)
        s.put(buffer, ffi.Buffer.DATA, py.item(buffers, index))
        s.put(pointers, index * WORD, buffer)

    n.for_(0, count, 1, describe)
    s.put(frame, Frame.CONTEXT, s.get(host, _Host.CONTEXT))
    s.put(frame, Frame.OPERANDS, pointers)
    s.put(frame, Frame.RESULTS, n.offset(pointers, operands * WORD))
    (error,) = n.call(s.get_pointer(call, Call.HANDLER), [frame], n.ptr())
    future = s.get_pointer(frame, Frame.FUTURE)
    error = s.choose(s.same(error, 0) & ~s.same(future, 0), lambda: _wait(future), lambda: error)
    s.put(host, _Host.ERROR, error)
    return (~s.same(error, 0)).resize(32, signed=False)


def _on_future(function: Api, record: Var) -> None:
    """Each function's record has the future, and then any error."""
    if function == Api.FUTURE_CREATE:
        future = n.c_call("calloc", [s.word(1), s.word(_Future.END)], n.ptr())
        n.c_do("sem_init", n.offset(future, _Future.SEMAPHORE), s.c_int(0), s.c_int(0))
        s.put(record, 2 * WORD, future)
        return
    future = s.get_pointer(record, 2 * WORD)
    if function == Api.FUTURE_SET_ERROR:
        s.put(future, _Future.ERROR, s.get(record, 3 * WORD))
    n.c_do("sem_post", n.offset(future, _Future.SEMAPHORE))


def _wait(future: Var) -> Var:
    """The future's error, or null. A signal may end a `sem_wait` early."""
    semaphore = n.offset(future, _Future.SEMAPHORE)
    n.while_(lambda: n.c_call("sem_wait", [semaphore], n.int_type(32)).ne(0), lambda: None)
    error = s.get_pointer(future, _Future.ERROR)
    n.c_do("free", future)
    return error
