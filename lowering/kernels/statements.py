"""Loops, branches and variables as statements, so that an algorithm reads as it does on paper."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from hloom.dialect import graph, native
from hloom.dialect.bindings import Block, Operation, ir, llvm
from hloom.dialect.context import run_upstream
from hloom.dialect.native import Var

Position: TypeAlias = Var | int


@contextmanager
def loop(start: Position, stop: Position) -> Iterator[Var]:
    if isinstance(start, int) and isinstance(stop, int) and stop == start + 1:
        yield native.const(start, native.i64())
        return
    counters: list[Var] = []
    native.for_(start, stop, 1, counters.append)
    with ir.InsertionPoint.at_block_terminator(counters[0].value.owner):
        yield counters[0]


@contextmanager
def backwards(start: Position, stop: Position) -> Iterator[Var]:
    """The trips of `loop`, last first."""
    last = start + stop - 1
    with loop(start, stop) as i:
        yield last - i


@contextmanager
def when(mask: Var) -> Iterator[None]:
    """Runs if any lane is set."""
    blocks: list[Block] = []
    native.if_(mask.any(), lambda: blocks.append(ir.InsertionPoint.current.block))
    with ir.InsertionPoint.at_block_terminator(blocks[0]):
        yield


class Variable:
    """A value that loops may change. It is on the stack until `promote_variables`."""

    def __init__(self, first: Var) -> None:
        with ir.InsertionPoint.at_block_begin(graph.body(_enclosing("llvm.func"))):
            one = native.const(1, native.i64())
            self._address = Var(llvm.AllocaOp(native.ptr(), one.value, first.type).result)
        self._type = first.type
        self.set(first)

    def get(self) -> Var:
        return native.load(self._address, self._type)

    def set(self, x: Var, where: Var | None = None) -> None:
        native.store(x if where is None else native.select(where, x, self.get()), self._address)


def promote_variables() -> None:
    """Make loop carries of the variables in the module that is being built."""
    run_upstream(_enclosing("builtin.module"), "mem2reg")


def _enclosing(name: str) -> Operation:
    op: Operation = ir.InsertionPoint.current.block.owner.operation
    while op.name != name:
        op = op.parent
    return op
