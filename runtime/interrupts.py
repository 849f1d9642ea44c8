"""Ctrl-C during a call: a SIGINT handler that sets the cancel flag and passes the signal on.

Python's own handler only notes a signal for the interpreter, which does not run during a call.
Ours is in place just for the length of a call on the main thread, so nothing else can come to
depend on it.
"""

import os
import signal
import threading
from enum import IntEnum

import numpy as np

from hloom.dialect import native as n
from hloom.dialect.native import Var
from hloom.runtime import memory
from hloom.runtime import system as s
from hloom.runtime.engine import keep_forever

_HANDLER = "on_interrupt"
# `struct sigaction` on Linux, which begins with the handler.
_ACTION_BYTES = 152


class _State(IntEnum):
    CANCEL = 0
    MAIN_THREAD = 8
    NEXT_HANDLER = 16


_state = np.zeros(len(_State), np.uint64)
keep_forever(_state)


def _note_main_thread(identifier: int) -> None:
    _state[_State.MAIN_THREAD // s.WORD] = identifier


_note_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _note_main_thread(threading.get_ident()))


def _field(field: _State) -> Var:
    return s.to_pointer(memory.address(_state) + field)


def build_handler() -> None:
    with n.function(_HANDLER, [n.int_type(32), n.ptr(), n.ptr()]) as arguments:
        # In this order, Python knows of the signal by the time that the call gives up.
        n.call(s.get_pointer(_field(_State.NEXT_HANDLER), 0), arguments)
        s.release(_field(_State.CANCEL), 0, 1)


def on_main_thread() -> Var:
    return s.c_call("pthread_self", [], n.i64()).eq(s.get(_field(_State.MAIN_THREAD), 0))


def cancel_flag() -> Var:
    return _field(_State.CANCEL)


class Watch:
    """Builds the code on either side of a call. Make it outside any loop: it takes stack."""

    def __init__(self) -> None:
        self._saved = n.alloca(_ACTION_BYTES, s.WORD)
        self._other = n.alloca(_ACTION_BYTES, s.WORD)

    def begin(self) -> Var:
        """Clear the flag and put the handler in front. Returns what `end` needs."""
        s.release(cancel_flag(), 0, 0)
        _sigaction(s.null(), self._saved)
        current, ours = s.get_pointer(self._saved, 0), n.function_address(_HANDLER)

        def install() -> None:
            s.put(_field(_State.NEXT_HANDLER), 0, current)
            n.memcpy(self._other, self._saved, _ACTION_BYTES)
            s.put(self._other, 0, ours)
            _sigaction(self._other, s.null())

        # A signal that is ignored, or that ends the process, needs no help.
        is_function = s.to_word(current) > max(signal.SIG_DFL, signal.SIG_IGN)
        installed = is_function & ~s.same(current, ours)
        n.if_(installed, install)
        return installed

    def end(self, installed: Var) -> None:
        def restore() -> None:
            _sigaction(self._saved, self._other)
            replaced = ~s.same(s.get_pointer(self._other, 0), n.function_address(_HANDLER))
            n.if_(replaced, lambda: _sigaction(self._other, s.null()))

        n.if_(installed, restore)


def _sigaction(new: Var, old: Var) -> None:
    s.c_do("sigaction", s.c_int(signal.SIGINT), new, old)
