"""The loops that compute tensors of one shape, and store them."""

from collections.abc import Mapping, Sequence

from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Source


class Sweep:
    """Covers the box of `shape` at `corner`, which must not be empty."""

    def __init__(
        self,
        tensors: Sequence[Value],
        outputs: Sequence[Buffer],
        sources: Mapping[Value, Source],
        shape: Sequence[int],
        corner: Sequence[Index] | None = None,
    ) -> None:
        self.tensors, self.outputs, self.sources = tensors, outputs, sources
        self._corner = [Index()] * len(shape) if corner is None else corner
        self.probe = tiling.Probe.run(shape, sources, outputs[0].target, self._probed)
        self.axes = self.probe.axes(sorted(range(len(shape)), key=lambda d: -outputs[0].strides[d]))
        self.probe.tile(self.axes)

    def _probed(self, evaluator: Evaluator, point: list[Index]) -> list[tuple[Buffer, Index]]:
        index = [start + i for start, i in zip(self._corner, point, strict=True)]
        for tensor in self.tensors:
            evaluator.read(tensor, index)
        return [(output, output.offset(index)) for output in self.outputs]

    def build(self) -> None:
        nest.sweep(self.axes, lambda tile: self.store(tile.index(self._corner), self.sources))

    def store(self, index: Sequence[Index], sources: Mapping[Value, Source]) -> None:
        evaluator = Evaluator(sources)
        # All loads come first, since a result may share memory with an argument.
        values = [evaluator.read(tensor, index) for tensor in self.tensors]
        for output, value in zip(self.outputs, values, strict=True):
            output.write(index, value)
