"""The `options` of `torch.compile`."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from hloom.compiler import programs
from hloom.compiler.options import NAMES, Settings, require_one_of
from hloom.dialect.errors import Error
from hloom.runtime import Program, default_threads
from hloom.runtime.python.spares import Spares
from hloom.source import Source
from hloom.torch_backend import team


class Compiler:
    """How each graph of one `torch.compile` is compiled."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        for name in options:
            require_one_of((*NAMES, "dump", "freeze"), name, "option")
        self._rest, self._spares = dict(options), Spares()
        self._dump = self._rest.pop("dump", None)
        self.freezes = self._rest.pop("freeze", False)
        if self.freezes not in (True, False):
            raise Error(f"freeze must be True or False, not {self.freezes!r}")

    @cached_property
    def _given(self) -> Settings:
        """Checked by the first call, since Dynamo hides the class of an error in a backend."""
        return Settings.of(**self._rest)

    def settings(self) -> Settings:
        """For as many threads as PyTorch is now set to use, unless the options give a number."""
        threads = self._given.threads or min(torch.get_num_threads(), default_threads())
        return replace(self._given, threads=threads)

    def compile(self, text: str, fixed: Collection[int]) -> Program:
        if self._dump is not None:
            folder = Path(self._dump)
            folder.mkdir(parents=True, exist_ok=True)
            digest = hashlib.sha256(text.encode()).hexdigest()[:8]
            (folder / f"graph_{digest}.mlir").write_text(text)
        source, settings = Source.of(text), self.settings()
        compiled = programs.compiled(source, settings, donate=True, fixed=frozenset(fixed))
        program = Program(*compiled, spares=self._spares)
        team.borrow(program)
        return program
