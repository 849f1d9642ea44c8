"""A tracer whose fake tensors have labels for sizes.

PyTorch would add one to the label of `n`, and not get that of `n + 1`. So the shape of each result
comes from the symbols that its node was traced with, and `handlers` builds the ops that change one.
"""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes
from torch.fx import Node
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Block, Value
from hloom.dialect.extents import UnboundedError
from hloom.dialect.views import dilated
from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.bounded import handlers
from hloom.torch_backend.bounded.blindness import Blindness, Label
from hloom.torch_backend.bounded.symbols import Sizes, examples
from hloom.torch_backend.errors import UnsupportedNodeError
from hloom.torch_backend.ops import checks
from hloom.torch_backend.ops.definition import per_dimension
from hloom.torch_backend.tensors import Tensor
from hloom.torch_backend.tracer import Tracer, find
from hloom.transforms.bounded.builder import Builder
from hloom.transforms.bounded.space import Restart, Size, apply
from hloom.transforms.normalize.expression import Expr

aten = torch.ops.aten

_ON_FLOATS: Mapping[Any, Any] = {
    **{f: f for f in (operator.add, operator.sub, operator.mul, operator.truediv, operator.neg)},
    operator.pow: Expr.power,
    torch.sym_float: lambda x: x,
    **dict.fromkeys((math.sqrt, torch._sym_sqrt), lambda x: Expr(hlo.sqrt(x.value))),
}


@dataclass(frozen=True)
class _Float:
    """A Python float that depends on sizes."""

    value: Value


