"""Calls of ATen ops as a callable, with one program for each layout of its arguments."""

import ctypes
from array import array
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

import torch
from torch._C._dynamo.guards import _empty_strided_cpu
from torch.fx.experimental.symbolic_shapes import has_free_symbols

from hloom.dialect.locks import new_lock
from hloom.runtime import Program
from hloom.torch_backend import tensors
from hloom.torch_backend.compiler import Compiler
from hloom.torch_backend.errors import CheckError
from hloom.torch_backend.exporting import Exported, Place, export
from hloom.torch_backend.nodes import Span
from hloom.torch_backend.tensors import Tensor

_MAX_PROGRAMS = 64
_address = torch.Tensor.data_ptr


def _is_static(example: object) -> bool:
    return isinstance(example, torch.Tensor) and not has_free_symbols(example)


class Programs:
    """Compiles on the first call with each set of shapes, strides and numbers.

    Dynamo makes sizes symbolic once it has seen two, and then passes them as Python numbers.
    If the span `is_guarded`, whatever is not symbolic has been checked, and an argument that
    it mutates overlaps no other.
    """

    def __init__(self, span: Span, compiler: Compiler, is_guarded: bool) -> None:
        self._span, self._compiler, self._is_guarded = span, compiler, is_guarded
        self._programs: dict[Hashable, _Program] = {}
        self._lock = new_lock()
        examples = [node.meta.get("val") for node in span.inputs]
        self._varying = [i for i, x in enumerate(examples) if not (is_guarded and _is_static(x))]
        # Only these ops can tell where in its storage an argument starts.
        targets = (str(node.target) for node in span.calls)
        self._sees_offsets = any("as_strided" in op or "storage_offset" in op for op in targets)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        key = [torch.get_num_threads(), *(tensors.layout(arguments[i]) for i in self._varying)]
        if self._sees_offsets:
            key += [x.storage_offset() for x in arguments if isinstance(x, torch.Tensor)]
        return self._find(tuple(key), arguments)(arguments)

    def _find(self, key: Hashable, arguments: Sequence[Any]) -> "_Program":
        with self._lock:
            program = self._programs.pop(key, None) or self._compile(arguments)
            self._programs[key] = program
            if len(self._programs) > _MAX_PROGRAMS:
                del self._programs[next(iter(self._programs))]
        return program

    def _compile(self, arguments: Sequence[Any]) -> "_Program":
        direct = {
            i
            for i, x in enumerate(arguments)
            if isinstance(x, torch.Tensor) and tensors.is_supported(x) and tensors.is_direct(x)
        }
        overwritable = direct if self._is_guarded else ()
        exported = export(
            self._span, arguments, keep_offsets=self._sees_offsets, overwritable=overwritable
        )
        return _Program(exported, direct, self._compiler)


class _Program:
    """A call hands over addresses, which are gathered without running Python for each."""

    def __init__(self, exported: Exported, direct: set[int], compiler: Compiler) -> None:
        self._native = compiler.compile(exported.text) if exported.text else None
        self._plan = replace(exported, text="")
        self._copied = [at for at, i in enumerate(exported.arguments) if i not in direct]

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
        given = list(map(arguments.__getitem__, plan.arguments))
        for at in self._copied:
            given[at] = tensors.row_major_copy(given[at])
        if plan.is_random:
            given.append(torch.randint(2**63 - 1, (2,), device="cpu"))
        addresses = list(map(_address, given))
        if 0 in addresses:
            given = list(map(_with_memory, given))
            addresses = list(map(_address, given))
        addresses += [*map(_address, results), *map(addresses.__getitem__, plan.in_place)]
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
