"""A guard that PyTorch lacks: whether a mutated argument shares memory with another.

AOTAutograd looks only at the first call's arguments, and builds what it finds into the graph.
"""

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch._dynamo.convert_frame import compile_lock
from torch._guards import TracingContext, tracing
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import GraphModule
from torch.fx.experimental.symbolic_shapes import has_free_symbols

from hloom.compiler.fallback import fall_back
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.autograd import Differentiated, differentiate, held
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.tensors import Tensor

_MAX_VARIANTS = 64


class OverlapGuard:
    """Calls `first` while it holds, and traces `graph` again for each way of overlapping."""

    def __init__(
        self, graph: GraphModule, examples: Sequence[Any], first: Differentiated, compiler: Compiler
    ) -> None:
        self._graph, self._first, self._compiler = graph, first, compiler
        self._variants: dict[Hashable, Callable[..., Any]] = {}
        self._held = held(graph)
        examples = [*self._held, *examples]
        self._watched = [i for i, x in enumerate(examples) if _has_address(x)]
        self._is_mutated = np.isin(self._watched, first.mutated)
        self._extents = np.array([_extent(examples[i]) for i in self._watched], np.uint64)
        fakes = [*self._held, *(x.meta.get("example_value") for x in nodes.placeholders(graph))]
        self._varying = [
            (at, i) for at, i in enumerate(self._watched) if has_free_symbols(fakes[i])
        ]
        # The addresses of the last call that was found safe.
        self._safe: list[int] = []

    def __call__(self, *arguments: Any) -> Any:
        inputs = [*self._held, *arguments]
        starts = list(map(torch.Tensor.data_ptr, map(inputs.__getitem__, self._watched)))
        extents = [_extent(inputs[i]) for _, i in self._varying]
        if starts + extents != self._safe:
            if self._first.is_aliased or self._overlaps(starts, extents):
                return self._variant(inputs)(*arguments)
            self._safe = starts + extents
        return self._first.call(*arguments)

    def _overlaps(self, starts: Sequence[int], varying: Sequence[int]) -> bool:
        low, extents = np.array(starts, np.uint64), self._extents.copy()
        extents[[at for at, _ in self._varying]] = varying
        order = low.argsort()
        low, high = low[order], (low + extents)[order]
        # Each is compared with the furthest end before it, and with the next start after it.
        meets = np.zeros(len(low), bool)
        meets[1:] = low[1:] < np.maximum.accumulate(high)[:-1]
        meets[:-1] |= low[1:] < high[:-1]
        return bool((meets & self._is_mutated[order]).any())

    def _variant(self, inputs: Sequence[Any]) -> Callable[..., Any]:
        watched = [inputs[i] for i in self._watched]
        storages = list(map(tensors.storage, watched))
        shared = [
            (storages.index(storage), x.storage_offset()) if storages.count(storage) > 1 else None
            for x, storage in zip(watched, storages, strict=True)
        ]
        if _alias_across_storages(watched, storages, self._is_mutated):
            return self._eager("shares memory with another, but not a storage")
        key = (*map(tensors.layout, inputs), *shared)
        with compile_lock:
            variant = self._variants.pop(key, None) or self._trace(inputs[len(self._held) :])
            self._variants[key] = variant
            if len(self._variants) > _MAX_VARIANTS:
                del self._variants[next(iter(self._variants))]
        return variant

    def _trace(self, arguments: Sequence[Any]) -> Callable[..., Any]:
        mode = FakeTensorMode()
        # The copy has none of Dynamo's records of where its arguments came from.
        graph = GraphModule(self._graph, copy.deepcopy(self._graph.graph))
        try:
            with tracing(TracingContext(mode)):
                return differentiate(graph, arguments, self._compiler).call
        except (AssertionError, RuntimeError) as error:
            return self._eager(f"overlaps another in a way that PyTorch cannot trace ({error})")

    def _eager(self, how: str) -> Callable[..., Any]:
        file, line = nodes.place(next(x for x in self._graph.graph.nodes if x.op != "placeholder"))
        cause = UnsupportedError(f"{file}:{line}: an argument that is changed in place {how}")
        fall_back(cause, "eager PyTorch")
        eager: Callable[..., Any] = self._graph.forward
        return eager


def _has_address(x: object) -> bool:
    """A subclass that dispatches ops itself may have no memory of its own."""
    is_plain = getattr(type(x), "__torch_dispatch__", None) is torch.Tensor.__torch_dispatch__
    return is_plain and tensors.is_supported(x)


def _extent(tensor: Tensor) -> int:
    """The bytes from the start of the first element to the end of the last."""
    if tensor.is_contiguous():
        return int(tensor.nbytes)
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.itemsize)


def _alias_across_storages(
    watched: Sequence[Tensor], storages: Sequence[int], mutated: Any
) -> bool:
    """As two tensors from one NumPy array may, which AOTAutograd cannot see."""
    low = np.array([x.data_ptr() for x in watched], np.uint64)
    high = low + np.array(list(map(_extent, watched)), np.uint64)
    meets = (low[mutated, None] < high) & (low < high[mutated, None])
    return bool((meets & (np.array(storages)[mutated, None] != storages)).any())
