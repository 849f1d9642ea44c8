"""A pipeline that can be watched."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hloom.compiler.pipeline import Pipeline
from hloom.dialect.bindings import Module
from hloom.dialect.passes import Options, Pass


class ObservedPipeline(Pipeline):
    """The passes of `pipeline`. Each is run by calling `around` with the pass and its arguments.

    So each sees the whole module: no kernel leaves it early to be compiled.
    """

    def __init__(self, pipeline: Pipeline, around: Callable[[Pass, Module, Options], None]) -> None:
        super().__init__(pipeline.plugins)
        self._around = around

    def enabled(self, options: Options) -> list[Pass]:
        steps = super().enabled(options)
        return [replace(step, run=partial(self._around, step)) for step in steps]
