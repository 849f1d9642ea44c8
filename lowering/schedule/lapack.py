"""Schedules for calls of LAPACK."""

from dataclasses import dataclass

from hloom.dialect import graph
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.schedule.site import Site
from hloom.transforms.lapack import Array, Call

# On a matrix that takes more multiplications than this, LAPACK starts threads of its own.
_SERIAL_OPERATIONS = 64**3


@dataclass(frozen=True, kw_only=True)
class Lapack(Schedule, strategy="lapack"):
    """Tasks share out the batch."""


def schedule_lapack(site: Site) -> Schedule:
    anchor = site.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    tasks = min(site.tasks, batch) if call.operations <= _SERIAL_OPERATIONS else 1
    work = {
        f"argument{n}": argument.bytes
        for n, argument in enumerate(call.arguments)
        if isinstance(argument, Array) and argument.result is None
    }
    return Lapack(tasks=[1], shared=work) if tasks == 1 else Lapack(tasks=[tasks], private=work)
