"""Schedules for Fourier transforms. Each lane of a vector holds one signal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.lowering.schedule import tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.fft import radices
from hloom.lowering.schedule.probe import Tracer
from hloom.lowering.schedule.record import Schedule
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.fourier import Form, Transform

_MIN_VECTOR_BYTES = 16
# How much of each row to visit at once where rows lie far apart, so that the prefetcher follows.
_RUN_BYTES = 512


@dataclass(frozen=True)
class Passes:
    """
    Attributes:
        is_halved: Whether pairs of real samples are the points of a complex signal.
        radices: Their product is the number of points, or else the length of a convolution.
        whole: How many passes go over all points. The rest finish one block before the next.
    """

    is_halved: bool
    radices: Sequence[int]
    whole: int


@dataclass(frozen=True, kw_only=True)
class Fft(Schedule, strategy="fft"):
    """A task copies a group of vectors of signals to `work`, transforms them, and copies them out.

    Attributes:
        outside: The loops over the signals, but for the one `across` which the lanes run.
        group: How many vectors of signals are in `work` at once.
        rows: How many vectors each of them takes there.
        loads_rows, stores_rows: Whether that side takes vectors along each signal, and transposes
            them, `chunk` squares at a time.
    """

    passes: Passes
    outside: Sequence[Axis] = ()
    across: Axis
    group: int
    rows: int
    loads_rows: bool = False
    stores_rows: bool = False
    chunk: int

    @property
    def groups(self) -> int:
        return math.prod(axis.size for axis in self.outside) * -(-self.across.tiles // self.group)


@dataclass(frozen=True)
class _Side:
    """The loads before the transform, or all that follows it, for one point of each signal."""

    offsets: Sequence[Index]
    parts: int
    count: int
    position: Index

    def costs(self, signal: Index, lanes: int) -> tuple[float, float]:
        """The instructions for a vector of signals, taken across them and taken in rows."""
        shuffles = 2 * self.parts * math.log2(lanes)
        in_rows = -(-self.count // lanes) * lanes * (shuffles + self._along(self.position, lanes))
        return self.count * self._along(signal, lanes), in_rows

    def _along(self, symbol: Index, lanes: int) -> int:
        strides = (
            MAX_DENSE_STRIDE if offset.divides(symbol) else abs(offset.coefficient(symbol))
            for offset in self.offsets
        )
        return sum(max(1, x) if x <= MAX_DENSE_STRIDE else 4 * lanes for x in strides)


def schedule_fft(site: Site) -> Schedule:
    op, target = site.fusion.anchor, site.target
    transform, size = Transform.of(op), graph.dtype(op.results[0]).bytes
    d, shape, loads = transform.dimension, list(graph.shape(op.results[0])), []
    shape[d] = min(transform.inputs, transform.outputs)

    def run(tracer: Tracer, point: list[Index]) -> None:
        for x in op.operands:
            tracer.read(x, point)
        loads.extend(tracer.trace.loads)
        site.trace_epilogue(tracer, point)

    probe = site.probe(shape, run)
    offsets = [offset for _, offset in probe.trace.loads]
    before = _Side(offsets[: len(loads)], len(op.operands), transform.inputs, probe.point[d])
    after = _Side(offsets[len(loads) :], len(op.results), transform.outputs, probe.point[d])
    axes = [
        *tiling.loops(site, probe, range(d)),
        *tiling.loops(site, probe, range(d + 1, len(shape))),
    ]
    passes = _passes(site, transform)

    def costs(axis: Axis) -> list[tuple[float, float]]:
        signal = probe.point[axis.dims[-1]] if axis.dims else Index()
        return [side.costs(signal, axis.tile) for side in (before, after)]

    def cost(axis: Axis) -> float:
        each = radices.instructions(tuple(passes.radices)) + sum(map(min, costs(axis)))
        return each * axis.tiles / axis.size

    def widened(axis: Axis) -> Axis:
        enough = max(_MIN_VECTOR_BYTES // size, 1 << (axis.size - 1).bit_length())
        return replace(axis, tile=min(target.lanes(size), enough))

    across = min(map(widened, axes[::-1] or [Axis((), ())]), key=cost)
    loads_rows, stores_rows = (
        site.choose(Choice.TRANSPOSE_SIGNALS, in_rows < direct) for direct, in_rows in costs(across)
    )
    lanes, vector = across.tile, across.tile * size
    # Tiles overshoot a signal, and an odd number of rows keeps a group out of each other's sets.
    longest = transform.points + 1 if passes.is_halved else transform.length
    rows = 2 * max(math.prod(passes.radices), -(-longest // lanes) * lanes) + 1
    chunk = min(-(-transform.length // lanes), max(1, target.l1_bytes // (8 * lanes * vector)))
    fft = Fft(
        passes=_blocked(site, passes, 2 * vector),
        outside=[axis for axis in axes if axis.dims != across.dims],
        across=across,
        group=1,
        rows=rows,
        loads_rows=loads_rows,
        stores_rows=stores_rows,
        chunk=chunk,
    )
    is_far = 2 * graph.size_in_bytes(op.results[0]) > target.l2_bytes // 2
    if site.choose(Choice.GROUP_SIGNALS, is_far and not (loads_rows and stores_rows)):
        most = min(_RUN_BYTES // vector, target.l2_bytes // (2 * rows * vector))
        fft = replace(fft, group=max(1, min(most, across.tiles, fft.groups // site.threads)))
    private = {"work": fft.group * rows * vector}
    if stores_rows:
        private["staging"] = 2 * chunk * lanes * vector
    return replace(fft, private=private, tasks=[min(site.tasks, fft.groups)])


def _passes(site: Site, transform: Transform) -> Passes:
    is_halved = transform.can_halve and site.choose(Choice.HALVE_REAL_TRANSFORMS, True)
    points = transform.points if is_halved else transform.length
    is_real = transform.form in (Form.RFFT, Form.IRFFT) and not is_halved
    lags = points + (transform.length // 2 if is_real else points - 1)
    factors = radices.of_transform(points, lags, site.target.registers)
    return Passes(is_halved, factors, whole=0)


def _blocked(site: Site, passes: Passes, point_bytes: int) -> Passes:
    """`passes`, of which those whose blocks fit L1 run block by block."""
    spans = (math.prod(passes.radices[n:]) for n in range(len(passes.radices) - 1))
    whole = sum(span * point_bytes > site.target.l1_bytes * 2 // 3 for span in spans)
    is_blocked = len(passes.radices) > 2 and site.choose(Choice.BLOCK_BUTTERFLIES, whole > 0)
    return replace(passes, whole=min(max(whole, 1), len(passes.radices) - 2) if is_blocked else 0)
