"""Sparing large results the cost of fresh pages. XLA takes them from `malloc` on every call."""

import ctypes

from hloom.dialect.image import Image
from hloom.runtime.native.blocks import HUGE_PAGE

# glibc keeps a freed block for reuse if it is below one threshold, and gives free memory back to
# the system above another. It raises both to fit the blocks that it sees, but only up to 32 MiB.
_MMAP_THRESHOLD, _TRIM_THRESHOLD = -3, -1
_LEAST_BYTES, _MOST_BYTES = 32 << 20, 1 << 29

_threshold = 0


def prepare_for(image: Image) -> list[tuple[int, int]]:
    """The results that are worth huge pages: the place of each in the buffers, and its bytes."""
    donated = {result for result, _ in image.aliases}
    sizes = {
        len(image.signature.arguments) + index: spec.bytes
        for index, spec in enumerate(image.signature.results)
        if index not in donated
    }
    if sum(sizes.values()) >= HUGE_PAGE:
        _keep_for_reuse(sum(sizes.values()) + HUGE_PAGE)
    return [(place, size) for place, size in sizes.items() if size >= 2 * HUGE_PAGE]


def _keep_for_reuse(size: int) -> None:
    global _threshold
    _threshold = min(max(size, _threshold, _LEAST_BYTES), _MOST_BYTES)
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_MMAP_THRESHOLD, _threshold)
    mallopt(_TRIM_THRESHOLD, 3 * _threshold)
