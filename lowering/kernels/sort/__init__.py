"""The sort kind. Every sort is stable."""

from hloom.lowering.kernels.kernel import Kernel
from hloom.lowering.kernels.sort import merge


def build_sort(kernel: Kernel) -> None:
    merge.build(kernel)
