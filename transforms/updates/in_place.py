"""Computes a patch from its windows alone.

Elementwise ops apply to a window as they do to the whole. What an update leaves in another window
depends on how the two overlap, which only the run knows. So the update is made, in the tensor that
is being patched: all its windows are written in the end, and until then they serve as scratch.
Every element thus goes through the ops that it went through before, in the same order.
"""

from collections.abc import Sequence

from hloom.dialect.bindings import Value, ir
from hloom.transforms.updates.patches import SUMS, Patch
from hloom.transforms.updates.windows import Window, elementwise, read, update_of


def compute_in_place(patch: Patch) -> None:
    """Send the users of the root to updates of the base, which has no -0 if zeros are added."""
    op = patch.root.owner
    with ir.InsertionPoint(op), op.location:
        patch.root.replace_all_uses_with(_Buffer(patch).hold(patch.root))


class _Buffer:
    """The tensor that is being patched. In all windows, it equals the value that it holds."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._tensor = self._held = patch.last
        self._versions = {value: value for value in patch.kept}
        self._found: dict[tuple[Value, Window], Value] = {}

    def hold(self, value: Value) -> Value:
        if value != self._held:
            if self._is_computed(value) and (update := update_of(value)):
                self._tensor = update.apply(self.hold(update.target))
            elif self._is_sparse_sum(value):
                self._accumulate(value)
            else:
                windows = self._patch.windows[self._patch.root]
                self._write(windows, [self._elements(value, window) for window in windows])
            self._held = value
            if self._is_computed(value):
                self._versions[value] = self._tensor
        return self._tensor

    def _is_computed(self, value: Value) -> bool:
        return value in self._patch.windows and value not in self._versions

    def _is_sparse_sum(self, value: Value) -> bool:
        return (
            self._patch.skips_zeros
            and self._is_computed(value)
            and value in self._patch.sparse
            and value.owner.name in SUMS
            and len(self._patch.windows[value]) > 1
        )

    def _accumulate(self, value: Value) -> None:
        """Touch only the windows of one term, so that many terms take linear time."""
        op, inside = value.owner, self._patch.windows
        total, term = op.operands
        is_smaller = len(inside.get(total, ())) < len(inside.get(term, ()))
        if is_smaller and op.name != "stablehlo.subtract":
            total, term = term, total
        windows = inside.get(term, [])
        terms = [self._elements(term, window) for window in windows]
        tensor, name = self.hold(total), op.name.removeprefix("stablehlo.")
        pairs = zip(windows, terms, strict=True)
        self._write(windows, [elementwise(name, [read(tensor, w), x]) for w, x in pairs])

    def _write(self, windows: Sequence[Window], elements: Sequence[Value]) -> None:
        for window, new in zip(windows, elements, strict=True):
            self._tensor = window.write(self._tensor, new)

    def _elements(self, value: Value, window: Window) -> Value:
        if (value, window) not in self._found:
            self._found[value, window] = self._compute(value, window)
        return self._found[value, window]

    def _compute(self, value: Value, window: Window) -> Value:
        if not self._is_computed(value):
            return read(self._versions.get(value, value), window)
        update = update_of(value)
        if update and update.window == window and update.is_elementwise:
            if update.reads_target:
                return update.combined(self._elements(update.target, window))
            return update.elements
        if update or self._is_sparse_sum(value):
            return read(self.hold(value), window)
        op = value.owner
        operands = [self._elements(x, window) for x in op.operands]
        return elementwise(op.name.removeprefix("stablehlo."), operands)
