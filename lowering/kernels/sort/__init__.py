"""The sort kind."""

from hloom.lowering.kernels.sort import by_keys, merge, selection

__all__ = ["by_keys", "merge", "selection"]
