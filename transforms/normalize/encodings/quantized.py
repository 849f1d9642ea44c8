"""Uniformly quantised types, for a tensor or for an axis, as the specification defines them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Module, Operation, Type, ir, quant
from hloom.dialect.dtypes import I32, I64, DType
from hloom.dialect.errors import unsupported
from hloom.transforms.normalize.decompositions.promotion import PROMOTING, promote_operands
from hloom.transforms.normalize.encodings.recoding import recode
from hloom.transforms.normalize.expression import Expr


def is_quantized(type_: Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and isinstance(
        type_.element_type, quant.UniformQuantizedType | quant.UniformQuantizedPerAxisType
    )


def expand_quantized(module: Module) -> None:
    for function in graph.programs(module):
        # A reducer may have another scale than its inputs, which their codes would not tell.
        for op in graph.walk(function):
            if op.name in PROMOTING and any(is_quantized(x.type) for x in op.results):
                with ir.InsertionPoint(op), op.location:
                    if (results := promote_operands(op)) is not None:
                        graph.replace(op, results)
        recode(function, _encoding)


@dataclass(frozen=True)
class _Quantization:
    """
    Attributes:
        axis: The dimension along which the scales and zero points vary, if they do.
    """

    code: DType
    number: DType
    limits: tuple[int, int]
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None

    def decode(self, codes: Expr) -> Expr:
        # The difference need not fit the storage type.
        wide = codes.convert(I32 if self.code.bits < 32 else I64)
        steps = (wide - self._spread(self.zero_points, wide)).convert(self.number)
        return steps * self._spread(self.scales, steps)

    def encode(self, numbers: Expr) -> Expr:
        x = numbers.convert(self.number)
        x = x / self._spread(self.scales, x) + self._spread(self.zero_points, x)
        low, high = self.limits
        # The limits may be no numbers of the expressed type, so they are applied to integers.
        wide = x.round().convert(I32 if self.code.bits < 32 else I64)
        return wide.max(low).min(high).convert(self.code)

    def _spread(self, values: tuple[float, ...], like: Expr) -> Expr:
        if self.axis is None:
            return like.like(values[0])
        table = hlo.constant(np.array(values).astype(like.dtype.numpy))
        return Expr(hlo.broadcast_in_dim(table, graph.shape(like.value), [self.axis]))


def _encoding(op: Operation, type_: Type) -> _Quantization | None:
    if not is_quantized(type_):
        return None
    element: Any = type_.element_type
    code = f"{'i' if element.is_signed else 'ui'}{element.storage_type_integral_width}"
    is_integer = isinstance(element.storage_type, ir.IntegerType) and code != "i1"
    if not is_integer or code not in dtypes.ALL or not type_.has_static_shape:
        raise unsupported(op, f"uses {type_}, which is not supported")
    common = dtypes.ALL[code], dtypes.from_mlir(element.expressed_type)
    limits = element.storage_type_min, element.storage_type_max
    if isinstance(element, quant.UniformQuantizedType):
        return _Quantization(*common, limits, (element.scale,), (element.zero_point,), None)
    scales, zero_points = tuple(element.scales), tuple(element.zero_points)
    return _Quantization(*common, limits, scales, zero_points, element.quantized_dimension)
