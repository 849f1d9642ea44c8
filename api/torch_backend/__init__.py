"""The backend of `torch.compile(model, backend="hloom")`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from hloom.dialect.errors import Error

try:
    from torch._dynamo.backends.common import aot_autograd
    from torch._functorch.partitioners import min_cut_rematerialization_partition
    from torch.fx import GraphModule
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
    compiler = partial(_compile, options)
    differentiate = aot_autograd(
        fw_compiler=compiler,
        bw_compiler=compiler,
        partition_fn=min_cut_rematerialization_partition,
    )
    compiled: Callable[..., Any] = differentiate(graph, example_inputs)
    return compiled


def _compile(options: Mapping[str, Any], graph: GraphModule, _: object) -> Callable[..., Any]:
    compiled = CompiledGraph(graph, options)

    def call(arguments: list[Any]) -> list[Any]:
        return compiled(arguments)

    # AOTAutograd passes the arguments as one list to a function that has this mark.
    vars(call)["_boxed_call"] = True
    return call
