"""Aligned memory from the C library. A block is its address as a word, or zero for no memory."""

import mmap

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.native import Var
from hloom.runtime.native import system as s

PAGE = 4096
HUGE_PAGE = 2 << 20
# A load waits for an earlier store to the same address modulo 4096. Users' large arrays tend to
# start just after a page boundary, so memory of this size or more starts well inside a page.
STAGGERED_BYTES = 64 << 10
PAGE_OFFSET = 2048

_ALLOCATE = "hloom.allocate"


def build_allocate() -> None:
    with n.function(_ALLOCATE, [n.i64()], n.i64(), no_inline=True) as (size,):
        is_huge = size >= HUGE_PAGE
        small = n.select(size >= STAGGERED_BYTES, s.word(PAGE), abi.ALIGNMENT)
        boundary = n.select(is_huge, HUGE_PAGE, small)
        length = (_offset(size) + size + boundary) & -boundary
        block = s.c_call("aligned_alloc", [boundary, length], n.ptr())
        # A last huge page is worth its memory if at least half of it is used.
        advice = block, (size + HUGE_PAGE // 2) & -HUGE_PAGE, s.c_int(mmap.MADV_HUGEPAGE)
        n.if_(is_huge & ~s.same(block, 0), lambda: s.c_do("madvise", *advice))
        s.return_(s.to_word(block))


def allocate(size: Var) -> Var:
    return n.call(_ALLOCATE, [size], n.i64())[0]


def start(block: Var, size: Var) -> Var:
    """A pointer to the `size` bytes that `block`, here a pointer, was allocated for."""
    return n.offset(block, _offset(size))


def holds(block: Var, size: Var) -> Var:
    """Whether `block` may serve as one that was allocated for `size` bytes."""
    return s.c_call("malloc_usable_size", [s.to_pointer(block)], n.i64()) > _offset(size) + size


def free(block: Var) -> None:
    s.c_do("free", s.to_pointer(block))


def _offset(size: Var) -> Var:
    return n.select(size >= STAGGERED_BYTES, s.word(PAGE_OFFSET), 0)
