"""Pointers, loads and stores."""

from hloom.dialect.bindings import Attribute, Type, ir, llvm
from hloom.dialect.native.values import Var, const, i64, int_type, ptr

_DYNAMIC_INDEX = -(2**31)


def offset(pointer: Var, count: Var | int, element: Type | None = None) -> Var:
    """`pointer` moved by `count` elements, or bytes. A vector of counts gives one of pointers."""
    if isinstance(count, int):
        if count == 0:
            return pointer
        count = const(count, i64())
    result = ptr() if count.lanes is None else ir.VectorType.get([count.lanes], ptr())
    element = int_type(8) if element is None else element
    op = llvm.GEPOp(result, pointer.value, [count.value], [_DYNAMIC_INDEX], element, None)
    return Var(op.result)


def _element_alignment(type_: Type) -> int:
    element = type_.element_type if isinstance(type_, ir.VectorType) else type_
    return max(1, int(getattr(element, "width", 64)) // 8)


def load(pointer: Var, type_: Type, **flags: object) -> Var:
    """A load from any address, unless it has `flags`, which are those of `llvm.load`.

    Weights that are mapped from a file start wherever its header ends.
    """
    alignment = _element_alignment(type_) if flags else 1
    op = llvm.LoadOp(type_, pointer.value, alignment=alignment, **flags)
    return Var(op.result)


def store(x: Var, pointer: Var, **flags: object) -> None:
    llvm.StoreOp(x.value, pointer.value, alignment=_element_alignment(x.type), **flags)


def alloca(size: int, alignment: int = 64) -> Var:
    """`size` bytes of stack. Build it outside any loop, or each trip takes more."""
    count = const(size, i64()).value
    return Var(llvm.AllocaOp(ptr(), count, int_type(8), alignment=alignment).result)


def memcpy(destination: Var, source: Var, size: Var | int) -> None:
    size = const(size, i64()) if isinstance(size, int) else size
    llvm.MemcpyOp(destination.value, source.value, size.value, False)


def field(table: Var, index: int) -> Var:
    """One entry of an array of pointers."""
    return load(offset(table, index, ptr()), ptr())


def global_bytes(name: str, data: Attribute) -> None:
    """A constant global that holds a dense attribute of bytes."""
    type_ = llvm.ArrayType.get(int_type(8), data.type.shape[0])
    linkage = ir.Attribute.parse("#llvm.linkage<internal>")
    llvm.GlobalOp(type_, name, linkage, constant=True, value=data, alignment=32)
