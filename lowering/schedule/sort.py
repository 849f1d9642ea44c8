"""Schedules for sorts. Every sort is stable, so any strategy and any tasks give one result."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph, native
from hloom.lowering import ops
from hloom.lowering.anchors import sort
from hloom.lowering.anchors.sort import Rows
from hloom.lowering.anchors.words import Words
from hloom.lowering.schedule import bitonic, boxes
from hloom.lowering.schedule.bitonic import Network, Pass
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.record import Schedule, scratch_bytes
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.nest import Axis

# Up to this length, transposing rows into the lanes costs less than shuffling within each.
_MAX_SHORT_ROW = 96
# Below this length, the hand-offs within a row cost more than idle threads do.
_MIN_SHARED_LENGTH = 8192
# With this many rows for each thread, an odd one leaves little idle time.
_ENOUGH_ROWS_PER_THREAD = 4
# How many elements one branch of a selection tests.
_SELECTION_STEP = 32
# The candidates are sorted a few times, so they must be this many times fewer than a row.
_MIN_SELECTIVITY = 3
_MERGE_LANES = 8


@dataclass(frozen=True, kw_only=True)
class AcrossRows(Schedule, strategy="sort_across_rows"):
    """Each lane has a row of its own. `step` positions of each are loaded at a time."""

    network: Network
    axes: Sequence[Axis] = ()
    step: int


@dataclass(frozen=True, kw_only=True)
class WholeRows(Schedule, strategy="sort_whole_rows"):
    """One row at a time runs through the lanes, and is loaded `step` elements at a time."""

    network: Network
    step: int


@dataclass(frozen=True, kw_only=True)
class SharedRows(Schedule, strategy="sort_shared_rows"):
    """Each task has `piece` slots of a row. A pass that reaches further is a phase of its own."""

    network: Network
    step: int
    piece: int

    @property
    def pieces(self) -> int:
        return -(-self.network.slots // self.piece)

    @property
    def phases(self) -> list[list[Pass]]:
        phases: list[list[Pass]] = []
        for fits, group in itertools.groupby(self.network.passes, lambda x: x.span <= self.piece):
            passes = list(group)
            phases += [passes] if fits else [[each] for each in passes]
        return phases


@dataclass(frozen=True, kw_only=True)
class Selection(Schedule, strategy="selection"):
    """The network sorts just the candidates for the first k. One branch tests `tested` elements."""

    network: Network
    step: int
    tested: int


@dataclass(frozen=True, kw_only=True)
class MergeSort(Schedule, strategy="merge_sort"):
    """If `local` is not 0, tasks merge that many levels alone, and each further one is a phase."""

    step: int
    local: int = 0

    def phases(self, length: int) -> list[tuple[range, int]]:
        """The levels of each phase of shared rows, and the length of a task's piece."""
        later = [(range(n, n + 1), 2 << n) for n in range(self.local, (length - 1).bit_length())]
        return [(range(self.local), 1 << self.local), *later, (range(0), 1 << self.local)]


