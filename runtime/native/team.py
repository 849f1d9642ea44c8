"""Runs an entry function with the threads of an OpenMP team as its workers.

    void parallel(void function(ptr), ptr data, i32 threads, i32 flags)

calls `function` on the calling thread and on up to `threads - 1` others, and waits for them all.
"""

from enum import IntEnum

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.floating_point import DEFAULT_MODE, MODE_BYTES
from hloom.dialect.native import Var
from hloom.runtime.native import pool
from hloom.runtime.native import system as s

_MEMBER = "hloom.team.member"


class _Call(IntEnum):
    ENTRY = 0
    BUFFERS = 8
    CONTEXT = 16
    CALLER = 24
    STATUS = 32
    GUESTS = 40  # how many have come
    HAS_ENDED = 128  # in a line of its own, which the guests keep reading
    END = 256


def build() -> None:
    with n.function(_MEMBER, [n.ptr()]) as (record,):
        is_caller = _thread().eq(s.get(record, _Call.CALLER))
        mode = n.alloca(MODE_BYTES, s.WORD)
        n.if_(is_caller, lambda: _lead(record), lambda: _follow(record, mode))


def call(place: Var, entry: Var, buffers: Var, context: Var) -> Var:
    """The status of `entry`. It keeps the context's pool unless `place` holds a `parallel`."""
    i32, record = n.int_type(32), n.alloca(_Call.END, s.WORD)
    parallel = s.choose(s.same(place, 0), s.null, lambda: s.get_pointer(place, 0))
    threads = pool.size(_pool(context))
    guests = s.choose(s.same(parallel, 0), s.null, lambda: pool.for_guests(threads))

    def in_team() -> Var:
        s.put(context, abi.Context.POOL * s.WORD, guests)
        fields = {_Call.ENTRY: entry, _Call.BUFFERS: buffers, _Call.CONTEXT: context}
        for field, value in (fields | {_Call.CALLER: _thread()}).items():
            s.put(record, field, value)
        for field in (_Call.GUESTS, _Call.HAS_ENDED):
            s.put(record, field, 0)
        n.call(parallel, [n.function_address(_MEMBER), record, threads.resize(32), s.c_int(0)])
        s.c_do("free", guests)
        return s.get(record, _Call.STATUS).resize(32)

    return s.choose(
        s.same(guests, 0), lambda: n.call(entry, [buffers, context], i32)[0], in_team, i32
    )


def _thread() -> Var:
    return s.c_call("pthread_self", [], n.i64())


def _pool(context: Var) -> Var:
    return s.get_pointer(context, abi.Context.POOL * s.WORD)


def _lead(record: Var) -> None:
    entry, *arguments = (
        s.get_pointer(record, field) for field in (_Call.ENTRY, _Call.BUFFERS, _Call.CONTEXT)
    )
    s.put(record, _Call.STATUS, n.call(entry, arguments, n.int_type(32))[0].resize(64))
    s.release(record, _Call.HAS_ENDED, 1)


def _follow(record: Var, mode: Var) -> None:
    """Unlike a worker, it has not inherited the floating-point mode of compiled code."""
    s.c_do("fegetmode", mode)
    s.c_do("fesetmode", s.to_pointer(DEFAULT_MODE))
    index = s.atomic_add(record, _Call.GUESTS, s.word(1)) + 1
    guests = _pool(s.get_pointer(record, _Call.CONTEXT))
    pool.visit(guests, index, lambda: s.acquire(record, _Call.HAS_ENDED).eq(0))
    s.c_do("fesetmode", mode)
