"""Memory that is idle between calls, for several programs to share."""

from hloom.runtime.plan import Arenas
from hloom.runtime.python.memory import BlockCache


class Spares:
    def __init__(self) -> None:
        self.arenas = Arenas()
        self._results: dict[tuple[int, int], BlockCache] = {}

    def result(self, index: int, size: int, purpose: str) -> BlockCache:
        """Sizes are rounded up to a power of two, so that there are few caches."""
        key = index, 1 << (size - 1).bit_length()
        if key not in self._results:
            self._results[key] = BlockCache(key[1], purpose)
        return self._results[key]
