"""Calls of BLAS and LAPACK, which take every argument by address."""

from hloom.dialect import abi, native
from hloom.dialect.bindings import ir
from hloom.dialect.dtypes import DType
from hloom.dialect.native import Var
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.vectorize.buffer import Buffer
from hloom.transforms.lapack import Array, routine_for

_MAX_ARGUMENTS = 24
_SCALAR_BYTES = 16


def part(buffer: object, array: Array, matrix: Var) -> Var:
    """The address of `array` for one matrix of the batch."""
    assert isinstance(buffer, Buffer)
    return native.offset(buffer.pointer, matrix * array.bytes)


class Library:
    """The routines of one type. It takes stack, so make it outside any loop."""

    def __init__(self, frame: Frame, dtype: DType) -> None:
        self._module, self._dtype = frame.fusion.function.parent, dtype
        self._scalars = native.alloca(_MAX_ARGUMENTS * _SCALAR_BYTES, alignment=_SCALAR_BYTES)

    def call(self, name: str, *arguments: Var | str | int | float) -> None:
        """`name` lacks the letter of the type. A float is a scalar of that type."""
        routine, attributes = routine_for(name, self._dtype), self._module.attributes
        listed = list(attributes.get(abi.LAPACK, ()))
        if (entry := ir.StringAttr.get(routine)) not in listed:
            attributes[abi.LAPACK] = ir.ArrayAttr.get([*listed, entry])
        addresses = [self._address(x, n) for n, x in enumerate(arguments)]
        native.c_do(abi.LAPACK_PREFIX + routine, *addresses)

    def _address(self, value: Var | str | int | float, position: int) -> Var:
        if isinstance(value, Var) and value.type == native.ptr():
            return value
        assert position < _MAX_ARGUMENTS
        address = native.offset(self._scalars, position * _SCALAR_BYTES)
        if isinstance(value, Var):
            native.store(value.resize(32), address)
        elif isinstance(value, str):
            native.store(native.const(ord(value), native.int_type(8)), address)
        elif isinstance(value, int):
            native.store(native.const(value, native.int_type(32)), address)
        else:
            real = self._dtype.part
            native.store(native.const(value, real.mlir), address)
            native.store(native.const(0, real.mlir), native.offset(address, real.bytes))
        return address
