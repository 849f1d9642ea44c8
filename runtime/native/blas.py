"""Keeps the BLAS library to one thread while any call that uses it runs.

Its own threads would not heed `threads=`, would wait for ours, and would make the bits of a result
depend on their number. The count belongs to the whole process, so the last call puts it back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from hloom.dialect import native as n
from hloom.dialect.native import Var
from hloom.runtime.native import system as s

_HOLD, _FORGET, _STATE = (f"hloom.blas.{name}" for name in ("hold", "forget", "state"))


class _State(IntEnum):
    LOCK = 0
    CALLS = 8
    SAVED = 16  # the count to put back, or zero
    KNOWS_OF_FORK = 24
    END = 32


def build() -> None:
    s.zeros(_STATE, _State.END)
    with n.function(_FORGET, []):
        for field in (_State.LOCK, _State.CALLS):
            s.put(n.function_address(_STATE), field, 0)
    with n.function(_HOLD, [n.ptr(), n.i64()], no_inline=True) as arguments:
        _hold(*arguments)


@contextmanager
def single_threaded(functions: Var) -> Iterator[None]:
    """`functions` points to the addresses of `int get()` and `void set(int)`, or to zeros."""
    is_used = s.get(functions, 0).ne(0)
    n.if_(is_used, lambda: n.call(_HOLD, [functions, s.word(1)]))
    yield
    n.if_(is_used, lambda: n.call(_HOLD, [functions, s.word(-1)]))


def _hold(functions: Var, change: Var) -> None:
    state = n.function_address(_STATE)
    get, set_ = (s.get_pointer(functions, at) for at in (0, s.WORD))

    def limit() -> None:
        s.put(state, _State.SAVED, n.call(get, [], n.int_type(32))[0].resize(64))
        n.call(set_, [s.c_int(1)])

    def restore() -> None:
        n.call(set_, [saved.resize(32)])
        s.put(state, _State.SAVED, 0)

    n.if_(s.exchange(state, _State.KNOWS_OF_FORK, 1).eq(0), lambda: s.after_fork(_FORGET))
    n.while_(lambda: s.exchange(state, _State.LOCK, 1).ne(0), lambda: s.c_do("sched_yield"))
    # A callback that forks leaves a call in the child that was never counted there.
    calls, saved = (s.get(state, _State.CALLS) + change).max(0), s.get(state, _State.SAVED)
    s.put(state, _State.CALLS, calls)
    n.if_((calls > 0) & saved.eq(0), limit)
    n.if_(calls.eq(0) & saved.ne(0), restore)
    s.release(state, _State.LOCK, 0)
