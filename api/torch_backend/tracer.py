"""Runs ATen ops on fake tensors, and builds the StableHLO that computes each result.

PyTorch itself so decides every shape, dtype and stride. An op is lowered directly if `ops` has it,
and otherwise through a decomposition into other ops.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._subclasses.fake_tensor import FakeTensor, unset_fake_temporarily
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Block, Value, ir, stablehlo
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError
from hloom.dialect.graph import Shape
from hloom.torch_backend import tensors
from hloom.torch_backend.ops import DECOMPOSITIONS, LOWERINGS, Call
from hloom.torch_backend.tensors import Tensor

# Some decompositions lead back to their own op, and count on a backend to lower one on the way.
_MAX_DEPTH = 16
_DATA_DEPENDENT = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    """Builds ops in `block`, which must be the insertion point, under a `FakeTensorMode`.

    Attributes:
        checks: What eager mode would raise an error for: a message, and a `tensor<1xi1>`.
    """

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.checks: list[tuple[str, Value]] = []
        self._block = block
        # The tensors are kept so that their identities stay theirs.
        self._values: dict[int, tuple[Tensor, Value]] = {}
        self._sharers: dict[int, list[Tensor]] = {}
        self._random_state: Value | None = None
        self._stack: list[Any] = []
        self._subject = ""

    def call(self, target: Any, args: Sequence[Any], kwargs: Mapping[str, Any], place: str) -> Any:
        """Run one node of a graph, which comes from `place` in the user's code."""
        is_higher_order = isinstance(target, torch._ops.HigherOrderOperator)
        self._subject = f"{place}: {f'higher_order.{target}' if is_higher_order else target}"
        try:
            if is_higher_order:
                raise UnsupportedError("")
            with self:
                return target(*args, **kwargs)
        except Exception as error:
            lines = str(error).strip().splitlines()
            cause = f" ({lines[0]})" if lines else ""
            raise UnsupportedError(
                f"{self._subject} is not supported{cause}.\nTo run it eagerly, move it into a "
                "function decorated with torch.compiler.disable."
            ) from error

    def bind(self, tensor: Tensor, value: Value) -> None:
        if graph.shape(value) != tuple(tensor.shape):
            raise UnsupportedError(f"it gives {value.type} for the shape {tuple(tensor.shape)}")
        if id(tensor) not in self._values:
            self._sharers.setdefault(tensors.storage(tensor), []).append(tensor)
        self._values[id(tensor)] = tensor, hlo.convert(value, tensors.element_type(tensor.dtype))

    def value(self, tensor: Tensor) -> Value:
        if id(tensor) not in self._values and not isinstance(tensor, FakeTensor):
            with unset_fake_temporarily():
                self.bind(tensor, hlo.constant(tensors.to_array(tensor)))
        return self._values[id(tensor)][1]

    def base(self, tensor: Tensor) -> Tensor:
        """The first tensor that had the storage of `tensor`."""
        return self._sharers.get(tensors.storage(tensor), [tensor])[0]

    def forbid(self, wrong: Value, reason: str) -> None:
        """Have a call fail if any element of `wrong` is true."""
        false = hlo.full((), False, dtypes.BOOL)
        (failed,) = hlo.reduce([wrong], [false], range(graph.rank(wrong)), hlo.or_)
        self.checks.append((f"{self._subject}: {reason}", hlo.reshape(failed, [1])))

    @property
    def is_random(self) -> bool:
        return self._random_state is not None

    def random_bits(self, shape: Shape, dtype: DType) -> Value:
        state = self._random_state
        if state is None:
            state = self._block.add_argument(dtypes.U64.tensor([2]), ir.Location.current)
        algorithm = {"rng_algorithm": stablehlo.RngAlgorithmAttr.get("THREE_FRY")}
        op = hlo.create("rng_bit_generator", [state], [state.type, dtype.tensor(shape)], algorithm)
        self._random_state, bits = op.results
        return bits

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if op.namespace == "prim":
            return op(*args, **kwargs)
        if len(self._stack) > _MAX_DEPTH:
            raise UnsupportedError(f"it needs {op}")
        self._stack.append(op)
        try:
            if op._schema.is_mutable:
                return self._mutate(op, args, kwargs)
            return self._compute(op, args, kwargs)
        finally:
            self._stack.pop()

    def _compute(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if kwargs.get("generator") is not None:
            raise UnsupportedError("only the default generator is")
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
        values: list[Any] = [None] * len(results)
        if not fakes or any(x.numel() for x in fakes):
            values = tree_leaves(self._lower(Call(self, args, results), op, kwargs))
        for fake, value in zip(results, values, strict=True):
            if fake is not None and (value is not None or not fake.numel()):
                self.bind(fake, value if fake.numel() else hlo.full(fake.shape, 0, dtypes.BOOL))
        return result

    def _lower(self, call: Call, op: Any, kwargs: Mapping[str, Any]) -> Any:
        if lowering := _find(LOWERINGS, op):
            operands, named = tree_map_only(torch.Tensor, self.value, (call.args, kwargs))
            return lowering(call, *operands, **named)
        decomposition = _find(DECOMPOSITIONS, op) or decomposition_table.get(op) or op.decompose
        with self:
            result = decomposition(*call.args, **kwargs)
        if result is NotImplemented:
            raise UnsupportedError(f"it needs {op}" if len(self._stack) > 1 else "")
        return tree_map_only(torch.Tensor, self.value, result)

    def _mutate(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Tensor:
        """The graph is functional, but a decomposition may update a temporary that has no view."""
        name, target = op.overloadpacket.__name__, args[0]
        sharers = self._sharers.get(tensors.storage(target), ())
        if len(self._stack) == 1 or not name.endswith("_") or len(sharers) != 1:
            raise UnsupportedError(f"it needs {op}, which writes in place")
        functional = getattr(torch.ops.aten, name[:-1])
        with self:
            result = functional(*args, **kwargs)
        self.bind(target, self.value(result))
        return target


def _find(table: Mapping[str, Callable[..., Any]], op: Any) -> Callable[..., Any] | None:
    return table.get(str(op)) or table.get(str(op.overloadpacket))
