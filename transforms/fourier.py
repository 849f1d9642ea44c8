"""The custom call `hloom.fft`: a Fourier transform along one dimension, short enough for a kernel.

It means what `stablehlo.fft` does, but takes and gives a complex tensor as its two parts.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import F32, F64
from hloom.dialect.errors import unsupported

TARGET = "hloom.fft"
_TYPE, _DIMENSION, _LENGTH = "hloom.fft_type", "hloom.dimension", "hloom.length"
# A vector of signals with this many complex points about fills L2.
MAX_POINTS = 8192


class Form(StrEnum):
    FFT = "FFT"
    IFFT = "IFFT"
    RFFT = "RFFT"
    IRFFT = "IRFFT"


@dataclass(frozen=True)
class Transform:
    form: Form
    dimension: int
    length: int

    @classmethod
    def of(cls, op: Operation) -> Self:
        """That of a call, or of the op that stands for it in linalg form."""
        form = Form(op.attributes[_TYPE].value)
        return cls(form, graph.integer(op, _DIMENSION), graph.integer(op, _LENGTH))

    @property
    def is_inverse(self) -> bool:
        return self.form in (Form.IFFT, Form.IRFFT)

    @property
    def can_halve(self) -> bool:
        """Whether pairs of real samples can be the points of a complex signal."""
        return self.form in (Form.RFFT, Form.IRFFT) and self.length % 2 == 0

    @property
    def points(self) -> int:
        """The length of the shortest complex transform that computes it."""
        return self.length // 2 if self.can_halve else self.length

    @property
    def inputs(self) -> int:
        return self.length // 2 + 1 if self.form is Form.IRFFT else self.length

    @property
    def outputs(self) -> int:
        return self.length // 2 + 1 if self.form is Form.RFFT else self.length

    def result_types(self, operand: Value) -> list[Type]:
        shape = list(graph.shape(operand))
        shape[self.dimension] = self.outputs
        return [graph.dtype(operand).tensor(shape)] * (1 if self.form is Form.IRFFT else 2)

    def call(self, parts: list[Value]) -> list[Value]:
        attributes = {
            "call_target_name": ir.StringAttr.get(TARGET),
            _TYPE: ir.StringAttr.get(self.form.value),
            _DIMENSION: graph.i64_attribute(self.dimension),
            _LENGTH: graph.i64_attribute(self.length),
        }
        return list(
            hlo.create("custom_call", parts, self.result_types(parts[0]), attributes).results
        )


def is_call(op: Operation) -> bool:
    return op.name == "stablehlo.custom_call" and views.callee_name(op) == TARGET


def operations(op: Operation) -> float:
    """The customary count of a call's arithmetic: `5 n log2 n` for each complex signal."""
    transform = Transform.of(op)
    signals = graph.size(op.operands[0]) // transform.inputs
    return 5 * signals * transform.points * math.log2(transform.length)


def check(op: Operation) -> None:
    """Anyone can write the target's name."""
    try:
        transform, x = Transform.of(op), op.operands[0]
        is_valid = (
            transform.length > 1
            and transform.points <= MAX_POINTS
            and transform.dimension >= 0
            and graph.shape(x)[transform.dimension] == transform.inputs
            and graph.dtype(x) in (F32, F64)
            and [part.type for part in op.operands]
            == [x.type] * (1 if transform.form is Form.RFFT else 2)
            and op.results.types == transform.result_types(x)
        )
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise unsupported(op, f"@{TARGET} has attributes or types that hloom does not give it")


def roots(powers: Array, order: int) -> Array:
    """Powers of `exp(-2 pi i / order)`.

    Quarter turns are taken out in integers, so they are exact and every angle is small.
    """
    eighths = 8 * (powers % order)
    quarters = (eighths + order) // (2 * order)
    angles = (eighths - 2 * order * quarters) / order * (np.pi / 4)
    turned: Array = np.exp(-1j * angles) * np.array([1, -1j, -1, 1j, 1])[quarters]
    return turned
