"""Schedules for attention. A task takes a block of rows through the keys, a block at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering import microkernels
from hloom.lowering.anchors.attention import AttentionOp
from hloom.lowering.microkernels import RegisterTile
from hloom.lowering.schedule import loop
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE, Layout
from hloom.lowering.vectorize.nest import Axis

# One key's scores for a block of rows. With `_KEY_BLOCK` keys, they fill a third of L1 or so.
_ROW_BLOCK_BYTES = 256
_KEY_BLOCK = 64
# With nothing to skip, longer blocks spread the cost of rescaling the sums.
_UNMASKED_KEY_BLOCK = 128
# What a block of rows costs apart from its rows, in rows.
_BLOCK_OVERHEAD = 8
# Streaming holds a vector of partial sums for each row.
_MAX_STREAMED_ROWS = 8
# This many independent sums hide the latency of an FMA, given that each takes a load.
_CHAINS = 4
# A thread keeps packed keys and values up to this many times the size of L2.
_HELD_CACHES = 4


class Skipping(Enum):
    """How a block is found to be masked before its products are computed."""

    NEVER = auto()
    # Its scores are low although the products are taken to be NaN.
    SELECTED = auto()
    # They are low at both ends of the range that the queries and the keys allow the products.
    BOUNDED = auto()


@dataclass(frozen=True, kw_only=True)
class Attention(Schedule, strategy="attention"):
    """The last block of rows, and of keys, overlaps the one before, or is short if its size varies.

    Attributes:
        box: The extent of a block along each dimension of the rows.
        keys: How many are in a block.
        pitch: The scores of one key lie side by side, and this far from the next key's.
        lanes: How many scores the softmax takes at a time: a factor or a multiple of `pitch`.
        value_pitch: The distance between packed values, and between the rows of sums.
        held: How many packed blocks a thread keeps for the next rows: all, or one.
        scan_lanes, store_lanes: How many elements are tested, and stored, at a time.
        query_loops, key_loops, value_loops: They pack a block. None reads it where it is.
        score_loops, weight_loops: They apply the elementwise functions, if there are any.
    """

    box: Sequence[int] = ()
    keys: int
    pitch: int
    lanes: int
    value_pitch: int
    held: int = 1
    skipping: Skipping = Skipping.NEVER
    scan_lanes: int
    store_lanes: int
    query_loops: Sequence[Axis] = ()
    key_loops: Sequence[Axis] | None
    value_loops: Sequence[Axis] | None
    score_loops: Sequence[Axis] | None
    weight_loops: Sequence[Axis] | None

    @property
    def rows(self) -> int:
        return math.prod(self.box)


@dataclass(frozen=True, kw_only=True)
class TiledAttention(Attention, strategy="tiled_attention"):
    """Microkernels multiply keys by transposed queries, and then weights by values."""

    score_tile: RegisterTile
    value_tile: RegisterTile


@dataclass(frozen=True, kw_only=True)
class StreamedAttention(Attention, strategy="streamed_attention"):
    """Few rows use each key and value once, so lanes run along their features.

    Attributes:
        together: How many keys are multiplied at a time.
        depth_lanes, value_lanes: How many features of a key, and of a value, are.
    """

    together: int
    depth_lanes: int
    value_lanes: int


def schedule_attention(site: Site) -> Schedule:
    op = AttentionOp(site.fusion.anchor)
    rows, lanes = math.prod(op.rows), site.target.lanes(op.element_bytes)
    if rows <= _MAX_STREAMED_ROWS and site.choose(Choice.STREAM_KEYS, rows <= max(4, lanes // 2)):
        chosen: Attention = _streamed(site, op, lanes)
    else:
        chosen = _tiled(site, op, lanes)
    return replace(chosen, tasks=[min(op.items(chosen.box), site.tasks)])


def _tiled(site: Site, op: AttentionOp, lanes: int) -> TiledAttention:
    target, kernel = site.target, microkernels.named(f"f{8 * op.element_bytes}")
    box = _box(site, op.rows, _ROW_BLOCK_BYTES // op.element_bytes, lanes)
    rows, skipping = math.prod(box), _skipping(site, op, may_bound=True)
    keys = _key_block(site, op, skipping, lanes)
    score_tile = microkernels.best_tile(kernel, keys, rows, target)
    value_tile = microkernels.best_tile(kernel, rows, op.width, target)
    pitch, value_pitch = _up(rows, score_tile.columns), _up(op.width, value_tile.columns)
    blocks, packed = -(-op.length // keys), keys * (op.depth + value_pitch) * op.element_bytes
    is_reused = math.prod(op.row_blocks(box)) > 1
    pays = is_reused and blocks * packed <= _HELD_CACHES * target.l2_bytes
    held = blocks if site.choose(Choice.HOLD_PACKED_KEYS, pays) else 1
    sizes = {
        "queries": op.depth * pitch,
        "keys": held * keys * op.depth,
        "values": held * keys * value_pitch,
        "scores": max(_up(keys, score_tile.rows), keys + 1) * pitch,
        "sums": _up(rows, value_tile.rows) * value_pitch,
        "softmax": 4 * pitch,
    }
    queries = op.row_block(box, (1, pitch), sizes["queries"])
    return TiledAttention(
        **_common(site, op, box, keys, pitch, sizes),
        lanes=lanes
        * max(n for n in range(1, target.registers // 8 + 1) if pitch // lanes % n == 0),
        value_pitch=value_pitch,
        held=held,
        skipping=skipping,
        score_tile=score_tile,
        value_tile=value_tile,
        query_loops=_loops(site, op, op.queries, queries, [*box, op.depth]),
        key_loops=_loops(site, op, op.keys, op.key_block(keys, op.depth), [keys, op.depth]),
        value_loops=_loops(site, op, op.values, op.key_block(keys, value_pitch), [keys, op.width]),
    )


def _streamed(site: Site, op: AttentionOp, lanes: int) -> StreamedAttention:
    # Finding the range of the keys would take as long as multiplying them.
    skipping, rows = _skipping(site, op, may_bound=False), math.prod(op.rows)
    keys, pitch = _key_block(site, op, skipping, lanes), 1 << (rows - 1).bit_length()
    span, together = max(lanes, pitch), max(1, _CHAINS // pitch)
    sizes = {
        "queries": rows * op.depth,
        "scores": _up(_up(keys, together) * pitch, span) + span,
        "sums": rows * op.width,
        "softmax": 4 * span,
    }
    packing: list[Sequence[Axis] | None] = []
    for name, tensor, features in (("keys", op.keys, op.depth), ("values", op.values, op.width)):
        packing.append(None)
        if site.choose(Choice.PACK_STREAMED_KEYS, _jumps(site, op, tensor, features)):
            sizes[name] = keys * features
            packing[-1] = _loops(site, op, tensor, op.key_block(keys, features), [keys, features])
    queries = op.row_block(op.rows, (op.depth, 1), sizes["queries"])
    vectors = max(1, min(2 * _CHAINS, site.target.registers // 2 // rows))
    return StreamedAttention(
        **_common(site, op, op.rows, keys, pitch, sizes),
        lanes=span,
        value_pitch=op.width,
        skipping=skipping,
        together=together,
        depth_lanes=min(lanes, 1 << op.depth.bit_length() - 1),
        value_lanes=min(op.width, vectors * lanes),
        query_loops=_loops(site, op, op.queries, queries, [*op.rows, op.depth]),
        key_loops=packing[0],
        value_loops=packing[1],
    )


def _common(
    site: Site, op: AttentionOp, box: Sequence[int], keys: int, pitch: int, sizes: dict[str, int]
) -> dict[str, Any]:
    scores = op.row_block(box, (1, pitch), keys * pitch)

    def function(start: Value, end: Value) -> Sequence[Axis] | None:
        if start == end:
            return None
        return _loops(site.reading(start, scores), op, end, scores, [*box, keys])

    lanes = site.target.lanes(op.element_bytes)
    return {
        "box": box,
        "keys": keys,
        "pitch": pitch,
        "scan_lanes": 4 * lanes,
        "store_lanes": min(op.width, 2 * lanes),
        "score_loops": function(op.products, op.scores),
        "weight_loops": function(op.probabilities, op.weights),
        "private": {name: size * op.element_bytes for name, size in sizes.items()},
    }


def _box(site: Site, rows: Sequence[int], most: int, lanes: int) -> list[int]:
    """Whole inner dimensions, and the part of the next one that wastes the fewest lanes."""
    box = [1] * len(rows)
    for d in reversed(range(len(rows))):
        inner, size = math.prod(box), rows[d]
        if site.fusion.extents.varies(size):
            box[d] = min(size, most // inner)
            break
        costs = {
            n: -(-size // n) * (_up(n * inner, lanes) + _BLOCK_OVERHEAD)
            for n in range(min(size, most // inner), 0, -1)
        }
        box[d] = min(costs, key=costs.__getitem__)
        if box[d] < size:
            break
    return box


def _skipping(site: Site, op: AttentionOp, may_bound: bool) -> Skipping:
    bounds = may_bound and op.attributes.adds_mask
    is_possible = bounds or op.attributes.selects_mask
    if not is_possible or not site.choose(Choice.SKIP_MASKED_BLOCKS, op.length > 2 * _KEY_BLOCK):
        return Skipping.NEVER
    return Skipping.BOUNDED if bounds else Skipping.SELECTED


def _key_block(site: Site, op: AttentionOp, skipping: Skipping, lanes: int) -> int:
    """Blocks of about equal length, in whole vectors, so that the last overlaps little."""
    most = _UNMASKED_KEY_BLOCK if skipping is Skipping.NEVER else _KEY_BLOCK
    if site.fusion.extents.varies(op.length):
        return min(op.length, most)
    blocks = -(-op.length // most)
    return min(op.length, _up(-(-op.length // blocks), min(lanes, 8)))


def _loops(
    site: Site, op: AttentionOp, tensor: Value, output: Layout, box: Sequence[int]
) -> Sequence[Axis]:
    """The loops that store a block of `tensor`, wherever in it the block lies."""
    shape = [*[1] * len(op.batch), *box]
    corner, lengths = [], []
    for whole, size in zip(tensor.type.shape, shape, strict=True):
        varies = site.fusion.extents.varies(whole)
        corner.append(Index.unknown(0, whole - (1 if varies else size)))
        lengths.append(Index.unknown(1, size) if varies else Index(size))
    return loop.sweep(site, [tensor], [output], shape, corner, lengths)


def _jumps(site: Site, op: AttentionOp, tensor: Value, features: int) -> bool:
    """Whether the features of a key or a value lie far apart."""
    probe = site.probe(tensor.type.shape, lambda tracer, index: tracer.read(tensor, index))
    strides = probe.strides(Axis([len(op.batch) + 1], [features]))
    return any(stride > MAX_DENSE_STRIDE for stride in strides)


def _up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
