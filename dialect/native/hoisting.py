"""Moves out of loops what every trip repeats. LLVM's passes would take ten times as long."""

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Operation, Value, ir, llvm
from hloom.dialect.context import run_upstream

READ_ONLY = "llvm.readonly"  # on a pointer argument whose memory nothing changes during the call
WHOLE = "llvm.dereferenceable"  # on one whose size does not vary: its bytes

_HOIST = "loop-invariant-code-motion,cse"


def hoist_invariants(module: Operation) -> None:
    """MLIR moves pure ops. It cannot know which loads are pure, so those are moved here."""
    passes, has_moved = f"llvm.func(cse,{_HOIST})", True
    while has_moved:
        run_upstream(module, passes)
        passes = f"llvm.func({_HOIST})"
        has_moved = any(list(map(_hoist, graph.walk(module, llvm.LoadOp))))


def _hoist(load: Operation) -> bool:
    address, has_moved = load.operands[0], False
    while (loop := load.parent).name == "scf.for" and _block(address) != load.block:
        base, is_fixed = _base(address)
        # Where a loop has no trip, only a fixed element of a static tensor is sure to exist.
        exists = (is_fixed and _has(base, WHOLE)) or _has_a_trip(loop)
        if not (exists and _has(base, READ_ONLY)):
            break
        load.move_before(loop)
        has_moved = True
    return has_moved


def _block(value: Value) -> Block:
    owner = value.owner
    return owner if isinstance(owner, ir.Block) else owner.operation.block


def _base(address: Value) -> tuple[Value, bool]:
    """The pointer that `address` is an offset from, and whether that offset is constant."""
    is_fixed = True
    while (step := graph.producer(address, "llvm.getelementptr")) is not None:
        address, *counts = step.operands
        is_fixed &= all(_constant(count) is not None for count in counts)
    return address, is_fixed


def _has(pointer: Value, name: str) -> bool:
    if not isinstance(pointer.owner, ir.Block):
        return False
    attributes = pointer.owner.owner.attributes.get("arg_attrs")
    return attributes is not None and name in attributes[ir.BlockArgument(pointer).arg_number]


def _has_a_trip(loop: Operation) -> bool:
    start, stop = _constant(loop.operands[0]), _constant(loop.operands[1])
    return start is not None and stop is not None and start < stop


def _constant(value: Value) -> int | None:
    op = graph.producer(value, "arith.constant")
    return None if op is None else graph.integer(op, "value")
