"""The table from each strategy of the schedule to the function that emits it."""

from functools import singledispatch

from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.schedule.record import Schedule


@singledispatch
def emit(schedule: Schedule, kernel: Kernel) -> None:
    """Build the phases of `schedule`. A plain `Schedule`, of a kernel with no work, has none."""
    assert not schedule.tasks, f"{schedule.strategy} has no emitter"
