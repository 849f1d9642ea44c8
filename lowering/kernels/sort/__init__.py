"""The sort kind. Every sort is stable, so any method and any number of threads give one result."""

from hloom.lowering import ops
from hloom.lowering.kernels.kernel import Kernel
from hloom.lowering.kernels.sort import by_keys, merge, selection
from hloom.lowering.kernels.sort.records import Records


def build_sort(kernel: Kernel) -> None:
    if kernel.fusion.anchor.name == ops.SORT:
        merge.build(kernel)
        return
    records = Records(kernel.fusion.anchor)
    (selection if selection.pays(records.rows) else by_keys).build(kernel, records)