def schedule_sort(site: Site) -> Schedule:
    rows = Rows(site.fusion.anchor)
    if rows.op.name == ops.SORT:
        return _merge_sort(site, rows)
    words, target = sort.words(rows), site.target
    tasks, step = [min(site.tasks, rows.count)], target.lanes(4)
    capacity = 1 << (2 * rows.kept + _SELECTION_STEP - 1).bit_length()
    is_selective = rows.length >= _MIN_SELECTIVITY * capacity
    if rows.length > capacity and site.choose(Choice.SELECT_TOP_K, is_selective):
        network = bitonic.network(words, capacity, target)
        tested = scratch_bytes([native.int_type(words.key_bits[0])], [_SELECTION_STEP])
        private = {**_scratch(words, network), "tested": tested}
        return Selection(
            network=network, step=step, tested=_SELECTION_STEP, tasks=tasks, private=private
        )
    lanes = target.lanes(words.bits // 8)
    is_short_or_strided = rows.length <= _MAX_SHORT_ROW or rows.stride > 1
    fills_lanes = 2 * rows.count >= lanes and not _leave_idle(site, rows, -(-rows.count // lanes))
    if site.choose(Choice.SORT_ACROSS_ROWS, is_short_or_strided and fills_lanes):
        return _across_rows(site, rows, words)
    network = bitonic.network(words, rows.length, target)
    if site.choose(Choice.SHARE_SORTED_ROWS, _leave_idle(site, rows, rows.count)):
        return _shared_rows(site, rows, words, network, step)
    return WholeRows(network=network, step=step, tasks=tasks, private=_scratch(words, network))


def _leave_idle(site: Site, rows: Rows, units: int) -> bool:
    """Whether whole `units` of long rows would not keep all threads busy."""
    is_uneven = units < _ENOUGH_ROWS_PER_THREAD * site.threads and units % site.threads != 0
    return is_uneven and rows.length >= _MIN_SHARED_LENGTH


def _spares(words: Words, network: Network) -> dict[str, int]:
    """A slot that stands for all those past the end, and a place for stores that go nowhere."""
    return {"padding": scratch_bytes([words.type], network.shape[1:]), "discarded": 8}


def _scratch(words: Words, network: Network) -> dict[str, int]:
    return {"records": scratch_bytes([words.type], network.shape), **_spares(words, network)}


def _across_rows(site: Site, rows: Rows, words: Words) -> AcrossRows:
    network = bitonic.network(words, rows.length, site.target, across_rows=True)
    axes: list[Axis] = []
    free = network.lanes
    for dims in (range(rows.dimension + 1, len(rows.shape)), range(rows.dimension)):
        axis = Axis(dims, [rows.shape[d] for d in dims])
        if axis.size > 1:
            axes.insert(0, replace(axis, tile=min(axis.size, free)))
            free //= axes[0].tile
    axes = boxes.shared_out(axes, site.tasks)
    return AcrossRows(
        network=network,
        axes=axes,
        # Where rows are contiguous, a square of them and their positions is transposed at a time.
        step=network.lanes if rows.stride < network.lanes else 1,
        tasks=[nest.tasks(axes)],
        private=_scratch(words, network),
    )


def _shared_rows(site: Site, rows: Rows, words: Words, network: Network, step: int) -> SharedRows:
    share = network.slots * rows.count // max(2, site.tasks)
    piece = 1 << (max(network.block, share).bit_length() - 1)
    shared = SharedRows(network=network, step=step, piece=piece, private=_spares(words, network))
    restores = [rows.count] if graph.integers(rows.op, "shared_keys") else []
    return replace(
        shared,
        tasks=[*[rows.count * shared.pieces] * len(shared.phases), *restores],
        shared={
            "records": scratch_bytes([words.type], [rows.count, *network.shape]),
            "lossy": rows.count * shared.pieces,
        },
    )


def _merge_sort(site: Site, rows: Rows) -> MergeSort:
    # A merge loads the element after a run that is used up.
    types, halves = sort.columns(rows), [2, rows.length + 1]
    is_idle = _leave_idle(site, rows, rows.count)
    if rows.length <= _MERGE_LANES or not site.choose(Choice.SHARE_SORTED_ROWS, is_idle):
        private = {"columns": scratch_bytes(types, halves)}
        return MergeSort(step=_MERGE_LANES, tasks=[min(site.tasks, rows.count)], private=private)
    pieces = max(2, -(-site.tasks // rows.count))
    local = (rows.length - 1).bit_length() - (pieces - 1).bit_length()
    merge = MergeSort(step=_MERGE_LANES, local=max(_MERGE_LANES.bit_length() - 1, local))
    return replace(
        merge,
        tasks=[rows.count * -(-rows.length // size) for _, size in merge.phases(rows.length)],
        shared={"columns": scratch_bytes(types, [rows.count, *halves])},
    )
