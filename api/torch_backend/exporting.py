"""An ATen graph as a StableHLO module, for arguments of known shapes and strides.

A StableHLO tensor has no strides, and PyTorch relies on them. So a dense tensor crosses with its
dimensions in memory order, and a view among the outputs is rebuilt on its base after the call.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.node import map_arg

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Block, Value, func, ir
from hloom.dialect.context import new_context
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend import tensors
from hloom.torch_backend.tensors import Tensor, View
from hloom.torch_backend.tracer import Tracer


@dataclass(frozen=True)
class Place:
    """Where an output lies: in an argument of the graph, or in a result of the module."""

    in_argument: bool
    index: int
    view: View | None


@dataclass
class Exported:
    """A module, and how to call it in place of its graph.

    Attributes:
        text: The module, or nothing if the graph computes nothing.
        arguments: For each argument of the module, its position among those of the graph.
        is_random: Whether one more argument follows: the state of `rng_bit_generator`.
        results: The PyTorch dtype of each result.
        checks: Messages. If there are any, one more result follows, true where one applies.
        outputs: For each output of the graph, its `Place`, or itself if it is not a tensor.
    """

    text: str = ""
    arguments: list[int] = field(default_factory=list)
    is_random: bool = False
    results: list[Any] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)


def export(fx_graph: torch.fx.GraphModule, arguments: Sequence[Any], offsets: bool) -> Exported:
    """With `offsets`, the module holds only for these storage offsets of the arguments."""
    exported = Exported()
    with new_context(), torch.autocast("cpu", enabled=False):
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            main = func.FuncOp("main", ([], []))
        block = main.add_entry_block()
        with ir.InsertionPoint(block), FakeTensorMode(allow_non_fake_inputs=True):
            tracer, fakes = Tracer(block), list(arguments)
            for index, argument in enumerate(arguments):
                if isinstance(argument, torch.Tensor):
                    fakes[index] = _fake(argument, offsets)
                    tracer.bind(fakes[index], _argument(block, argument))
                    exported.arguments.append(index)
            results = _results(tracer, fakes, _run(fx_graph, fakes, tracer), exported)
            if tracer.checks:
                exported.checks = [message for message, _ in tracer.checks]
                results.append(hlo.concatenate([failed for _, failed in tracer.checks], 0))
            func.ReturnOp(results)
        exported.is_random = tracer.is_random
        if results:
            graph.erase_dead(block)
            graph.update_function_type(main.operation)
            exported.text = module.operation.get_asm(enable_debug_info=True, assume_verified=True)
    return exported


def _fake(tensor: Tensor, keep_offset: bool) -> Tensor:
    if not tensor.is_cpu or tensor.layout != torch.strided:
        raise UnsupportedError(
            f"hloom takes strided tensors on the CPU, not a {tensor.layout} one on {tensor.device}"
        )
    shape, strides, dtype = tensor.shape, tensor.stride(), tensor.dtype
    if not keep_offset:
        return torch.empty_strided(shape, strides, dtype=dtype, device="cpu")
    size = tensor.untyped_storage().nbytes() // dtype.itemsize
    whole = torch.empty(size, dtype=dtype, device="cpu")
    return whole.as_strided(shape, strides, tensor.storage_offset())


def _argument(block: Block, tensor: Tensor) -> Value:
    order = tensors.memory_order(tensor) or range(tensor.dim())
    type_ = tensors.element_type(tensor.dtype).tensor([tensor.shape[d] for d in order])
    return hlo.transpose(block.add_argument(type_, ir.Location.current), np.argsort(order).tolist())


def _run(fx_graph: torch.fx.GraphModule, arguments: Sequence[Any], tracer: Tracer) -> list[Any]:
    known: dict[torch.fx.Node, Any] = {}
    remaining = iter(arguments)
    *nodes, output = fx_graph.graph.nodes
    for node in nodes:
        if node.op == "placeholder":
            known[node] = next(remaining)
        elif node.op == "get_attr":
            known[node] = getattr(fx_graph, node.target)
        else:
            args, kwargs = map_arg((node.args, node.kwargs), known.__getitem__)
            frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
            file, line = frames[-1] if frames else ("<graph>", 0)
            with ir.Location.file(file, int(line), 0):
                known[node] = tracer.call(node.target, args, kwargs, f"{file}:{line}")
    return list(map_arg(output.args[0], known.__getitem__))


def _results(
    tracer: Tracer, arguments: Sequence[Any], outputs: Sequence[Any], exported: Exported
) -> list[Value]:
    """What the module must return. Records in `exported` where each output then lies."""
    places = {id(x): (True, i) for i, x in enumerate(arguments) if isinstance(x, torch.Tensor)}
    results: list[Value] = []
    for output in outputs:
        if not isinstance(output, torch.Tensor):
            exported.outputs.append(output)
            continue
        base = tracer.base(output)
        is_reachable = id(base) in places or tensors.memory_order(base) is not None
        is_lazy = output.is_conj() or output.is_neg()
        if base.dtype != output.dtype or is_lazy or not is_reachable:
            base = output
        order = tensors.memory_order(base)
        if id(base) not in places:
            places[id(base)] = False, len(results)
            results.append(hlo.transpose(tracer.value(base), order or ()))
            exported.results.append(base.dtype)
        in_argument, index = places[id(base)]
        offset = output.storage_offset() - base.storage_offset()
        view = View(tuple(output.shape), output.stride(), offset)
        is_plain = output is base and (in_argument or order is None or _is_row_major(output))
        exported.outputs.append(Place(in_argument, index, None if is_plain else view))
    return results


def _is_row_major(tensor: Tensor) -> bool:
    """Stricter than `is_contiguous`, which ignores the strides of dimensions of size 1."""
    return bool(tensor.stride() == torch._prims_common.make_contiguous_strides_for(tensor.shape))
