"""Typed views of the attributes of StableHLO ops. Fields are named as in the spec."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from hloom.dialect import constants, graph
from hloom.dialect.bindings import Attribute, Operation, Value, ir, stablehlo
from hloom.dialect.graph import Shape


@dataclass(frozen=True)
class _DimensionNumbers:
    """Mirrors an attribute class of the bindings, field for field and in its order."""

    @classmethod
    def _read(cls, attribute: Any) -> Self:
        spelling = {"scatter_dims_to_operand_dims": "scattered_dims_to_operand_dims"}
        values = (getattr(attribute, spelling.get(f.name, f.name)) for f in fields(cls))
        return cls(*(value if isinstance(value, int) else tuple(value) for value in values))

    def _values(self) -> list[Any]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value if isinstance(value, int) else list(value) for value in values]


@dataclass(frozen=True)
class GatherDims(_DimensionNumbers):
    offset_dims: Shape
    collapsed_slice_dims: Shape
    operand_batching_dims: Shape
    start_indices_batching_dims: Shape
    start_index_map: Shape
    index_vector_dim: int

    @classmethod
    def of(cls, op: Operation) -> Self:
        return cls._read(stablehlo.GatherDimensionNumbers(op.attributes["dimension_numbers"]))

    def attribute(self) -> Attribute:
        return stablehlo.GatherDimensionNumbers.get(*self._values())


@dataclass(frozen=True)
class ScatterDims(_DimensionNumbers):
    update_window_dims: Shape
    inserted_window_dims: Shape
    input_batching_dims: Shape
    scatter_indices_batching_dims: Shape
    scatter_dims_to_operand_dims: Shape
    index_vector_dim: int

    @classmethod
    def of(cls, op: Operation) -> Self:
        attribute = op.attributes["scatter_dimension_numbers"]
        return cls._read(stablehlo.ScatterDimensionNumbers(attribute))

    def attribute(self) -> Attribute:
        return stablehlo.ScatterDimensionNumbers.get(*self._values())

    def window(self, rank: int) -> dict[int, int]:
        """The dimension of the updates that runs along each of these dimensions of an input."""
        kept = other_dims(rank, self.inserted_window_dims + self.input_batching_dims)
        return dict(zip(kept, self.update_window_dims, strict=True))

    def window_shape(self, rank: int, updates: Shape) -> list[int]:
        window = self.window(rank)
        return [updates[window[d]] if d in window else 1 for d in range(rank)]


@dataclass(frozen=True)
class DotDims(_DimensionNumbers):
    lhs_batching_dimensions: Shape
    rhs_batching_dimensions: Shape
    lhs_contracting_dimensions: Shape
    rhs_contracting_dimensions: Shape

    @classmethod
    def of(cls, op: Operation) -> Self:
        return cls._read(stablehlo.DotDimensionNumbers(op.attributes["dot_dimension_numbers"]))

    def attribute(self) -> Attribute:
        return stablehlo.DotDimensionNumbers.get(*self._values())

    def lhs_free(self, rank: int) -> Shape:
        return other_dims(rank, self.lhs_batching_dimensions + self.lhs_contracting_dimensions)

    def rhs_free(self, rank: int) -> Shape:
        return other_dims(rank, self.rhs_batching_dimensions + self.rhs_contracting_dimensions)

    def result_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        left = (lhs[d] for d in (*self.lhs_batching_dimensions, *self.lhs_free(len(lhs))))
        return (*left, *(rhs[d] for d in self.rhs_free(len(rhs))))

    def swapped(self) -> "DotDims":
        """Those of the product of the same operands the other way round."""
        batching = self.rhs_batching_dimensions, self.lhs_batching_dimensions
        return DotDims(*batching, self.rhs_contracting_dimensions, self.lhs_contracting_dimensions)

    def roles(self, side: int, rank: int) -> tuple[Shape, Shape, Shape]:
        """The batching, free and contracting dimensions of an operand."""
        if side:
            free = self.rhs_free(rank)
            return self.rhs_batching_dimensions, free, self.rhs_contracting_dimensions
        return self.lhs_batching_dimensions, self.lhs_free(rank), self.lhs_contracting_dimensions


@dataclass(frozen=True)
class ConvDims(_DimensionNumbers):
    input_batch_dimension: int
    input_feature_dimension: int
    input_spatial_dimensions: Shape
    kernel_input_feature_dimension: int
    kernel_output_feature_dimension: int
    kernel_spatial_dimensions: Shape
    output_batch_dimension: int
    output_feature_dimension: int
    output_spatial_dimensions: Shape

    @classmethod
    def of(cls, op: Operation) -> Self:
        return cls._read(stablehlo.ConvDimensionNumbers(op.attributes["dimension_numbers"]))

    def attribute(self) -> Attribute:
        return stablehlo.ConvDimensionNumbers.get(*self._values())


@dataclass(frozen=True)
class Window:
    """How a window slides, with one entry for each dimension that it slides along."""

    dimensions: Shape
    strides: Shape
    padding: tuple[tuple[int, int], ...]
    base_dilations: Shape
    window_dilations: Shape

    @classmethod
    def of(cls, op: Operation) -> Self:
        """The window of a `reduce_window`, a `select_and_scatter` or a `convolution`."""
        if op.name == "stablehlo.convolution":
            kernel = graph.shape(op.operands[1])
            dimensions = tuple(kernel[d] for d in ConvDims.of(op).kernel_spatial_dimensions)
            base, window = "lhs_dilation", "rhs_dilation"
        else:
            dimensions = graph.integers(op, "window_dimensions", [1] * graph.rank(op.operands[0]))
            base, window = "base_dilations", "window_dilations"
        ones = [1] * len(dimensions)
        padding = [[0, 0]] * len(dimensions)
        if "padding" in op.attributes and dimensions:
            padding = np.asarray(op.attributes["padding"]).tolist()
        return cls(
            dimensions,
            graph.integers(op, "window_strides", ones),
            tuple((low, high) for low, high in padding),
            graph.integers(op, base, ones),
            graph.integers(op, window, ones),
        )

    def padding_attribute(self) -> Attribute:
        return constants.attribute(np.array(self.padding, np.int64).reshape(-1, 2))

    def positions(self, base: Shape) -> Shape:
        """How many windows fit along each dimension of an operand of shape `base`."""
        counts = []
        for d, size in enumerate(base):
            padded = dilated(size, self.base_dilations[d]) + sum(self.padding[d])
            span = dilated(self.dimensions[d], self.window_dilations[d])
            counts.append((padded - span) // self.strides[d] + 1 if 0 < padded >= span else 0)
        return tuple(counts)


def dilated(size: int, dilation: int) -> int:
    return (size - 1) * dilation + 1 if size else 0


def inverse(permutation: Sequence[int]) -> list[int]:
    """The positions of some distinct numbers, smallest number first."""
    return sorted(range(len(permutation)), key=permutation.__getitem__)


def other_dims(rank: int, taken: Shape) -> Shape:
    return tuple(d for d in range(rank) if d not in taken)


def comparison_direction(op: Operation) -> str:
    return str(stablehlo.ComparisonDirectionAttr(op.attributes["comparison_direction"]).value)


def is_total_order(op: Operation) -> bool:
    if "compare_type" not in op.attributes:
        return False
    return bool(stablehlo.ComparisonTypeAttr(op.attributes["compare_type"]).value == "TOTALORDER")


def sort_dimension(op: Operation) -> int:
    dimension = graph.integer(op, "dimension") if "dimension" in op.attributes else -1
    return dimension % graph.rank(op.operands[0])


def callee_name(op: Operation) -> str | None:
    """The name of a composite, or the target of a custom call."""
    if op.name == "stablehlo.custom_call":
        return str(op.attributes["call_target_name"].value)
    return composite_name(op)


def composite_name(op: Operation) -> str | None:
    if op.name != "stablehlo.composite":
        return None
    return str(ir.StringAttr(op.attributes["name"]).value)


def constant_value(value: Value) -> constants.Array | None:
    """The elements of `value`, if a dense constant op defines it."""
    op = graph.producer(value, "stablehlo.constant")
    return constants.read(op) if op is not None and constants.is_dense(op) else None
