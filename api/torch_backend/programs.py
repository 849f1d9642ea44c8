"""Calls of ATen ops as a callable, with a program for each layout or bound of its arguments."""

import ctypes
import logging
from array import array
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, starmap
from typing import Any

import torch
from torch._C._dynamo.guards import TensorGuards, _empty_strided_cpu
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import has_free_symbols

from hloom.compiler.progress import tracking
from hloom.compiler.specialization import Bounded
from hloom.dialect.errors import CompileError
from hloom.dialect.locks import new_lock
from hloom.runtime import Program
from hloom.torch_backend import tensors, traces
from hloom.torch_backend.bounded import exporting as bounded
from hloom.torch_backend.bounded.symbols import Symbols
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.errors import CheckError
from hloom.torch_backend.exporting import Exported, Place, Promises, export
from hloom.torch_backend.frozen import Frozen, ZeroPoints, may_freeze
from hloom.torch_backend.nodes import Span
from hloom.torch_backend.tensors import Tensor

_MAX_PROGRAMS = 64
_log = logging.getLogger("hloom")
_address = torch.Tensor.data_ptr


def _is_readable(x: object) -> bool:
    return isinstance(x, torch.Tensor) and tensors.is_supported(x)


def _is_static(example: Any) -> bool:
    """An empty tensor may be the token of an effect, for which calls pass None."""
    return _is_readable(example) and not has_free_symbols(example) and example.numel() > 0


class Programs:
    """Compiles on the first call with each set of shapes, strides and numbers.

    Dynamo makes sizes symbolic once it has seen two, and then passes them as Python numbers. Those
    are compiled for bounds, if the ops allow it.
    If the span `is_guarded`, an argument that it mutates overlaps no other.
    """

    def __init__(
        self, span: Span, compiler: Compiler, weights: Collection[Node], is_guarded: bool
    ) -> None:
        self._span, self._compiler, self._is_guarded = span, compiler, is_guarded
        self._programs: dict[Hashable, _Call] = {}
        self._symbols, self._bounded = Symbols(span), Bounded(self._compile_bounded)
        self._newest: Sequence[Any] = ()
        self._lock = new_lock()
        examples = [node.meta.get("val") for node in span.inputs]
        self._static = list(map(_is_static, examples))
        self._weights = [i for i, x in enumerate(span.inputs) if x in weights and self._static[i]]
        self._zero_points = ZeroPoints(span.inputs, self._weights)
        self._sizes = [i for i, x in enumerate(examples) if isinstance(x, torch.SymInt)]
        self._varying = [
            i for i, is_static in enumerate(self._static) if not is_static and i not in self._sizes
        ]
        # A native check that the static arguments are as in the last call, and their number.
        self._last: tuple[TensorGuards, int] | None = None
        self._numbers: dict[Hashable, int] = {}
        # Only these ops can tell where in its storage an argument starts.
        targets = (str(node.target) for node in span.calls)
        self._sees_offsets = any("as_strided" in op or "storage_offset" in op for op in targets)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        parts = [tensors.layout(arguments[i]) for i in self._varying]
        with self._lock:
            zeros = self._zero_points.zeros(arguments)
            common = self._static_layouts(arguments), torch.get_num_threads(), zeros
            key = (
                *common,
                *parts,
                *map(arguments.__getitem__, self._sizes),
                *self._offsets(arguments),
            )
            program = (
                self._programs.pop(key, None)
                or self._within_bounds(common, parts, arguments)
                or self._compile(arguments)
            )
            self._programs[key] = program
            if len(self._programs) > _MAX_PROGRAMS:
                del self._programs[next(iter(self._programs))]
        return program(arguments)

    def _static_layouts(self, arguments: Sequence[Any]) -> int:
        """A number for the layouts of the arguments that are not expected to vary."""
        static = list(compress(arguments, self._static))
        if self._last is None or not self._last[0].check(*static):
            guards = TensorGuards(*static, dynamic_dims_sizes=None, dynamic_dims_strides=None)
            layouts = tuple(map(tensors.layout, static))
            self._last = guards, self._numbers.setdefault(layouts, len(self._numbers))
        return self._last[1]

    def _offsets(self, arguments: Sequence[Any]) -> list[int]:
        if not self._sees_offsets:
            return []
        return [x.storage_offset() for x in arguments if _is_readable(x)]

    def _within_bounds(
        self, common: Hashable, layouts: Sequence[Hashable], arguments: Sequence[Any]
    ) -> "_Call | None":
        if not self._symbols or self._sees_offsets or self._compiler.settings().plugins:
            return None
        values = self._symbols.values(arguments)
        # The layers of a cache have one layout between them.
        examples = dict(zip(layouts, self._varying, strict=True))
        assumed = {layout: self._symbols.assumed(i, arguments[i]) for layout, i in examples.items()}
        key = self._symbols.ties(values), common, *map(assumed.__getitem__, layouts)
        self._newest = arguments
        try:
            program = self._bounded.holding(key, self._symbols.open_sizes(values))
        finally:
            self._newest = ()
        if isinstance(program, CompileError):
            _log.info("compiling for these sizes alone, because %s", program)
            return None
        assert program.plan.sizes is not None
        if (found := program.plan.sizes.apply(values)) is not None:
            plan = program.plan.at(found[1])
            if plan.is_for(arguments):
                return _Call(program, plan, torch.tensor([*found[0], 0], device="cpu"))
        _log.info("compiling for these sizes alone, because the graph treats them unlike others")
        return None

    def _compile_bounded(self, key: tuple[Any, ...], bounds: tuple[int, ...]) -> "_Program":
        arguments, symbols, ties = self._newest, self._symbols, key[0]
        promises = self._promises(arguments)
        layouts = (
            tensors.layout(x) if self._static[i] else symbols.assumed(i, x)
            for i, x in enumerate(arguments)
        )
        assumed = list(layouts), promises, bounds, ties, list(symbols.describe())
        trace = partial(bounded.export, self._span, symbols, bounds, ties, arguments, promises)
        return self._program(arguments, assumed, trace)

    def _compile(self, arguments: Sequence[Any]) -> "_Call":
        promises = self._promises(arguments)
        assumed = list(map(tensors.layout, arguments)), self._offsets(arguments), promises
        trace = partial(export, self._span, arguments, promises, keep_offsets=self._sees_offsets)
        program = self._program(arguments, assumed, trace)
        return _Call(program, program.plan)

    def _promises(self, arguments: Sequence[Any]) -> Promises:
        overwritable = sorted(_direct(arguments)) if self._is_guarded else []
        return Promises(overwritable, self._zero_points.zeros(arguments))

    def _program(
        self, arguments: Sequence[Any], assumed: Sequence[Any], trace: Callable[[], Exported]
    ) -> "_Program":
        direct = _direct(arguments)
        frozen = {i for i in self._weights if i in direct and may_freeze(arguments[i])}
        with tracking() as progress:
            progress.enter("tracing the graph")
            exported = traces.remembered(self._span, assumed, trace)
            return _Program(exported, direct, frozen, self._compiler)


