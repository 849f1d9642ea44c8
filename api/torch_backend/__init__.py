"""The backend of `torch.compile(model, backend="hloom")`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import getitem
from typing import Any

from hloom.dialect.errors import Error

try:
    from torch import Tag
    from torch._dynamo.backends.common import aot_autograd
    from torch._functorch.partitioners import min_cut_rematerialization_partition
    from torch.fx import GraphModule
    from torch.utils.checkpoint import CheckpointPolicy
except ModuleNotFoundError as error:
    raise Error("the PyTorch backend needs PyTorch: pip install 'hloom[torch]'") from error

from hloom.torch_backend.compiled_graph import CompiledGraph, check_options

__all__ = ["backend"]


def backend(
    graph: GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """Compile a graph that Dynamo captured, and its backward graph.

    Args:
        options: Keyword arguments of `hloom.compile`, and `dump`, a folder for the StableHLO.
        mode: Ignored, since PyTorch's modes are settings of Inductor.
    """
    options = dict(options or {})
    check_options(options)
    differentiate = aot_autograd(
        fw_compiler=partial(_compile, options, is_guarded=True),
        bw_compiler=partial(_compile, options, is_guarded=False),
        partition_fn=_partition,
    )
    compiled: Callable[..., Any] = differentiate(graph, example_inputs)
    return compiled


def _partition(joint: GraphModule, *args: Any, **kwargs: Any) -> Any:
    """Split into forward and backward. A checkpoint keeps its random numbers: none is redrawn."""
    for node in joint.graph.nodes:
        if Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            for part in [node, *(user for user in node.users if user.target is getitem)]:
                if "recompute" in part.meta:
                    part.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    return min_cut_rematerialization_partition(joint, *args, **kwargs)


def _compile(
    options: Mapping[str, Any], graph: GraphModule, _: object, is_guarded: bool
) -> Callable[..., Any]:
    compiled = CompiledGraph(graph, options, is_guarded)

    def call(arguments: list[Any]) -> list[Any]:
        return compiled(arguments)

    # AOTAutograd passes the arguments as one list to a function that has this mark.
    vars(call)["_boxed_call"] = True
    return call
