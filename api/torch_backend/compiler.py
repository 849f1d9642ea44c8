"""The `options` of `torch.compile`."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from hloom.compiler import programs
from hloom.compiler.options import NAMES, Settings, require_one_of
from hloom.runtime import Program, default_threads
from hloom.source import Source


class Compiler:
    """How each graph of one `torch.compile` is compiled."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        for name in options:
            require_one_of((*NAMES, "dump"), name, "option")
        self._rest = dict(options)
        self._dump = self._rest.pop("dump", None)

    @cached_property
    def _settings(self) -> Settings:
        """Checked by the first call, since Dynamo hides the class of an error in a backend."""
        return Settings.of(**self._rest)

    def compile(self, text: str) -> Program:
        """For as many threads as PyTorch is now set to use, unless the options give a number."""
        if self._dump is not None:
            folder = Path(self._dump)
            folder.mkdir(parents=True, exist_ok=True)
            digest = hashlib.sha256(text.encode()).hexdigest()[:8]
            (folder / f"graph_{digest}.mlir").write_text(text)
        threads = self._settings.threads or min(torch.get_num_threads(), default_threads())
        settings = replace(self._settings, threads=threads)
        program = programs.build(Source.of(text), "main", settings, donate=True)
        assert isinstance(program, Program)
        return program
