"""An ATen graph as a callable. What cannot be compiled runs in eager, between compiled parts."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import getitem
from typing import Any

import torch
from torch.fx import GraphModule, Node

from hloom.compiler.fallback import fall_back
from hloom.dialect.errors import CompileError, UnsupportedError
from hloom.torch_backend import nodes
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.errors import CheckError, OutOfRangeError, UnsupportedNodeError
from hloom.torch_backend.nodes import Span
from hloom.torch_backend.programs import Programs

# A call, then the nodes that pick from its results. No tuple crosses from part to part.
Group = list[Node]


class _Part:
    """Consecutive groups of a graph.

    Attributes:
        pieces: The parts that run in its place, once it has failed to compile.
        spent: The inputs that nothing later reads.
    """

    def __init__(
        self, span: Span, groups: Sequence[Group], run: Callable[[Sequence[Any]], list[Any]]
    ) -> None:
        self.span, self.groups, self.run = span, groups, run
        self.pieces: Sequence[_Part] = ()
        self.spent: Sequence[Node] = ()


class CompiledGraph:
    """It starts as one part, which is split when a call finds that it does not compile.

    `weights` are the inputs that may be frozen, if the graph does not change them.
    """

    def __init__(
        self, module: GraphModule, compiler: Compiler, weights: set[Node], is_guarded: bool
    ) -> None:
        span, groups = Span.whole(module), _groups(nodes.calls(module))
        self._compiler = compiler
        self._weights = weights - nodes.mutated(span.calls)
        self._whole = _Part(span, groups, Programs(span, compiler, self._weights, is_guarded))
        self._positions = {node: i for i, group in enumerate(groups) for node in group}

    def __call__(self, arguments: list[Any]) -> list[Any]:
        whole = self._whole
        if (outputs := self._attempt(whole, arguments)) is not None:
            return outputs
        known = dict(zip(whole.span.inputs, arguments, strict=True))
        pending = list(reversed(whole.pieces))
        while pending:
            part = pending.pop()
            outputs = self._attempt(part, [known[node] for node in part.span.inputs])
            if outputs is None:
                pending += reversed(part.pieces)
                continue
            known.update(zip(part.span.outputs, outputs, strict=True))
            for node in part.spent:
                del known[node]
        return list(nodes.resolve(whole.span.outputs, known))

    def _attempt(self, part: _Part, arguments: Sequence[Any]) -> list[Any] | None:
        if not part.pieces:
            try:
                return part.run(arguments)
            except CompileError as error:
                if not isinstance(part.run, Programs) or not part.groups:
                    raise
                part.pieces = self._split(part.groups, error)
        return None

    def _split(self, groups: Sequence[Group], error: CompileError) -> list[_Part]:
        """Set apart the node that `error` names. If it names none, halving will find one."""
        if isinstance(error, UnsupportedNodeError):
            at = self._positions[error.node] - self._positions[groups[0][0]]
        elif len(groups) > 1:
            half = len(groups) // 2
            return [self._compiled(groups[:half]), self._compiled(groups[half:])]
        else:
            cause = f"{nodes.subject(groups[0][0])} is not supported ({error})"
            at, error = 0, UnsupportedError(cause)
        try:
            fall_back(error, "eager PyTorch")
        except UnsupportedNodeError as refusal:
            if refusal.is_invalid:
                cause = f"{nodes.subject(refusal.node)}: {refusal.__cause__}"
                is_index = isinstance(refusal.__cause__, IndexError)
                raise (OutOfRangeError if is_index else CheckError)(cause) from None
            raise
        span = Span.of(groups[at])
        eager = self._part(span, [groups[at]], partial(_run_eagerly, span))
        before, after = ([self._compiled(x)] if x else [] for x in (groups[:at], groups[at + 1 :]))
        return [*before, eager, *after]

    def _compiled(self, groups: Sequence[Group]) -> _Part:
        span = Span.of([node for group in groups for node in group])
        programs = Programs(span, self._compiler, self._weights, is_guarded=False)
        return self._part(span, groups, programs)

    def _part(
        self, span: Span, groups: Sequence[Group], run: Callable[[Sequence[Any]], list[Any]]
    ) -> _Part:
        part, last = _Part(span, groups, run), self._positions[groups[-1][0]]
        part.spent = [
            node
            for node in span.inputs
            if all(self._positions.get(user, last + 1) <= last for user in node.users)
        ]
        return part


def _groups(calls: Sequence[Node]) -> list[Group]:
    groups: list[Group] = []
    homes: dict[Node, Group] = {}
    for node in calls:
        if node.target is getitem and node.args[0] in homes:
            homes[node] = homes[node.args[0]]
        else:
            homes[node] = []
            groups.append(homes[node])
        homes[node].append(node)
    return groups


def _run_eagerly(span: Span, arguments: Sequence[Any]) -> list[Any]:
    known = dict(zip(span.inputs, arguments, strict=True))
    # The graph already holds the gradient's ops, and the casts of autocast.
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        for node in span.calls:
            args, kwargs = nodes.resolve((node.args, node.kwargs), known)
            known[node] = node.target(*args, **kwargs)
    return [known[node] for node in span.outputs]
