"""The disk cache: compiled code, kept for later processes. docs/cache.md describes it."""

from collections.abc import Callable

from hloom.cache import keys, store


def remembered(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which may depend only on `name`, on hloom and on this machine."""
    key = keys.of(name)
    if (data := store.read(key)) is None:
        data = make()
        store.write(key, data)
    return data
