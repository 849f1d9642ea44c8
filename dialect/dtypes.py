"""Element types, and how MLIR and NumPy spell them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from hloom.dialect.bindings import Type, ir
from hloom.dialect.errors import UnsupportedError


class Kind(Enum):
    BOOL = "bool"
    SIGNED = "signed"
    UNSIGNED = "unsigned"
    FLOAT = "float"
    COMPLEX = "complex"


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """An element type. There is one instance of each, and it belongs to no context."""

    name: str
    kind: Kind
    bits: int
    numpy: np.dtype[Any]
    _build: Callable[[], Type]

    def __repr__(self) -> str:
        return self.name

    @property
    def mlir(self) -> Type:
        return self._build()

    @property
    def bytes(self) -> int:
        return self.numpy.itemsize

    @property
    def is_bool(self) -> bool:
        return self.kind is Kind.BOOL

    @property
    def is_signed(self) -> bool:
        return self.kind is Kind.SIGNED

    @property
    def is_unsigned(self) -> bool:
        return self.kind is Kind.UNSIGNED

    @property
    def is_integer(self) -> bool:
        return self.kind in (Kind.SIGNED, Kind.UNSIGNED)

    @property
    def is_float(self) -> bool:
        return self.kind is Kind.FLOAT

    @property
    def is_narrow_float(self) -> bool:
        """Whether this is a float that the CPU computes in f32."""
        return self.kind is Kind.FLOAT and self.bits < 32

    @property
    def is_complex(self) -> bool:
        return self.kind is Kind.COMPLEX

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer or boolean type."""
        assert self.is_integer or self.is_bool
        end = 1 << (self.bits - self.is_signed)
        return -end if self.is_signed else 0, end - 1

    @property
    def part(self) -> "DType":
        """The type of the real part."""
        return {C64: F32, C128: F64}.get(self, self)

    def tensor(self, shape: Sequence[int]) -> Type:
        return ir.RankedTensorType.get(list(shape), self.mlir)


# The types that kernels compute with, and those that normalisation replaces by bytes.
DTYPES: dict[str, DType] = {}
SUB_BYTE: dict[str, DType] = {}


def _define(name: str, kind: Kind, bits: int, numpy: Any, build: Any) -> DType:
    table = SUB_BYTE if 1 < bits < 8 else DTYPES
    table[name] = DType(name, kind, bits, np.dtype(numpy), build)
    return table[name]


def _signed(bits: int) -> DType:
    build = partial(ir.IntegerType.get_signless, bits)
    return _define(f"i{bits}", Kind.SIGNED, bits, f"int{bits}", build)


def _unsigned(bits: int) -> DType:
    build = partial(ir.IntegerType.get_unsigned, bits)
    return _define(f"ui{bits}", Kind.UNSIGNED, bits, f"uint{bits}", build)


def _small_float(bits: int, format_: str) -> DType:
    numpy = getattr(ml_dtypes, f"float{bits}_{format_.lower()}")
    build = getattr(ir, f"Float{bits}{format_}Type").get
    return _define(f"f{bits}{format_}", Kind.FLOAT, bits, numpy, build)


BOOL = _define("i1", Kind.BOOL, 1, np.bool_, partial(ir.IntegerType.get_signless, 1))
I8, I16, I32, I64 = map(_signed, (8, 16, 32, 64))
U8, U16, U32, U64 = map(_unsigned, (8, 16, 32, 64))
F16 = _define("f16", Kind.FLOAT, 16, np.float16, ir.F16Type.get)
BF16 = _define("bf16", Kind.FLOAT, 16, ml_dtypes.bfloat16, ir.BF16Type.get)
F32 = _define("f32", Kind.FLOAT, 32, np.float32, ir.F32Type.get)
F64 = _define("f64", Kind.FLOAT, 64, np.float64, ir.F64Type.get)
C64 = _define("complex<f32>", Kind.COMPLEX, 64, np.complex64, lambda: ir.ComplexType.get(F32.mlir))
C128 = _define(
    "complex<f64>", Kind.COMPLEX, 128, np.complex128, lambda: ir.ComplexType.get(F64.mlir)
)
FLOAT8 = tuple(
    map(
        partial(_small_float, 8),
        ("E3M4", "E4M3", "E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU"),
    )
)
I2, I4 = map(_signed, (2, 4))
U2, U4 = map(_unsigned, (2, 4))
F4, F6E2M3, F6E3M2 = map(_small_float, (4, 6, 6), ("E2M1FN", "E2M3FN", "E3M2FN"))
ALL = DTYPES | SUB_BYTE
_BY_KEY: dict[object, DType] = {}
_BY_NUMPY = {dtype.numpy: dtype for dtype in ALL.values()}


def from_mlir(element_type: Type) -> DType:
    # Printing a type takes ten times as long as this.
    if isinstance(element_type, ir.IntegerType):
        key: object = element_type.width, element_type.is_unsigned, element_type.is_signless
    elif isinstance(element_type, ir.FloatType):
        key = type(element_type)
    else:
        return _named(str(element_type))
    if key not in _BY_KEY:
        _BY_KEY[key] = _named(str(element_type))
    return _BY_KEY[key]


def _named(name: str) -> DType:
    if name not in ALL:
        raise UnsupportedError(f"the element type {name} is not supported")
    return ALL[name]


def from_numpy(dtype: Any) -> DType:
    return _BY_NUMPY[np.dtype(dtype)]


def signed(bits: int) -> DType:
    return _named(f"i{bits}")


def unsigned(bits: int) -> DType:
    return _named(f"ui{bits}")


def holds(target: DType, source: DType) -> bool:
    """Whether `target` has every value of `source`, special values included."""
    if source.is_complex or target.is_complex or (target.is_float and target.bits == 8):
        return False
    if source.is_bool or target.is_bool:
        return source.is_bool
    digits = source.bits - source.is_signed
    if target.is_integer:
        keeps_sign = target.is_signed or source.is_unsigned
        return source.is_integer and keeps_sign and digits <= target.bits - target.is_signed
    wide = ml_dtypes.finfo(target.numpy)  # type: ignore[no-untyped-call]
    if source.is_integer:
        return bool(digits <= wide.nmant + 1)
    narrow = ml_dtypes.finfo(source.numpy)  # type: ignore[no-untyped-call]
    return bool(narrow.nmant <= wide.nmant and narrow.nexp <= wide.nexp)
