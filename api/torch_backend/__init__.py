"""The backend of `torch.compile(model, backend="hloom")`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hloom.dialect.errors import Error

try:
    from torch.fx import GraphModule
except ModuleNotFoundError as error:
    raise Error("the PyTorch backend needs PyTorch: pip install 'hloom[torch]'") from error

from hloom.torch_backend.autograd import differentiate
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.overlap import OverlapGuard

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
        options: Keyword arguments of `hloom.compile`, `freeze`, which promises that the weights
            will not change, and `dump`, a folder for the StableHLO.
        mode: Ignored, since PyTorch's modes are settings of Inductor.
    """
    compiler = Compiler(options or {})
    compiled = differentiate(graph, example_inputs, compiler)
    if not compiled.mutated:
        return compiled.call
    return OverlapGuard(graph, example_inputs, compiled, compiler)
