"""Builders for what systems code needs beyond `dialect.native`: fields, globals and atomics.

Offsets are in bytes, and a word is an i64.
"""

from collections.abc import Callable

from hloom.dialect import native as n
from hloom.dialect.bindings import Type, ir, llvm
from hloom.dialect.native import Var
from hloom.dialect.native import c_call as c_call
from hloom.dialect.native import c_do as c_do

WORD = 8
# `struct sigaction` on Linux, which begins with the handler.
SIGACTION_BYTES = 152


def word(number: int) -> Var:
    return n.const(number, n.i64())


def c_int(number: int) -> Var:
    return n.const(number, n.int_type(32))


def to_pointer(address: Var | int) -> Var:
    address = word(address) if isinstance(address, int) else address
    return Var(llvm.IntToPtrOp(n.ptr(), address.value).result)


def to_word(pointer: Var) -> Var:
    return Var(llvm.PtrToIntOp(n.i64(), pointer.value).result)


def null() -> Var:
    return to_pointer(0)


def same(first: Var, second: Var | int) -> Var:
    """Whether two pointers are equal."""
    return to_word(first).eq(second if isinstance(second, int) else to_word(second))


def return_(value: Var) -> None:
    llvm.ReturnOp(arg=value.value)


def truth(value: bool) -> Var:
    return n.const(value, n.int_type(1))


def choose(
    condition: Var, then: Callable[[], Var], otherwise: Callable[[], Var], type_: Type | None = None
) -> Var:
    """One of two values, which are pointers unless `type_` is given."""
    types = [n.ptr() if type_ is None else type_]
    return n.if_(condition, lambda: [then()], lambda: [otherwise()], types)[0]


def both(first: Var, second: Callable[[], Var]) -> Var:
    return choose(first, second, lambda: first, first.type)


def either(first: Var, second: Callable[[], Var]) -> Var:
    return choose(first, lambda: first, second, first.type)


def zeros(name: str, size: int) -> None:
    """Add a global that starts as zeros, on cache lines of its own."""
    type_, value = llvm.ArrayType.get(n.int_type(8), size), ir.Attribute.parse("#llvm.zero")
    llvm.GlobalOp(type_, name, n.linkage("internal"), value=value, alignment=128)


def text(content: str) -> Var:
    """A pointer to a C string."""
    name, data = f"hloom.text.{content.encode().hex()}", content.encode() + b"\0"
    type_, value = llvm.ArrayType.get(n.int_type(8), len(data)), ir.StringAttr.get(data)
    n.define_once(
        name, lambda: llvm.GlobalOp(type_, name, n.linkage("private"), constant=True, value=value)
    )
    return n.function_address(name)


def after_fork(function: str) -> None:
    """Have each forked child call `function`. It is what glibc's static `pthread_atfork` does."""
    c_do("__register_atfork", null(), null(), n.function_address(function), null())


def get(base: Var, field: Var | int) -> Var:
    return n.load(n.offset(base, field), n.i64())


def get_int(base: Var, field: int) -> Var:
    """A C `int`, as a word."""
    return n.load(n.offset(base, field), n.int_type(32)).resize(64)


def get_pointer(base: Var, field: Var | int) -> Var:
    return n.load(n.offset(base, field), n.ptr())


def put(base: Var, field: Var | int, value: Var | int) -> None:
    n.store(word(value) if isinstance(value, int) else value, n.offset(base, field))


def acquire(base: Var, field: int) -> Var:
    return n.load(n.offset(base, field), n.i64(), ordering=llvm.AtomicOrdering.acquire)


def release(base: Var, field: int, value: Var | int) -> None:
    value = word(value) if isinstance(value, int) else value
    n.store(value, n.offset(base, field), ordering=llvm.AtomicOrdering.release)


def fence() -> None:
    llvm.FenceOp(llvm.AtomicOrdering.seq_cst)


def exchange(base: Var, field: int, value: int) -> Var:
    """Store a word, and return the one that it replaces."""
    pointer = n.offset(base, field).value
    op = llvm.AtomicRMWOp(
        llvm.AtomicBinOp.xchg, pointer, word(value).value, llvm.AtomicOrdering.acq_rel
    )
    return Var(op.result)


def atomic_add(base: Var, field: int, value: Var) -> Var:
    """The word as it was before."""
    at, order = n.offset(base, field).value, llvm.AtomicOrdering.acq_rel
    return Var(llvm.AtomicRMWOp(llvm.AtomicBinOp.add, at, value.value, order).result)


def compare_and_swap(base: Var, field: int, expected: Var, value: Var) -> Var:
    """Whether the word was `expected`, and so is now `value`."""
    pointer = n.offset(base, field).value
    op = llvm.AtomicCmpXchgOp(
        pointer,
        expected.value,
        value.value,
        llvm.AtomicOrdering.acq_rel,
        llvm.AtomicOrdering.acquire,
    )
    return Var(llvm.ExtractValueOp(n.int_type(1), op.result, [1]).result)
