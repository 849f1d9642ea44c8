"""Pointers, loads and stores."""

from hloom.dialect.bindings import Attribute, Type, ir, llvm
from hloom.dialect.graph import i64_attribute
from hloom.dialect.native.values import Var, build, const, i64, int_type, ptr, vector_of

_DYNAMIC_INDEX = -(2**31)
# MLIR packs a constant index into 29 bits.
_STATIC_INDICES = 2**28


def offset(pointer: Var, count: Var | int, element: Type | None = None) -> Var:
    """`pointer` moved by `count` elements, or bytes. A vector of counts gives one of pointers."""
    if isinstance(count, int) and not count:
        return pointer
    if isinstance(count, int) and abs(count) < _STATIC_INDICES:
        type_, operands, index = pointer.type, [pointer.value], count
    else:
        count = const(count, i64()) if isinstance(count, int) else count
        type_, index = vector_of(ptr(), count.lanes), _DYNAMIC_INDEX
        operands = [pointer.value, count.value]
    attributes = {
        "rawConstantIndices": ir.DenseI32ArrayAttr.get([index]),
        "elem_type": ir.TypeAttr.get(int_type(8) if element is None else element),
    }
    return build("llvm.getelementptr", type_, operands, attributes)


def _element_alignment(type_: Type) -> int:
    element = type_.element_type if isinstance(type_, ir.VectorType) else type_
    return max(1, int(getattr(element, "width", 64)) // 8)


def load(pointer: Var, type_: Type, **flags: object) -> Var:
    """A load from any address, unless it has `flags`, which are those of `llvm.load`.

    Weights that are mapped from a file start wherever its header ends.
    """
    if not flags:
        return build("llvm.load", type_, [pointer.value], {"alignment": i64_attribute(1)})
    return Var(
        llvm.LoadOp(type_, pointer.value, alignment=_element_alignment(type_), **flags).result
    )


def prefetch(pointer: Var) -> None:
    """Bring a cache line into L2. Nothing happens if it does not exist."""
    llvm.Prefetch(pointer.value, 0, 2, 1)


def store(x: Var, pointer: Var, **flags: object) -> None:
    alignment = _element_alignment(x.type)
    if flags:
        llvm.StoreOp(x.value, pointer.value, alignment=alignment, **flags)
    else:
        attributes = {"alignment": i64_attribute(alignment)}
        ir.Operation.create("llvm.store", [], [x.value, pointer.value], attributes)


def alloca(size: int, alignment: int = 64) -> Var:
    """`size` bytes of stack. Build it outside any loop, or each trip takes more."""
    attributes = {"elem_type": ir.TypeAttr.get(int_type(8)), "alignment": i64_attribute(alignment)}
    return build("llvm.alloca", ptr(), [const(size, i64()).value], attributes)


def memcpy(destination: Var, source: Var, size: Var | int) -> None:
    size = const(size, i64()) if isinstance(size, int) else size
    llvm.MemcpyOp(destination.value, source.value, size.value, False)


def field(table: Var, index: int) -> Var:
    """One entry of an array of pointers."""
    return load(offset(table, index, table.type), table.type)


def global_bytes(name: str, data: Attribute) -> None:
    """A constant global that holds a dense attribute of bytes."""
    type_ = llvm.ArrayType.get(int_type(8), data.type.shape[0])
    linkage = ir.Attribute.parse("#llvm.linkage<internal>")
    llvm.GlobalOp(type_, name, linkage, constant=True, value=data, alignment=32)
