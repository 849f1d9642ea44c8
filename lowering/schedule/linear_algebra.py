"""Schedules for LAPACK's routines as generated loops, up to the size at which LAPACK is faster."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hloom.dialect import graph
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.lapack import schedule_lapack
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.schedule.site import Site
from hloom.transforms.lapack import GENERATED, MAX_TRIANGLE, Array, Call

WORK = "work"

# The largest order with one lane, and with any number. In between it grows with their square root.
# benchmarks/linear_algebra.py measures both sides of them.
_MAX_ORDERS = {"geqrf": (16, 48), "getrf": (16, 48), "orgqr": (16, 48), "syevd": (25, 25)}
# Past this, a triangle in each lane takes longer than the columns of one in all lanes.
_MAX_TRIANGLE_IN_A_LANE = 48
# Larger squares take more code, and are no faster.
_SQUARE = 8


@dataclass(frozen=True, kw_only=True)
class Generated(Schedule, strategy="generated"):
    """Tasks share out the `items`: groups of matrices or of right-hand sides, or else matrices.

    Attributes:
        across_columns: Whether the lanes hold columns of one matrix, and not a matrix each.
        height: How many rows of a substitution are summed in registers at once.
        square: The side of the squares in which lanes are transposed.
        work: The shape of the matrix that the routine needs beside its arguments.
    """

    items: int
    lanes: int
    across_columns: bool = False
    height: int = 1
    square: int
    work: Sequence[int] = ()


class Sides(NamedTuple):
    """The array whose `count` columns, or rows, are each found by the same substitution."""

    array: Array
    is_by_rows: bool
    count_: int


def sides(call: Call) -> Sides:
    array = call.operands[len(call.operands) - 1]
    if call.family == "trsm":
        is_by_rows = call.letter("side", "LR") == "R"
    else:
        is_by_rows = call.family == "potrf" and call.is_lower
    return Sides(array, is_by_rows, array.shape[not is_by_rows])


def schedule_linear_algebra(site: Site) -> Schedule:
    anchor = site.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    if call.family not in GENERATED or not all(array.bytes for array in call.visible):
        return schedule_lapack(site)
    lanes = _at_most(min(batch, site.target.lanes(call.dtype.part.bytes)))
    if not site.choose(Choice.GENERATE_SMALL_ROUTINES, _is_small(call, lanes)):
        return schedule_lapack(site)
    order, height = call.shapes[0][0], site.target.registers // 4
    schedule = Generated(
        items=-(-batch // lanes),
        lanes=lanes,
        height=height if call.family == "trsm" and order > height else 1,
        square=_SQUARE,
        work=(order, order + 5) if call.family == "syevd" else (),
    )
    if call.family in ("gtsv", "potrf", "trsm"):
        schedule = _across_columns(site, call, batch, schedule) or schedule
    tasks, scratch = min(site.tasks, schedule.items), _scratch(call, schedule)
    if tasks == 1:
        return replace(schedule, tasks=[1], shared=scratch)
    return replace(schedule, tasks=[tasks], private=scratch)


def _is_small(call: Call, lanes: int) -> bool:
    if call.family not in _MAX_ORDERS:
        return call.family == "gtsv" or call.shapes[0][0] <= MAX_TRIANGLE
    alone, most = _MAX_ORDERS[call.family]
    return math.prod(call.shapes[0]) * min(call.shapes[0]) <= min(alone * lanes**0.5, most) ** 3


def _across_columns(site: Site, call: Call, batch: int, plain: Generated) -> Generated | None:
    register, order = site.target.lanes(call.dtype.part.bytes), call.shapes[0][0]
    # Two vectors in each row give the multipliers enough to do for each element of the triangle.
    count, widest = sides(call).count_, register * (1 if call.dtype.is_complex else 2)
    is_large = call.family != "gtsv" and order > _MAX_TRIANGLE_IN_A_LANE
    if call.family == "potrf":
        # The lanes left of the diagonal are idle, so a panel must be narrow beside the matrix.
        lanes = _at_most(min(widest, max(2, order // 2)))
        pays = is_large or order > 12 * plain.lanes**0.5
        if lanes > order or not site.choose(Choice.SOLVE_ACROSS_COLUMNS, pays):
            return None
        height = min(lanes, site.target.registers // 4)
        return replace(
            plain, items=batch, lanes=lanes, across_columns=True, height=height, work=(lanes,)
        )
    lanes = _at_most(min(widest, count))
    if not site.choose(Choice.SOLVE_ACROSS_COLUMNS, is_large or lanes > plain.lanes):
        return None
    return replace(plain, items=batch * -(-count // lanes), lanes=lanes, across_columns=True)


def _scratch(call: Call, schedule: Generated) -> dict[str, int]:
    lanes = schedule.lanes
    shared = 1 if schedule.across_columns else lanes
    held = (array for array in call.visible if shared > 1 or array.result is not None)
    sizes = {array.name: array.bytes * shared for array in held}
    if schedule.across_columns:
        array, _, count = sides(call)
        sizes[array.name] = array.bytes // count * lanes
    if schedule.work:
        sizes[WORK] = math.prod(schedule.work) * call.dtype.bytes * lanes
    return sizes


def _at_most(count: int) -> int:
    """The greatest power of two."""
    return 1 << count.bit_length() - 1
