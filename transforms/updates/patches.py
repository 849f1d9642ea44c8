"""Finds selects and sums of whole tensors that differ from one of their inputs in a few windows.

Outside the windows, an expression of updates, selects and sums equals its *background*: the same
expression without the updates. Where that simplifies to one tensor, the expression is a patch of
that tensor. The sign of a zero is left aside here.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from hloom.dialect import folding, graph
from hloom.dialect.bindings import Block, Operation, Value
from hloom.transforms.updates.windows import Update, Window, update_of

# Zero changes nothing as their second operand.
SUMS = frozenset({"stablehlo.add", "stablehlo.or", "stablehlo.subtract", "stablehlo.xor"})
_ELEMENTWISE = SUMS | {"stablehlo.negate", "stablehlo.select"}
_INNER = _ELEMENTWISE | {"stablehlo.dynamic_update_slice", "stablehlo.pad", "stablehlo.scatter"}

# This bounds the search from each op, and the code that a patch becomes.
_MAX_OPS = 128
# Unless zeros may be skipped, each term of a sum is computed in the windows of all others.
_MAX_CROSSED_WINDOWS = 8
# In elements of a pass over the whole tensor: a window is read and written up to twice, each time
# by a kernel that takes a while to start.
_COST_PER_ELEMENT = 4
COST_PER_WINDOW = 64


class _Choice(NamedTuple):
    predicate: Value
    on_true: "_Background"
    on_false: "_Background"


_Background: TypeAlias = Value | _Choice | Literal[0]


@dataclass(frozen=True)
class Patch:
    """`root`, which equals `base` outside its windows.

    Attributes:
        windows: Those inside each value of the expression. The root comes last.
        kept: The values with windows that other ops use too, and so stay.
        last: The last of `base` and the kept values that equal it outside the windows.
        sparse: The values of the expression that are zero outside the windows.
        adds_zeros: Whether the expression may turn a -0 of the base into +0. Such a patch is
            right only if the base has none.
    """

    root: Value
    base: Value
    windows: dict[Value, list[Window]]
    kept: list[Value]
    last: Value
    sparse: frozenset[Value]
    adds_zeros: bool

    @property
    def skips_zeros(self) -> bool:
        """Whether the zeros in the sparse values may have either sign, or be left out of sums."""
        op = self.root.owner
        is_exact = self.adds_zeros or not graph.dtype(self.root).is_float
        return is_exact and op.name in SUMS and self.base in list(op.operands)


def is_zero(value: Value) -> bool:
    element = folding.splat_element(value)
    return element is not None and bool(element == 0)


class Expressions:
    """The updates of a block, and the selects and sums that follow from them or from zeros.

    Attributes:
        sparse: The values that are zero outside some windows.
    """

    def __init__(self, block: Block) -> None:
        self.sparse: set[Value] = set()
        self._updates: dict[Value, Update] = {}
        self._inputs: dict[Value, list[Value]] = {}
        self._order: dict[Value, int] = {}
        self._ops = graph.operations(block)
        for op in self._ops:
            for value in op.results if op.name in _INNER else ():
                if graph.size(value) >= COST_PER_WINDOW and not graph.dtype(value).is_complex:
                    self._add(op, value)

    def _add(self, op: Operation, value: Value) -> None:
        if update := update_of(value):
            self._updates[value], inputs = update, [update.target]
        elif op.name in _ELEMENTWISE:
            inputs = list(op.operands)[op.name == "stablehlo.select" :]
        else:
            return
        zeros = [x for x in inputs if is_zero(x)]
        if update or zeros or any(x in self._inputs for x in inputs):
            self._inputs[value], self._order[value] = inputs, len(self._order)
            self.sparse.update(zeros)
            if self.sparse.issuperset(inputs):
                self.sparse.add(value)

    def patches(self) -> list[Patch]:
        """The largest patches that pay, last first.

        A value that is not stored anyway is better left to the kernels that read it.
        """
        found: list[Patch] = []
        bases: set[Value] = set()
        replaced: set[Value] = set()
        for value in reversed(self._inputs):
            if value in replaced or value.owner.name not in _ELEMENTWISE:
                continue
            if _is_stored(value, bases) and (patch := self._patch(value)):
                found.append(patch)
                bases.update([patch.base, *patch.kept])
                replaced.update(patch.windows.keys() - patch.kept)
        return found

    def _patch(self, root: Value) -> Patch | None:
        if (cut := self._cut(root)) is None:
            return None
        base, inner = cut
        windows: dict[Value, list[Window]] = {}
        backgrounds: dict[Value, _Background] = {base: base}
        for value in inner:
            inputs, update = self._inputs[value], self._updates.get(value)
            inside = [window for x in inputs for window in windows.get(x, ())]
            windows[value] = list(dict.fromkeys([*inside, *([update.window] if update else [])]))
            behind = [backgrounds.get(x, 0) for x in inputs]
            try:
                backgrounds[value] = behind[0] if update else _background(value.owner, behind)
            except _NotAPatch:
                return None
        costs = (_COST_PER_ELEMENT * math.prod(w.shape) + COST_PER_WINDOW for w in windows[root])
        if backgrounds[root] != base or sum(costs) > graph.size(root):
            return None
        kept = [x for x in inner[:-1] if windows[x] and self._is_used_outside(x, windows)]
        last = next((x for x in reversed(kept) if backgrounds[x] == base), base)
        sparse = frozenset(self.sparse.intersection(inner))
        adds_zeros = graph.dtype(root).is_float and self._adds_zeros(inner)
        patch = Patch(root, base, windows, kept, last, sparse, adds_zeros)
        has_sums = any(value.owner.name in SUMS for value in inner)
        is_linear = patch.skips_zeros or not has_sums
        return patch if is_linear or len(windows[root]) <= _MAX_CROSSED_WINDOWS else None

    def _adds_zeros(self, inner: list[Value]) -> bool:
        # The signs that the zeros of each sparse value may have: True for -0.
        signs: dict[Value, set[bool]] = {}
        for value in inner:
            name, inputs = value.owner.name.removeprefix("stablehlo."), self._inputs[value]
            zeros = [x for x in inputs if x in self.sparse and x not in self._inputs]
            signs |= {x: {bool(np.signbit(np.asarray(folding.splat_element(x))))} for x in zeros}
            known = [signs.get(x, set()) for x in inputs]
            if name in ("negate", "subtract"):
                known[-1] = {not sign for sign in known[-1]}
            if value in self.sparse:
                is_sum = name in ("add", "subtract")
                signs[value] = set(map(all, product(*known))) if is_sum else set().union(*known)
            elif name in ("add", "subtract") and {True} not in known:
                return True
        return False

    def _cut(self, root: Value) -> tuple[Value, list[Value]] | None:
        """The nearest value that all of `root` but its zeros comes from, and those between."""
        inner: set[Value] = set()
        frontier, pending = set[Value](), [root]
        while pending:
            value = pending.pop()
            inner.add(value)
            for x in self._inputs[value]:
                if x not in self.sparse:
                    frontier.add(x)
                elif x in self._inputs and x not in inner:
                    pending.append(x)
            if not pending and len(frontier) > 1:
                pending = [max(frontier, key=lambda x: self._order.get(x, -1))]
                frontier.remove(pending[0])
            if len(inner) > _MAX_OPS or (pending and pending[-1] not in self._inputs):
                return None
        if not frontier or (base := frontier.pop()).type != root.type:
            return None
        return base, sorted(inner, key=self._order.__getitem__)

    def _is_used_outside(self, value: Value, inner: dict[Value, list[Window]]) -> bool:
        return not all(
            any(x in inner and value in self._inputs[x] for x in user.results)
            for user in graph.users(value)
        )


def _is_stored(value: Value, bases: set[Value]) -> bool:
    def stores(user: Operation, position: int) -> bool:
        if user.name == "stablehlo.reshape":
            return _is_stored(user.result, bases)
        if user.name in ("stablehlo.dynamic_update_slice", "stablehlo.scatter"):
            return position < len(user.results)
        return user.name in ("func.return", "stablehlo.return", "stablehlo.while")

    return value in bases or any(stores(use.owner, use.operand_number) for use in value.uses)


class _NotAPatch(Exception):
    pass


def _background(op: Operation, inputs: list[_Background]) -> _Background:
    if op.name == "stablehlo.select":
        return _choice(op.operands[0], *inputs)
    if op.name == "stablehlo.negate":
        return _sum("stablehlo.subtract", 0, *inputs)
    return _sum(op.name, *inputs)


def _choice(predicate: Value, on_true: _Background, on_false: _Background) -> _Background:
    return on_true if on_true == on_false else _Choice(predicate, on_true, on_false)


def _sum(name: str, lhs: _Background, rhs: _Background) -> _Background:
    if rhs == 0:
        return lhs
    if lhs == 0 and name != "stablehlo.subtract":
        return rhs
    # The gradient of a select sends each element one way or the other, and adds both up.
    if isinstance(lhs, _Choice) and isinstance(rhs, _Choice) and lhs.predicate == rhs.predicate:
        on_true = _sum(name, lhs.on_true, rhs.on_true)
        return _choice(lhs.predicate, on_true, _sum(name, lhs.on_false, rhs.on_false))
    raise _NotAPatch
