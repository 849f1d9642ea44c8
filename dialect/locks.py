"""Locks that survive `fork`. The thread that held a plain one does not exist in the child."""

import importlib
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")

_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()


def new_lock() -> "threading.RLock":
    """A re-entrant lock that no other thread holds in a forked child.

    What it guards must therefore be sound at every step, as a cache is that is filled last.
    """
    lock = threading.RLock()
    _locks.add(lock)
    return lock


def _free_locks() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]


os.register_at_fork(after_in_child=_free_locks)

# Hold this round an import inside a function. A child could never finish one that another thread
# had begun, so `fork` waits for it.
importing = threading.RLock()
os.register_at_fork(
    before=importing.acquire, after_in_parent=importing.release, after_in_child=importing.release
)


def import_module(name: str) -> Any:
    with importing:
        return importlib.import_module(name)


class cached_property(Generic[_Value]):
    """As in `functools`, which before Python 3.12 holds a plain lock for all instances."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
