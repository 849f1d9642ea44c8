"""Symbolic Python floats as tensors of rank 0, so that a graph serves all their values.

PyTorch has a pass for that. Left to itself it compares in float64 where eager would not, drops the
`alpha` of a sum, and takes symbolic integers through float32.
"""

from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.passes._tensorify_python_scalars import tensorify_python_scalars

from hloom.torch_backend import nodes

aten = torch.ops.aten
# The ops that round a number to the common type of their operands, and their forms for tensors.
_ROUNDING = {
    **{op.Scalar: op.Tensor for op in (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge)},
    **{op.Tensor: op.Tensor for op in (aten.add, aten.sub)},
}


def tensorify(module: GraphModule, shape_env: Any, fake_mode: Any) -> None:
    """Stands in for `tensorify_python_scalars`."""
    for node in nodes.calls(module):
        if node.target in _ROUNDING and any(map(_is_float, node.args)):
            _take_tensors(node, fake_mode)
    known = set(nodes.calls(module))
    tensorify_python_scalars(module, shape_env, fake_mode)
    for node in nodes.calls(module):
        if node not in known:
            if node.target is aten.scalar_tensor.default and "dtype" not in node.kwargs:
                node.update_kwarg("dtype", torch.float64)
            nodes.infer(node, fake_mode)
    module.recompile()


def _is_float(x: Any) -> bool:
    return isinstance(x, Node) and isinstance(x.meta.get("val"), torch.SymFloat)


def _take_tensors(node: Node, fake_mode: Any) -> None:
    """Leave the pass only a product with 1 in float64, which it gets right."""
    operands = (1.0 if _is_float(x) else x.meta["val"] for x in node.args)
    common = torch.result_type(*operands)

    def call(op: Any, *args: Any, **kwargs: Any) -> Node:
        with node.graph.inserting_before(node):
            return nodes.infer(node.graph.call_function(op, args, kwargs), fake_mode)

    def tensor(number: Node) -> Node:
        one = call(aten.scalar_tensor.default, 1, dtype=torch.float64)
        return call(aten._to_copy.default, call(aten.mul.Tensor, one, number), dtype=common)

    node.args = tuple(tensor(x) if _is_float(x) else x for x in node.args)
    node.target = _ROUNDING[node.target]