def _direct(arguments: Sequence[Any]) -> set[int]:
    return {i for i, x in enumerate(arguments) if _is_readable(x) and tensors.is_direct(x)}


class _Program:
    """
    Attributes:
        copied: The arguments of the module that have to be made row-major.
    """

    def __init__(
        self, exported: Exported, direct: set[int], frozen: set[int], compiler: Compiler
    ) -> None:
        self.plan = replace(exported, text="")
        first = int(exported.sizes is not None)
        positions = list(enumerate(exported.arguments, first))
        self.copied = [at for at, i in positions if i not in direct]
        self.native: Program | None = None
        self.frozen: Frozen | None = None
        if exported.text:
            self.native = compiler.compile(
                exported.text, [at for at, i in positions if i in frozen]
            )
            if self.native.image.derived:
                self.frozen = Frozen(self.native.image, compiler.settings())


class _Call:
    """A program at some sizes. It takes addresses, which are gathered without Python for each."""

    def __init__(self, program: _Program, plan: Exported, *extents: Tensor) -> None:
        self._plan, self._extents = plan, extents
        self._native, self._frozen, self._copied = program.native, program.frozen, program.copied
        self._in_place = [at + len(extents) for at in plan.in_place]

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        results = list(starmap(_empty_strided_cpu, self._plan.results))
        if self._native is not None:
            self._run(self._native, arguments, results)
        outputs = []
        for output in self._plan.outputs:
            if isinstance(output, Place):
                base = (arguments if output.in_argument else results)[output.index]
                output = base if output.view is None else output.view.of(base)
            outputs.append(output)
        return outputs

    def _run(self, native: Program, arguments: Sequence[Any], results: list[Tensor]) -> None:
        plan = self._plan
        given = [*self._extents, *map(arguments.__getitem__, plan.arguments)]
        for at in self._copied:
            given[at] = tensors.row_major_copy(given[at])
        if plan.is_random:
            given.append(torch.randint(2**63 - 1, (2,), device="cpu"))
        addresses = list(map(_address, given))
        if 0 in addresses:
            given = list(map(_with_memory, given))
            addresses = list(map(_address, given))
        if self._frozen is not None:
            derived = self._frozen.derived(given)
            addresses += derived.addresses
        addresses += [*map(_address, results), *map(addresses.__getitem__, self._in_place)]
        failure = ctypes.c_int32()
        if plan.checks:
            addresses.append(ctypes.addressof(failure))
        native.call_at(array("Q", addresses))
        for argument, result in plan.written_back:
            arguments[argument].detach().copy_(results[result])
        if failure:
            check = plan.checks[failure.value - 1]
            raise check.error(check.message)


def _with_memory(tensor: Tensor) -> Tensor:
    """Autograd stands for a gradient of zeros with a tensor that has no memory."""
    if tensor._is_zerotensor():
        return _empty_strided_cpu(tuple(tensor.shape), tensor.stride(), tensor.dtype).zero_()
    if not _address(tensor):
        raise CheckError(f"an argument of shape {tuple(tensor.shape)} has no memory allocated")
    return tensor