class BoundedTracer(Tracer):
    def __init__(self, block: Block, build: Builder, sizes: Sizes) -> None:
        super().__init__(block, lambda size: build.space.extents.varies(size))
        self._build, self._sizes = build, sizes
        self._blindness = Blindness()

    def run(self, steps: Iterable[Node], known: dict[Node, Any]) -> None:
        try:
            super().run(steps, known)
        except UnsupportedNodeError as error:
            if isinstance(error.__cause__, Restart):
                raise error.__cause__ from None
            raise

    def labels(self, example: Tensor) -> list[int]:
        return self._build.labels(list(map(self._sizes, example.shape)))

    def _call(self, node: Node, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        example, op, leaves = node.meta.get("val"), node.target, tree_leaves((args, kwargs))
        if isinstance(example, torch.SymInt):
            return self._sizes(example)
        if isinstance(example, torch.SymFloat):
            return _Float(_ON_FLOATS[op](*(Expr(self._number(x, dtypes.F64)) for x in args)).value)
        shapes = [x.shape for x in leaves if isinstance(x, torch.Tensor)]
        is_static = not any(self.varies(size) for shape in shapes for size in shape)
        is_static &= not any(isinstance(x, Size | _Float) for x in leaves)
        if is_static or op is operator.getitem or op is nodes.COPY:
            return super()._call(node, args, kwargs)
        if not isinstance(op, torch._ops.OpOverload):
            raise UnboundedError("it depends on a size")
        if isinstance(example, int) and op.overloadpacket in (aten.sym_size, aten.sym_numel):
            return example
        if op is aten._scaled_dot_product_flash_attention_for_cpu.default:
            # No guard of PyTorch's says that there are as many values as keys.
            keys, values = (self._build.space.size(x.shape[-2]) for x in args[1:3])
            self._build.space.require(apply("equal", keys, values))
        if handler := find(handlers.HANDLERS, op):
            return self._handled(node, handler, args, kwargs)
        if (result := self._slid(node, args)) is None:
            result = self._lowered(op, args, kwargs, examples(node))
        found = [x for x in tree_leaves(result) if isinstance(x, torch.Tensor)]
        for ours, theirs in zip(found, examples(node), strict=True):
            if (list(ours.shape), ours.dtype) != (self.labels(theirs), theirs.dtype):
                raise UnboundedError("it changes a size that varies")
        return result

    def _new(self, value: Value, dtype: Any) -> Tensor:
        fake = torch.empty(graph.shape(value), dtype=dtype, device="cpu")
        self.bind(fake, value)
        return fake

    def _number(self, x: Any, dtype: dtypes.DType) -> Value:
        if isinstance(x, Size | _Float):
            return hlo.convert(self._build.scalar(x) if isinstance(x, Size) else x.value, dtype)
        return hlo.full((), x, dtype)

    def _tensor(self, x: Any) -> Any:
        """A tensor of rank 0 in place of a number that depends on sizes."""
        if not isinstance(x, Size | _Float):
            return x
        dtype = torch.int64 if isinstance(x, Size) else torch.float64
        return self._new(self._number(x, tensors.element_type(dtype)), dtype)

    def _handled(
        self, node: Node, handler: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        self._check(node.target, list(map(self._tensor, args)), kwargs)
        wanted = examples(node)
        shapes = [list(map(self._sizes, x.shape)) for x in wanted]
        site = handlers.Site(self._build, shapes, tensors.element_type(wanted[0].dtype))
        args, kwargs = tree_map_only(torch.Tensor, self.value, (args, kwargs))
        values = handler(site, *tree_map_only(_Float, lambda x: x.value, args), **kwargs)
        pairs = list(zip(tree_leaves(values), wanted, strict=True))
        if any(list(graph.shape(value)) != self.labels(x) for value, x in pairs):
            raise UnboundedError("its result does not have the size that was traced")
        fakes = [self._new(value, x.dtype) for value, x in pairs]
        return fakes if isinstance(values, list) else fakes[0]

    def _slid(self, node: Node, args: Sequence[Any]) -> Any:
        """A convolution or a pool along a dimension that varies, whose padding is done ahead."""
        op, args = node.target, list(args)
        if op is aten.convolution.default and not args[6]:
            at, fill, kernel = 4, 0.0, args[1].shape[2:]
            strides, gaps = args[3], args[5]
        elif op is aten.max_pool2d_with_indices.default and not any(args[5:]):
            if any(user.args[1] for user in node.users if user.users):
                return None
            args += [[], 0, 1][len(args) - 2 :]
            at, fill, kernel = 3, -math.inf, per_dimension(args[1], 2)
            strides, gaps = args[2] or kernel, args[4]
        elif op is aten.avg_pool2d.default and list(args[4:6]) in ([], [False], [False, True]):
            args += [[], 0][len(args) - 2 :]
            at, fill, kernel = 3, 0.0, per_dimension(args[1], 2)
            strides, gaps = args[2] or kernel, 1
        else:
            return None
        if not any(map(self.varies, args[0].shape[-len(kernel) :])):
            return None
        strides, edges, gaps = (per_dimension(x, len(kernel)) for x in (strides, args[at], gaps))
        spans = list(map(dilated, kernel, gaps))
        x, args[at] = handlers.slid(self._build, self.value(args[0]), fill, spans, strides, edges)
        return self.apply(op, [self._new(x, args[0].dtype), *args[1:]], {})

    def _lowered(
        self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], results: Sequence[Tensor]
    ) -> Any:
        """A size in a shape becomes a label, and one on its own a tensor."""
        if op is aten.pow.Tensor_Scalar and isinstance(args[1], _Float):
            raise UnboundedError("eager takes some exponents as roots")
        named = dict(zip((x.name for x in op._schema.arguments), args, strict=False), **kwargs)
        for name, x in named.items():
            is_shape = name.endswith(("size", "sizes", "shape"))
            if isinstance(x, list | tuple) and not is_shape and Size in map(type, tree_leaves(x)):
                raise UnboundedError(f"its {name} depend on a size")

        def given(x: Any) -> Any:
            if isinstance(x, list | tuple):
                return tree_map_only(Size, lambda size: Label(self._build.space.label(size)), x)
            return self._tensor(x)

        numbers = [i for i, x in enumerate(args) if isinstance(x, Size | _Float)]
        common = _common_type(op, args, results[0].dtype) if numbers and results else None
        args, kwargs = list(map(given, args)), {name: given(x) for name, x in kwargs.items()}
        if numbers:
            if str(op).removeprefix("aten.") in checks.CLAMPS and checks.has_loose_bounds(args[0]):
                raise UnboundedError("its bound need not fit the dtype")
            self._check(op, args, kwargs)
            for i in numbers if common else ():
                args[i] = self._new(self.value(args[i]), common)
            op = _on_tensors(op, args, kwargs)
        extents = self._build.space.extents
        if extents and not self._blindness.holds(op, args, kwargs, extents):
            raise UnboundedError("it depends on a size")
        args, kwargs = tree_map(lambda x: int(x) if isinstance(x, Label) else x, (args, kwargs))
        return self.apply(op, args, kwargs)


def _common_type(op: Any, args: Sequence[Any], result: Any) -> Any:
    """What eager converts the numbers among `args` to, if that is certain.

    A tensor of rank 0 counts for more in type promotion than a number does. Where that changes the
    type of the result, the op is refused. The result of a comparison does not show it.
    """
    if torch.Tag.pointwise not in op.tags:
        return None
    operands = [1 if isinstance(x, Size) else 1.0 if isinstance(x, _Float) else x for x in args]
    operands = [x for x in operands if isinstance(x, torch.Tensor | int | float | complex)]
    _, common = elementwise_dtypes(
        *operands, type_promotion_kind=ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT
    )
    # Some ops on narrow floats take a number unrounded.
    is_narrow = common.is_floating_point and common.itemsize < 4
    return common if result == torch.bool or (result == common and not is_narrow) else None


def _on_tensors(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The overload that takes tensors where `op` takes numbers."""
    packet = op.overloadpacket
    return getattr(packet, torch._C._jit_resolve_packet(packet._qualified_op_name, *args, **kwargs))
