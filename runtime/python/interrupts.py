"""Ctrl-C during a call: a SIGINT handler that sets a `Watch`'s flag and passes the signal on.

Python's own handler only notes a signal for the interpreter, which does not run during a call.
Ours is in place just for the length of a call on the main thread, so nothing else can come to
depend on it. A loop that sees the flag runs the Python handler, and stops if that raises.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import numpy as np

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.native import Var
from hloom.runtime.native import system as s
from hloom.runtime.native.execute import Field
from hloom.runtime.python import cpython as py
from hloom.runtime.python import memory
from hloom.runtime.resident import keep_forever

_HANDLER, _ASK, _INSTALL, _REMOVE, _STATE, _CHECK = (
    f"hloom.interrupts.{name}" for name in ("handler", "ask", "install", "remove", "state", "check")
)


class _State(IntEnum):
    """It begins as an `abi.Watch`."""

    FLAG = abi.Watch.FLAG * s.WORD
    ASK = abi.Watch.ASK * s.WORD
    MAIN_THREAD = 16
    NEXT_ACTION = 24
    END = NEXT_ACTION + s.SIGACTION_BYTES


_state = np.zeros(_State.END // s.WORD, np.uint64)
keep_forever(_state)


def _note_main_thread(identifier: int) -> None:
    _state[_State.MAIN_THREAD // s.WORD] = identifier


_note_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _note_main_thread(threading.get_ident()))


def _stop_for_asyncio() -> None:
    """The handler of `asyncio.run` only cancels a task, which cannot end before this call does."""
    handler = getattr(signal.getsignal(signal.SIGINT), "func", None)
    runner = getattr(sys.modules.get("asyncio"), "Runner", ())
    if isinstance(getattr(handler, "__self__", None), runner):
        raise KeyboardInterrupt


keep_forever(_stop_for_asyncio)


def symbols() -> dict[str, int]:
    return {_STATE: memory.address(_state), _CHECK: id(_stop_for_asyncio)}


def _field(field: _State) -> Var:
    return n.offset(n.external(_STATE), field)


def build() -> None:
    i32 = n.int_type(32)
    with n.function(_HANDLER, [i32, n.ptr(), n.ptr()]) as arguments:
        # In this order, Python knows of the signal by the time that the call asks.
        n.call(s.get_pointer(_field(_State.NEXT_ACTION), 0), arguments)
        s.release(_field(_State.FLAG), 0, 1)
    with n.function(_INSTALL, [], n.int_type(1), no_inline=True):
        s.return_(_install())
    with n.function(_REMOVE, [], no_inline=True):
        other = n.alloca(s.SIGACTION_BYTES, s.WORD)
        _sigaction(_field(_State.NEXT_ACTION), other)
        n.if_(~_is_ours(other), lambda: _sigaction(other, s.null()))
    with n.function(_ASK, [], i32):
        with py.holding_gil():
            # The Python handler may put another in its place, and ours must go in front of that.
            n.call(_REMOVE, [])
            go_on = s.both(_handle_signals(), lambda: py.call(n.external(_CHECK)))
            n.call(_INSTALL, [], n.int_type(1))
            go_on = s.both(go_on, _handle_signals)
        s.return_(n.select(go_on, s.c_int(abi.Status.OK), abi.Status.CANCELLED))


@contextmanager
def watching(plan: Var) -> Iterator[Var]:
    """The `watch` for a call of `plan` that is built meanwhile, or null if it needs none."""
    is_watched = s.both(s.get(plan, Field.POLLS).ne(0), _on_main_thread)
    is_installed = s.both(is_watched, lambda: n.call(_INSTALL, [], is_watched.type)[0])
    yield n.select(is_watched, _field(_State.FLAG), s.null())
    n.if_(is_installed, lambda: n.call(_REMOVE, []))


def _on_main_thread() -> Var:
    return s.c_call("pthread_self", [], n.i64()).eq(s.get(_field(_State.MAIN_THREAD), 0))


def _handle_signals() -> Var:
    return s.c_call("PyErr_CheckSignals", [], n.int_type(32)).eq(0)


def _install() -> Var:
    """Clear the flag and put the handler in front. False if it is there, or is of no use."""
    action = n.alloca(s.SIGACTION_BYTES, s.WORD)
    s.put(_field(_State.ASK), 0, n.function_address(_ASK))
    s.release(_field(_State.FLAG), 0, 0)
    _sigaction(s.null(), action)

    def install() -> None:
        n.memcpy(_field(_State.NEXT_ACTION), action, s.SIGACTION_BYTES)
        s.put(action, 0, n.function_address(_HANDLER))
        _sigaction(action, s.null())

    # A signal that is ignored, or that ends the process, needs no help.
    is_needed = (s.get(action, 0) > max(signal.SIG_DFL, signal.SIG_IGN)) & ~_is_ours(action)
    n.if_(is_needed, install)
    return is_needed


def _is_ours(action: Var) -> Var:
    return s.same(s.get_pointer(action, 0), n.function_address(_HANDLER))


def _sigaction(new: Var, old: Var) -> None:
    s.c_do("sigaction", s.c_int(signal.SIGINT), new, old)
