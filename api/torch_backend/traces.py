"""Exported graphs in the disk cache, so that a later process need not trace them."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_aggregate

from hloom.cache import keys, store
from hloom.cache.entries import LARGE_BYTES
from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.exporting import Exported
from hloom.torch_backend.nodes import Span

_NAMESPACES = ("aten", "prims", "higher_order")
_MODULES = ("_operator", "builtins", "math", "torch")
_PLAIN = (bool, int, float, complex, str, slice, type(None))
_PLAIN_IN_TORCH = (torch.dtype, torch.device, torch.layout, torch.memory_format)


class _OpaqueError(Exception):
    """What the graph means depends on more than hloom and PyTorch, or it holds weights."""


def remembered(span: Span, assumed: Sequence[Any], export: Callable[[], Exported]) -> Exported:
    """What `export` gives. `assumed` is all that it knows of the arguments, as plain values."""
    key = None
    if keys.is_enabled():
        with suppress(_OpaqueError):
            key = keys.of("torch", _state(), assumed, list(_describe(span)))
    if (data := store.read(key)) is not None:
        found: Exported = pickle.loads(data)
        return found
    exported = export()
    if key is not None:
        store.write(key, pickle.dumps(exported))
    return exported


def _state() -> list[Any]:
    """What PyTorch consults, besides an op's operands, for the dtype and strides of a result."""
    return [
        torch.__version__,
        torch.version.git_version,
        torch.get_default_dtype(),
        torch.backends.cpu.get_cpu_capability(),
        # These choose the library of a convolution, and each has its own order of dimensions.
        torch.backends.mkldnn.enabled,
        torch._C._get_nnpack_enabled(),
        torch.get_num_threads() > 1,
    ]


def _describe(span: Span) -> Iterator[Any]:
    numbers = {node: i for i, node in enumerate([*span.inputs, *span.calls])}

    def plain(x: Any) -> Any:
        if isinstance(x, Node):
            return {"node": numbers[x]} if x in numbers else plain(nodes.resolve(x, {}))
        if isinstance(x, GraphModule):
            return {"graph": list(_describe(Span.whole(x)))}
        if isinstance(x, torch.Tensor) and tensors.is_supported(x) and x.nbytes <= LARGE_BYTES:
            return {"tensor": (tensors.layout(x), tensors.to_array(x).tobytes())}
        if isinstance(x, torch._ops.OperatorBase):
            if x.namespace in _NAMESPACES:
                return {"op": nodes.name(x)}
        elif callable(x) and x.__module__ in _MODULES:
            return {"function": (x.__module__, x.__qualname__)}
        elif isinstance(x, _PLAIN + _PLAIN_IN_TORCH):
            return x
        raise _OpaqueError

    yield len(span.inputs)
    for node in span.calls:
        yield nodes.place(node), map_aggregate((node.target, node.args, node.kwargs), plain)
    yield map_aggregate(span.outputs, plain)
