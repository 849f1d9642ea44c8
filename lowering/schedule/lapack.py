"""Schedules for calls of LAPACK, which itself runs on one thread."""

from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.record import ROUND, Schedule
from hloom.lowering.schedule.site import Site
from hloom.transforms.lapack import Array, Call

TRIANGLES, WORK = "triangles", "work"

# OpenBLAS has buffers for a fixed number of callers at once, and ends the process past that.
_MAX_TASKS = 32
_BLOCKED = ("geqrf", "getrf", "orgqr", "potrf", "trsm")
# With more matrices, or fewer multiplications in each, threads share out whole matrices.
_MAX_BLOCKED_BATCH = 8
_MIN_BLOCKED_OPERATIONS = 192**3
# Wider blocks multiply faster, and narrower ones share out better.
_WIDTHS = (256, 128, 64)
_MIN_BLOCKS = 12


@dataclass(frozen=True, kw_only=True)
class Lapack(Schedule, strategy="lapack"):
    """Tasks share out the batch."""


@dataclass(frozen=True, kw_only=True)
class Blocked(Schedule, strategy="blocked_lapack"):
    """After a copy, tasks share out `blocks` of `width` columns, in a round for each panel."""

    width: int
    blocks: int


def schedule_lapack(site: Site) -> Schedule:
    anchor = site.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    pays = batch <= _MAX_BLOCKED_BATCH and call.operations >= _MIN_BLOCKED_OPERATIONS
    is_valid = call.family in _BLOCKED and all(array.bytes for array in call.visible)
    schedule: Schedule
    if is_valid and site.choose(Choice.FACTOR_IN_PANELS, pays):
        schedule = _blocked(site, call, batch)
    else:
        work = {
            f"argument{n}": argument.bytes
            for n, argument in enumerate(call.arguments)
            if isinstance(argument, Array) and argument.result is None
        }
        schedule = Lapack(tasks=[min(site.tasks, batch, _MAX_TASKS)], private=work)
    if max(schedule.tasks) > 1:
        return schedule
    return replace(schedule, shared={**schedule.shared, **schedule.private}, private={})


def _blocked(site: Site, call: Call, batch: int) -> Blocked:
    m, n = call.results[0].shape
    count = m if call.family == "trsm" and call.letter("side", "LR") == "R" else n
    width = next((x for x in _WIDTHS if count >= _MIN_BLOCKS * x), _WIDTHS[-1])
    steps = {"trsm": 0, "orgqr": call.shapes[-1][0]}.get(call.family, min(m, n))
    blocks, panels, square = -(-count // width), -(-steps // width), width**2 * call.dtype.bytes
    tasks = min(batch * blocks, _MAX_TASKS) if site.threads > 1 else 1
    has_reflections = call.family in ("geqrf", "orgqr")
    return Blocked(
        width=width,
        blocks=blocks,
        tasks=[min(tasks, site.threads), tasks],
        rounds=panels + 1,
        shared={ROUND: 8} | ({TRIANGLES: batch * blocks * square} if has_reflections else {}),
        private={WORK: square} if has_reflections else {},
    )
