"""Where each update of a scatter goes."""

from collections.abc import Sequence
from typing import TypeVar

from hloom.dialect import graph, native, views
from hloom.dialect.bindings import Operation
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors import generic
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.transforms import reducers

T = TypeVar("T")


class Scatter:
    """The index maps of a scatter. A point is an index into the updates."""

    def __init__(self, op: Operation) -> None:
        count = len(op.results)
        self._op, self.body = op, graph.body(op)
        self.operands = list(op.operands)[count:]
        self.indices, *self.updates = self.operands
        self.is_signed = graph.flag(op, "signed_indices")
        self.dims = dims = views.ScatterDims.of(op)
        self.shape, self.result_shape = graph.shape(self.updates[0]), graph.shape(op.results[0])
        self.scatter_dims = views.other_dims(len(self.shape), dims.update_window_dims)
        self.window = dims.window(len(self.result_shape))
        self.batch = {
            d: self.scatter_dims[source - (source > dims.index_vector_dim)]
            for d, source in zip(
                dims.input_batching_dims, dims.scatter_indices_batching_dims, strict=True
            )
        }
        # The greatest start at which a window fits, for each component of an index vector.
        self.limits = [
            self.result_shape[d] - (self.shape[self.window[d]] if d in self.window else 1)
            for d in dims.scatter_dims_to_operand_dims
        ]

    def in_indices(self, point: Sequence[T], component: T) -> list[T]:
        at = [point[d] for d in self.scatter_dims]
        if self.dims.index_vector_dim < graph.rank(self.indices):
            at.insert(self.dims.index_vector_dim, component)
        return at

    def is_fixed(self, d: int) -> bool:
        """Whether points that differ in dimension `d` never meet, whatever the indices."""
        shifted = zip(self.dims.scatter_dims_to_operand_dims, self.limits, strict=True)
        moving = {self.window.get(dimension) for dimension, limit in shifted if limit}
        return d in self.batch.values() or d in set(self.window.values()) - moving

    def starts(self, evaluator: Evaluator, point: Sequence[Index]) -> list[Var]:
        """The index vector in 64 bits. Taken as unsigned, a negative start is past any limit."""
        starts = []
        for component in range(len(self.limits)):
            at = self.in_indices(point, Index(component))
            starts.append(evaluator.read(self.indices, at).resize(64, self.is_signed))
        return starts

    def fits(self, starts: Sequence[Var]) -> Var:
        fits = native.const(1, native.int_type(1))
        for start, limit in zip(starts, self.limits, strict=True):
            fits &= start.ule(limit)
        return fits

    def destination(self, starts: Sequence[Index], point: Sequence[Index]) -> list[Index]:
        at = [Index()] * len(self.result_shape)
        for d, source in (self.window | self.batch).items():
            at[d] = point[source]
        for d, start in zip(self.dims.scatter_dims_to_operand_dims, starts, strict=True):
            at[d] += start
        return at

    def fitting(self, starts: Sequence[Var]) -> list[Index]:
        """Starts that are known to fit, as indices."""
        return [Index.of(x, 0, limit) for x, limit in zip(starts, self.limits, strict=True)]

    def block(
        self, corner: Sequence[Index], d: int, count: int
    ) -> dict[int, tuple[list[Index], list[int]]]:
        """For each operand that `count` scalar updates along `d` read, the corner and the shape."""
        shape = [count if dimension == d else 1 for dimension in range(len(self.shape))]
        boxes = {n: (list(corner), shape) for n in range(1, len(self.operands))}
        boxes[0] = self.in_indices(corner, Index()), self.in_indices(shape, len(self.limits))
        return boxes

    @property
    def identity(self) -> int | None:
        """That of a combiner which is one integer op, for which order means nothing."""
        if (found := generic.monoid(self._op)) is None or found[1].is_float:
            return None
        return int(reducers.identity(*found))
