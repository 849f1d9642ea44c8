"""An ATen graph as a callable, with one program for each layout of its arguments."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import has_free_symbols

from hloom import compiling
from hloom.compiler.options import require_one_of
from hloom.dialect.errors import ExecutionError
from hloom.dialect.locks import new_lock
from hloom.torch_backend import tensors
from hloom.torch_backend.exporting import Place, export
from hloom.torch_backend.tensors import Tensor

_OPTIONS = ("threads", "fast_math", "logistic", "disable", "target", "plugins", "dump")
_MAX_PROGRAMS = 64


def check_options(options: Mapping[str, Any]) -> None:
    for name in options:
        require_one_of(_OPTIONS, name, "option")


def _is_static(example: object) -> bool:
    return isinstance(example, torch.Tensor) and not has_free_symbols(example)


class CompiledGraph:
    """Compiles on the first call with each set of shapes, strides and numbers.

    Dynamo makes sizes symbolic once it has seen two, and then passes them as Python numbers.
    If the graph `is_guarded`, Dynamo has already checked whatever is not symbolic.
    """

    def __init__(
        self, graph: torch.fx.GraphModule, options: Mapping[str, Any], is_guarded: bool
    ) -> None:
        self._graph, self._options = graph, options
        self._programs: dict[Hashable, _Program] = {}
        self._lock = new_lock()
        examples = [node.meta.get("val") for node in graph.graph.find_nodes(op="placeholder")]
        self._varying = [i for i, x in enumerate(examples) if not (is_guarded and _is_static(x))]
        # Only these ops can tell where in its storage an argument starts.
        targets = (str(node.target) for node in graph.graph.nodes)
        self._sees_offsets = any("as_strided" in op or "storage_offset" in op for op in targets)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        varying = (arguments[i] for i in self._varying)
        key = tuple(
            (x.shape, x.stride()) if isinstance(x, torch.Tensor) else repr(x) for x in varying
        )
        if self._sees_offsets:
            key += tuple(x.storage_offset() for x in arguments if isinstance(x, torch.Tensor))
        with torch.no_grad():
            with self._lock:
                program = self._programs.pop(key, None) or self._compile(arguments)
                self._programs[key] = program
                if len(self._programs) > _MAX_PROGRAMS:
                    del self._programs[next(iter(self._programs))]
            return program(arguments)

    def _compile(self, arguments: Sequence[Any]) -> "_Program":
        return _Program(self._graph, arguments, self._options, self._sees_offsets)


class _Program:
    def __init__(
        self,
        graph: torch.fx.GraphModule,
        arguments: Sequence[Any],
        options: Mapping[str, Any],
        keep_offsets: bool,
    ) -> None:
        exported = export(graph, arguments, keep_offsets)
        settings = dict(options)
        if (folder := settings.pop("dump", None)) is not None:
            _dump(exported.text, Path(folder))
        self._executable = compiling.compile(exported.text, **settings) if exported.text else None
        self._readers = [(i, tensors.reader(arguments[i])) for i in exported.arguments]
        self._writers = [tensors.writer(dtype) for dtype in exported.results]
        self._outputs, self._checks = exported.outputs, exported.checks
        self._is_random = exported.is_random

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        results = self._run(arguments)
        outputs = []
        for output in self._outputs:
            if isinstance(output, Place):
                base = (arguments if output.in_argument else results)[output.index]
                output = base if output.view is None else output.view.of(base)
            outputs.append(output)
        return outputs

    def _run(self, arguments: Sequence[Any]) -> list[Tensor]:
        if self._executable is None:
            return []
        arrays = [read(arguments[i]) for i, read in self._readers]
        if self._is_random:
            key = torch.randint(2**63 - 1, (), device="cpu").item()
            arrays.append(np.array([key, 0], np.uint64))
        returned = self._executable(*arrays)
        results = returned if isinstance(returned, tuple) else (returned,)
        if self._checks and results[-1].any():
            raise ExecutionError(self._checks[results[-1].argmax()])
        return [write(result) for write, result in zip(self._writers, results, strict=False)]


def _dump(text: str, folder: Path) -> None:
    if text:
        folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        (folder / f"graph_{digest}.mlir").write_text(text)
