"""From a graph of Dynamo's to functional ATen graphs, forward and backward, through AOTAutograd."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import getitem
from typing import Any

import torch
from torch._C import DispatchKey
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd import graph_compile
from torch._guards import TracingContext
from torch.fx import GraphModule, Node
from torch.utils.checkpoint import CheckpointPolicy

from hloom.compiler.progress import tracking
from hloom.torch_backend import aliases, floats, nodes, saved
from hloom.torch_backend.compiled_graph import CompiledGraph
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.ops.overrides import OVERRIDES
from hloom.torch_backend.tensors import Tensor


@dataclass(frozen=True)
class Differentiated:
    """A compiled graph of Dynamo's.

    Attributes:
        mutated: Those that it changes of its `held` tensors and then its arguments.
        is_aliased: Whether it holds only for arguments that share memory as its examples did.
    """

    call: Callable[..., Any]
    mutated: Sequence[int]
    is_aliased: bool


def differentiate(
    graph: GraphModule, examples: Sequence[Any], compiler: Compiler
) -> Differentiated:
    """Call it in a `TracingContext`, under Dynamo's lock."""
    # For each input, before subclasses are taken apart, whether the graph changes it.
    inputs: dict[Hashable, bool] = {}
    written_later: set[str] = set()

    def partition(*args: Any, **kwargs: Any) -> tuple[GraphModule, GraphModule]:
        first, second = _partition(*args, **kwargs)
        written_later.update(node.name for node in nodes.mutated(nodes.calls(second)))
        return first, second

    def forward(module: GraphModule, _: object) -> Callable[..., Any]:
        metadata = TracingContext.get().fw_metadata
        # hloom overwrites no saved tensor. While any is listed, PyTorch refuses `retain_graph`.
        if metadata.bw_donated_idxs:
            metadata.bw_donated_idxs.clear()
        placeholders = nodes.placeholders(module)[len(metadata.tokens) :]
        for whole, info in zip(map(_whole, placeholders), metadata.input_info, strict=False):
            inputs[whole] = inputs.get(whole, False) or info.mutates_data
        static = metadata.static_input_indices if compiler.freezes else ()
        weights = {placeholders[i] for i in static}
        saved.copy_overwritten(module, metadata, written_later)
        encoded = aliases.prepare(module, metadata)
        compiled = CompiledGraph(module, compiler, weights, is_guarded=True)
        return _boxed(aliases.marked(compiled, encoded))

    def backward(module: GraphModule, _: object) -> Callable[..., Any]:
        return _boxed(CompiledGraph(module, compiler, set(), is_guarded=False))

    aot = aot_autograd(
        fw_compiler=forward,
        bw_compiler=backward,
        partition_fn=partition,
        keep_inference_input_mutations=True,
    )
    with _overridden(), tracking() as progress:
        progress.enter("taking the graph down to ATen ops")
        call = aot(graph, examples)
    mutated = [i for i, is_mutated in enumerate(inputs.values()) if is_mutated]
    # AOTAutograd merges the arguments that overlap a mutated one.
    count = len(held(graph)) + len(examples)
    if mutated and len(inputs) != count:
        return Differentiated(call, range(count), is_aliased=True)
    return Differentiated(call, mutated, is_aliased=False)


def held(graph: GraphModule) -> list[Tensor]:
    """The tensors that Dynamo has put in the graph itself. AOTAutograd passes them first."""
    named = graph.named_parameters, graph.named_buffers
    return [tensor for listed in named for _, tensor in listed(remove_duplicate=False)]


def _whole(placeholder: Node) -> Hashable:
    """What the inner tensors and the sizes of one tensor subclass have in common."""
    source: Hashable = placeholder.meta.get("desc", placeholder)
    while hasattr(source, "base"):
        source = source.base
    return source


def _boxed(compiled: aliases.Boxed) -> Callable[..., Any]:
    def call(arguments: list[Any]) -> list[Any]:
        return compiled(arguments)

    # AOTAutograd passes the arguments as one list to a function that has this mark.
    vars(call)["_boxed_call"] = True
    return call


def _partition(joint: GraphModule, *args: Any, **kwargs: Any) -> Any:
    """Split into forward and backward. A checkpoint keeps its random numbers: none is redrawn."""
    for node in joint.graph.nodes:
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            for part in [node, *(user for user in node.users if user.target is getitem)]:
                if "recompute" in part.meta:
                    part.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    return saved.partition(joint, *args, **kwargs)


@contextmanager
def _overridden() -> Iterator[None]:
    """Have tracing use `OVERRIDES` and `floats`. Eager code consults neither."""
    kept = {op: dict(op.py_kernels) for op in OVERRIDES}
    tensorify = graph_compile.tensorify_python_scalars

    def install(op: Any, kernels: dict[DispatchKey, Any]) -> None:
        op.py_kernels.clear()
        op.py_kernels.update({key: kernel for key, kernel in kernels.items() if kernel})
        op._dispatch_cache.clear()

    try:
        for op, kernels in OVERRIDES.items():
            install(op, kept[op] | kernels)
        graph_compile.tensorify_python_scalars = floats.tensorify
        yield
    finally:
        graph_compile.tensorify_python_scalars = tensorify
        for op, kernels in kept.items():
            install(op, kernels)
