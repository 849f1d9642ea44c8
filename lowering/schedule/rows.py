"""Schedules for row kernels: each stage runs on one block of rows before the next block starts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors.block import Block
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.buffers import slots
from hloom.lowering.buffers.slots import Home, Slot
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import Layout
from hloom.transforms import cost
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

# The tiles of the stages have up to this many rows.
_TILE_ROWS = 8


@dataclass(frozen=True, kw_only=True)
class Prefetch:
    """The loads of `operand` also fetch the next block of `arguments`, and this of `results`."""

    operand: int
    arguments: Sequence[int] = ()
    results: Sequence[int] = ()


@dataclass(frozen=True, kw_only=True)
class Stage:
    """`offsets` place its results in scratch memory, but for those of the kernel itself."""

    schedule: Schedule
    offsets: Sequence[int] = ()
    prefetch: Prefetch | None = None


@dataclass(frozen=True, kw_only=True)
class Rows(Schedule, strategy="rows"):
    """A block is one index of each of `rows` before `split`, `size` of that, and all the rest."""

    rows: Sequence[int]
    split: int
    size: int
    stages: Sequence[Stage] = ()

    @property
    def grid(self) -> list[int]:
        return [*self.rows[: self.split], -(-self.rows[self.split] // self.size)]

    def block(self, starts: Sequence[Index], length: Index, call: Operation) -> Block:
        """That of the stage which `call` runs. `length` is the true `size`."""
        sizes, lengths = [*[1] * self.split, self.size], [*[Index(1)] * self.split, length]
        return Block(starts, sizes, self.rows, graph.integers(call, kinds.ROW_DIMS), lengths)


def schedule_rows(site: Site, schedule_stage: Callable[[Site], Schedule]) -> Schedule:
    fusion, rows = site.fusion, _blocking(site)
    *outer, along = (Index.unknown(0, size - 1) for size in rows.grid)
    length = rows.rows[rows.split]
    start = along * rows.size if length % rows.size == 0 else Index.unknown(0, length - rows.size)
    count = Index(rows.size)
    if fusion.extents.varies(length):
        start, count = along * rows.size, Index.unknown(1, rows.size)
    blocks = [rows.block([*outer, start], count, call) for call in fusion.ops]
    layouts = {**site.sources, **dict(zip(fusion.results, site.outputs, strict=True))}
    held = {
        x: block.layout(x)
        for call, block in zip(fusion.ops, blocks, strict=True)
        for x in call.results
        if x not in layouts
    }
    layouts |= held
    offsets, size = _place(site, held)
    prefetches, stages = _prefetches(site), []
    for n, (call, stage) in enumerate(zip(fusion.ops, fusion.stages, strict=True)):
        sources = stage.sources([layouts[x] for x in call.operands])
        outputs = [layouts[x] for x in call.results]
        schedule = schedule_stage(Site(stage, site.options, sources, outputs, block=blocks[n]))
        own = [offsets[x] for x in call.results if x in held]
        stages.append(Stage(schedule=schedule, offsets=own, prefetch=prefetches.get(n)))
    needs = max(stage.schedule.shared_bytes + stage.schedule.private_bytes for stage in stages)
    tasks = [min(math.prod(rows.grid), site.tasks)]
    return replace(rows, stages=stages, tasks=tasks, private={"values": size, "stages": needs})


def _has_product(fusion: Fusion) -> bool:
    return any(stage.kind is Kind.CONTRACTION for stage in fusion.stages)


def _blocking(site: Site) -> Rows:
    """Fusion has chosen how large a block may be. A smaller one may divide the rows better."""
    rows, block = (graph.integers(site.fusion.function, x) for x in (kinds.ROWS, kinds.BLOCK))
    split = max(d for d in range(len(rows)) if not d or block[d] < rows[d])
    most = block[split]
    if site.fusion.extents.varies(rows[split]):
        return Rows(rows=rows, split=split, size=most - most % _TILE_ROWS or most)

    def work(size: int) -> float:
        """The last block repeats rows. Starting one, or lacking a row of a tile, costs a little."""
        overhead = (1 + -size % _TILE_ROWS) / (size + _TILE_ROWS) / 4
        return -(-rows[split] // size) * size * (1 + overhead)

    return Rows(rows=rows, split=split, size=min(range(most, most // 2, -1), key=work))


def _place(site: Site, held: dict[Value, Layout]) -> tuple[dict[Value, int], int]:
    """An offset for each value that passes between stages, and the bytes that they take."""
    calls = site.fusion.ops
    last_use = {x: n for n, call in enumerate(calls) for x in (*call.results, *call.operands)}
    homes: dict[Value, Slot] = {}
    for n, (call, stage) in enumerate(zip(calls, site.fusion.stages, strict=True)):
        pairs = graph.integers(stage.function, kinds.OVERWRITES)
        dying = {x for x in call.operands if x in held and last_use[x] == n}
        for argument, result in zip(pairs[::2], pairs[1::2], strict=True):
            old, new = call.operands[argument], call.results[result]
            fits = old in dying and new in held and held[old].bytes == held[new].bytes
            if fits and new not in homes and site.choose(Choice.OVERWRITE_STAGES, True):
                homes[new] = homes[old]
                dying.remove(old)
        for x in (x for x in call.results if x in held):
            home = homes.setdefault(x, Slot(held[x].bytes, Home.TEMPORARY, []))
            # The buffer plan gives each op two moments.
            home.ranges.append((2 * n, 2 * last_use[x]))
    offsets, size = slots.pack(dict.fromkeys(homes.values()))
    return {x: offsets[home] for x, home in homes.items()}, size


def _prefetches(site: Site) -> dict[int, Prefetch]:
    """Memory would otherwise idle while the stages in the middle compute.

    The heaviest stage after the first fetches the next block's inputs, and the heaviest before the
    last the outputs.
    """
    fusion, calls = site.fusion, site.fusion.ops
    largest = max((x for call in calls for x in (*call.operands, *call.results)), key=graph.size)
    is_large = graph.size_in_bytes(largest) >= site.target.l2_bytes
    cuts = [graph.integers(call, kinds.ROW_DIMS) for call in calls]
    is_stream = all(dims == tuple(range(len(dims))) for dims in cuts) and not _has_product(fusion)
    if not is_stream or site.varies or not site.choose(Choice.PREFETCH_ROWS, is_large):
        return {}
    size = graph.size(largest)
    found = {
        n: Prefetch(operand=position)
        for n, call in enumerate(calls)
        for position, x in enumerate(call.operands)
        if graph.size(x) == size
    }

    def heaviest(among: range) -> int | None:
        return max(found.keys() & among, key=lambda n: _weight(fusion.stages[n]), default=None)

    for position, x in enumerate(fusion.arguments):
        first = next(n for n, call in enumerate(calls) if x in call.operands)
        if graph.size(x) == size and (n := heaviest(range(first + 1, len(calls)))) is not None:
            found[n] = replace(found[n], arguments=[*found[n].arguments, position])
    for position, x in enumerate(fusion.results):
        writer = next(n for n, call in enumerate(calls) if x in call.results)
        if graph.size(x) == size and (n := heaviest(range(writer))) is not None:
            found[n] = replace(found[n], results=[*found[n].results, position])
    return {n: prefetch for n, prefetch in found.items() if prefetch.arguments or prefetch.results}


def _weight(stage: Fusion) -> int:
    return cost.scalar_instructions(inner.name for op in stage.ops for inner in graph.walk(op))
