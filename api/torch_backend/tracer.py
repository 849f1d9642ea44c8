"""Runs ATen ops on fake tensors, and builds the StableHLO that computes each result.

PyTorch itself so decides every shape, dtype and stride. An op is lowered directly if `ops` has it,
and otherwise through a decomposition into other ops.
"""

import math
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._subclasses.fake_tensor import FakeTensor, unset_fake_temporarily
from torch.fx import GraphModule, Node
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Block, Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend import nodes, tensors
from hloom.torch_backend.effects import Effects, updated
from hloom.torch_backend.errors import CheckError, UnsupportedNodeError
from hloom.torch_backend.ops import CHECKS, DECOMPOSITIONS, LOWERINGS, REFINEMENTS, Call
from hloom.torch_backend.ops.casts import cast
from hloom.torch_backend.ops.definition import broadcast
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr

# Some decompositions lead back to their own op, and count on a backend to lower one on the way.
_MAX_DEPTH = 16
_DATA_DEPENDENT = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    """Builds ops in `block`, which must be the insertion point, under a `FakeTensorMode`.

    `varies` says whether a size is a label.
    """

    def __init__(self, block: Block, varies: Callable[[int], bool] = lambda _: False) -> None:
        super().__init__()
        self.varies = varies
        self.effects = Effects(block, self.size)
        # The tensors are kept so that their identities stay theirs.
        self._values: dict[int, tuple[Tensor, Value]] = {}
        self._failures: dict[int, Value | None] = {}
        self._sharers: dict[int, list[Tensor]] = {}
        self._stack: list[Any] = []
        self._is_active = False

    def run(self, steps: Iterable[Node], known: dict[Node, Any]) -> None:
        """Add the result of each node to `known`."""
        for node in steps:
            self.effects.subject = nodes.subject(node)
            try:
                with ir.Location.file(*nodes.place(node), 0):
                    known[node] = self._call(node, *nodes.resolve((node.args, node.kwargs), known))
            except CheckError as error:
                raise type(error)(f"{nodes.subject(node)}: {error}") from None
            except Exception as error:
                raise _refusal(node, error) from error

    def evaluate(self, module: GraphModule, arguments: Sequence[Any]) -> Any:
        """Run a graph that is the operand of a higher-order op."""
        known = dict(zip(nodes.placeholders(module), arguments, strict=True))
        self.run(nodes.calls(module), known)
        return nodes.resolve(nodes.outputs(module), known)

    def _call(self, node: Node, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        op = node.target
        if op is nodes.WITH_EFFECTS:
            token, op, *args = args
            result = self.apply(op, args, kwargs)
            return token, *(result if isinstance(result, tuple) else [result])
        if op is nodes.COPY:
            return self._write_back(*args[:2])
        return self.apply(op, args, kwargs)

    def apply(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if not isinstance(op, torch._ops.OperatorBase):
            return op(*args, **kwargs)
        self._check(op, args, kwargs)
        if refinement := find(REFINEMENTS, op):
            return self._traced(refinement, self, op, *args, **kwargs)
        if isinstance(op, torch._ops.HigherOrderOperator):
            raise UnsupportedError("")
        if op._schema.is_mutable:
            raise UnsupportedError("it writes in place")
        return self._traced(op, *args, **kwargs)

    def _check(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        if check := find(CHECKS, op):
            self._traced(check, self, *args, **kwargs)

    def _traced(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call `function` with this mode on PyTorch's stack exactly once."""
        if self._is_active:
            return function(*args, **kwargs)
        self._is_active = True
        try:
            with self:
                return function(*args, **kwargs)
        finally:
            self._is_active = False

    def _write_back(self, argument: Tensor, new: Tensor) -> Tensor:
        """As in eager, an argument keeps its value if a check failed before the new one."""
        old = self.value(argument)
        value = broadcast(self.value(new), graph.shape(old), graph.dtype(old))
        failure = self._failures.get(id(new))
        if failure is not None and updated(value) != updated(old):
            failed = broadcast(Expr(failure).ne(0).value, graph.shape(old))
            value = hlo.select(failed, old, value)
        self.bind(argument, value)
        return argument

    def bind(self, tensor: Tensor, value: Value) -> None:
        if graph.shape(value) != tuple(tensor.shape):
            raise UnsupportedError(f"it gives {value.type} for the shape {tuple(tensor.shape)}")
        if id(tensor) not in self._values:
            self._sharers.setdefault(tensors.storage(tensor), []).append(tensor)
        self._values[id(tensor)] = tensor, cast(value, tensors.element_type(tensor.dtype))
        self._failures[id(tensor)] = self.effects.failure

    def like(self, tensor: Tensor, value: Value) -> Tensor:
        """A new tensor that holds `value`, with the dtype and the order of `tensor`."""
        with _disable_current_modes():
            fresh = torch.empty_like(tensor)
        self.bind(fresh, value)
        return fresh

    def value(self, tensor: Tensor) -> Value:
        if id(tensor) in self._values:
            return self._values[id(tensor)][1]
        tensors.require_supported(tensor)
        assert not isinstance(tensor, FakeTensor), "a result was left without a value"
        with unset_fake_temporarily(), _disable_current_modes():
            return hlo.constant(tensors.to_array(tensor))

    def size(self, *sizes: int) -> Expr | int:
        """The product of some sizes, which is a scalar tensor if one of them varies."""
        product: Expr | int = math.prod(size for size in sizes if not self.varies(size))
        for size in filter(self.varies, sizes):
            operands, named = (
                [hlo.full([size], 0, dtypes.I8)],
                {"dimension": graph.i64_attribute(0)},
            )
            true = hlo.create("get_dimension_size", operands, [dtypes.I32.tensor(())], named).result
            product = Expr(true).convert(dtypes.I64) * product
        return product

    def base(self, tensor: Tensor) -> Tensor:
        """The first tensor that had the storage of `tensor`."""
        return self._sharers.get(tensors.storage(tensor), [tensor])[0]

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if op.namespace == "prim":
            return op(*args, **kwargs)
        if len(self._stack) > _MAX_DEPTH:
            raise UnsupportedError(f"it needs {op}")
        self._stack.append(op)
        # PyTorch takes a mode off its stack while the mode handles an op.
        self._is_active = False
        try:
            if op._schema.is_mutable:
                return self._mutate(op, args, kwargs)
            return self._compute(op, args, kwargs)
        finally:
            self._is_active = True
            self._stack.pop()

    def _compute(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if kwargs.get("generator") is not None:
            raise UnsupportedError("only the default generator is")
        for x in tree_leaves((args, kwargs)):
            if isinstance(x, torch.Tensor) and id(x) not in self._values:
                tensors.require_supported(x)
        try:
            result = op(*args, **kwargs)
        except RuntimeError as error:
            if _DATA_DEPENDENT.intersection(op.tags):
                raise UnsupportedError("a size or a number depends on a tensor's data") from error
            raise
        results = tree_leaves(result)
        fakes = [x for x in results if isinstance(x, torch.Tensor)]
        if not fakes and results != [None]:
            return result
        for fake in fakes:
            tensors.require_supported(fake)
        values: list[Any] = [None] * len(results)
        # An op of another library may have effects, whatever it returns.
        if not fakes or any(x.numel() for x in fakes) or op.namespace not in ("aten", "prims"):
            values = tree_leaves(self._lower(Call(self, args, results), op, kwargs))
        for fake, value in zip(results, values, strict=True):
            if fake is not None and (value is not None or not fake.numel()):
                self.bind(fake, value if fake.numel() else hlo.full(fake.shape, 0, dtypes.BOOL))
        return result

    def _lower(self, call: Call, op: Any, kwargs: Mapping[str, Any]) -> Any:
        result = NotImplemented
        if decomposition := find(DECOMPOSITIONS, op):
            result = self._traced(decomposition, *call.args, **kwargs)
        if result is NotImplemented:
            if lowering := find(LOWERINGS, op):
                operands, named = tree_map_only(torch.Tensor, self.value, (call.args, kwargs))
                return lowering(call, *operands, **named)
            result = self._traced(decomposition_table.get(op) or op.decompose, *call.args, **kwargs)
        if result is NotImplemented:
            raise UnsupportedError(f"it needs {op}" if len(self._stack) > 1 else "")
        return tree_map_only(torch.Tensor, self.value, result)

    def _mutate(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor:
        """The graph is functional, but a decomposition may update a temporary that has no view."""
        name, target = op.overloadpacket.__name__, args[0]
        if not name.endswith("_") or len(self._sharers.get(tensors.storage(target), ())) != 1:
            raise UnsupportedError(f"it needs {op}, which writes in place")
        result = self._traced(getattr(torch.ops.aten, name[:-1]), *args, **kwargs)
        self.bind(target, self.value(result))
        return target


def find(table: Mapping[str, Callable[..., Any]], op: Any) -> Callable[..., Any] | None:
    return table.get(nodes.name(op)) or table.get(str(getattr(op, "overloadpacket", "")))


def _refusal(node: Node, error: Exception) -> UnsupportedNodeError:
    lines = str(error).strip().splitlines()
    cause = f" ({lines[0].rstrip('.')})" if lines else ""
    is_invalid = traceback.extract_tb(error.__traceback__)[-1].name == "_check_with"
    return UnsupportedNodeError(f"{nodes.subject(node)} is not supported{cause}", node, is_invalid)
