"""Schedules for row kernels: each stage runs on one block of rows before the next block starts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.bindings import Value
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
from hloom.transforms.fusion import alignment, kinds
from hloom.transforms.fusion.kinds import Kind

# Blocks depend on the shape and the target alone, since their size can change how sums round.
_MIN_BLOCKS = 8
# Packing the other operand of a product is repaid only over this many rows.
_MIN_PRODUCT_ROWS = 48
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

    def block(self, starts: Sequence[Index]) -> Block:
        return Block(starts, [*[1] * self.split, self.size])


def schedule_rows(site: Site, schedule_stage: Callable[[Site], Schedule]) -> Schedule:
    fusion, rows = site.fusion, _blocking(site)
    *outer, along = (Index.unknown(0, size - 1) for size in rows.grid)
    length = rows.rows[rows.split]
    start = along * rows.size if length % rows.size == 0 else Index.unknown(0, length - rows.size)
    block = rows.block([*outer, start])
    layouts = {**site.sources, **dict(zip(fusion.results, site.outputs, strict=True))}
    held = {x: block.layout(x) for call in fusion.ops for x in call.results if x not in layouts}
    layouts |= held
    offsets, size = _place(site, held)
    prefetches, stages = _prefetches(site), []
    for n, (call, stage) in enumerate(zip(fusion.ops, fusion.stages, strict=True)):
        sources = stage.sources([layouts[x] for x in call.operands])
        outputs = [layouts[x] for x in call.results]
        schedule = schedule_stage(Site(stage, site.options, sources, outputs, block=block))
        own = [offsets[x] for x in call.results if x in held]
        stages.append(Stage(schedule=schedule, offsets=own, prefetch=prefetches.get(n)))
    needs = max(stage.schedule.shared_bytes + stage.schedule.private_bytes for stage in stages)
    tasks = [min(math.prod(rows.grid), site.tasks)]
    return replace(rows, stages=stages, tasks=tasks, private={"values": size, "stages": needs})


def _has_product(fusion: Fusion) -> bool:
    return any(stage.kind is Kind.CONTRACTION for stage in fusion.stages)


def _blocking(site: Site) -> Rows:
    fusion, target = site.fusion, site.target
    rows = alignment.long_dims(fusion.results[0])[: graph.integer(fusion.function, kinds.ROW_DIMS)]
    count = math.prod(rows)
    values = [*fusion.arguments, *(result for call in fusion.ops for result in call.results)]
    by_row = (x for x in values if alignment.long_dims(x)[: len(rows)] == rows)
    row_bytes = max(1, *(graph.size_in_bytes(x) // count for x in by_row))
    # A stage reads and writes a few blocks, which must fit the cache together.
    if _has_product(fusion):
        wanted = max(_MIN_PRODUCT_ROWS, target.l2_bytes // 4 // row_bytes)
    else:
        wanted = max(1, target.l1_bytes // 4 // row_bytes)
    wanted = max(1, min(wanted, count // _MIN_BLOCKS))
    split = next(d for d in range(len(rows)) if math.prod(rows[d + 1 :]) <= wanted)
    most = min(rows[split], wanted // math.prod(rows[split + 1 :]))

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
    if _has_product(fusion) or not site.choose(Choice.PREFETCH_ROWS, is_large):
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
