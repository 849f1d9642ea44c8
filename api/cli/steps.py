"""Passes as `hloom-opt` names them: by flag, or in MLIR's pipeline syntax."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

from hloom.compiler.options import NAMES, Settings, require_one_of
from hloom.compiler.pipeline import Pipeline
from hloom.dialect.bindings import Module, PassManager
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options, Pass

WHOLE_PIPELINE = "hloom-pipeline"
PIPELINE_FLAGS = {field.name.replace("_", "-"): field.name for field in fields(Options)}


@dataclass(frozen=True)
class Step:
    """A pass with its options. A pass of MLIR or StableHLO has none of ours."""

    name: str
    run: Callable[[Module], None]
    options: Options | None = None


def from_flag(name: str, settings: str, base: Options, pipeline: Pipeline) -> list[Step]:
    """The steps of `--name=settings`."""
    if name == "pass-pipeline":
        return _from_pipeline(settings, base, pipeline)
    if name == WHOLE_PIPELINE:
        options = _with_settings(base, name, PIPELINE_FLAGS, settings, pipeline)
        return [_ours(step, options) for step in pipeline.enabled(options)]
    if step := pipeline.passes.get(name):
        options = _with_settings(base, name, dict(step.flags), settings, pipeline)
        return [] if name in options.disable else [_ours(step, options)]
    return [_upstream(f"{name}{{{settings}}}" if settings else name, pipeline)]


def _from_pipeline(text: str, base: Options, pipeline: Pipeline) -> list[Step]:
    anchored = re.fullmatch(r"\s*(?:builtin\.module|any)\s*\((.*)\)\s*", text, re.DOTALL)
    if not anchored:
        raise Error(f"a pass pipeline has the form 'builtin.module(pass, ...)', not {text!r}")
    steps: list[Step] = []
    ours = "|".join([*map(re.escape, pipeline.passes), r"hloom-[\w-]+"])
    for element in _elements(anchored[1]):
        if leaf := re.fullmatch(rf"({ours})\s*(?:\{{(.*)\}})?", element, re.DOTALL):
            steps += from_flag(leaf[1], leaf[2] or "", base, pipeline)
        elif nested := re.search(rf"[(,]\s*({ours})(?![\w.-])", element):
            raise Error(f"{nested[1]} runs on a module, so it cannot be nested in {element}")
        else:
            steps.append(_upstream(element, pipeline))
    return steps


def _elements(text: str) -> Iterator[str]:
    """Split at the commas outside all brackets."""
    depth = start = 0
    for position, character in enumerate(text):
        depth += (character in "({") - (character in ")}")
        if character == "," and depth == 0:
            yield text[start:position].strip()
            start = position + 1
    if text[start:].strip():
        yield text[start:].strip()


def _ours(step: Pass, options: Options) -> Step:
    return Step(step.name, lambda module: step.run(module, options), options)


def _with_settings(
    base: Options, name: str, flags: dict[str, str], settings: str, pipeline: Pipeline
) -> Options:
    values: dict[str, Any] = dict(vars(base))
    try:
        for setting in shlex.split(settings):
            key, _, text = setting.partition("=")
            if not flags:
                raise Error(f"{name} takes no options")
            require_one_of(flags, key, f"option of {name}")
            values[flags[key]] = _value(values[flags[key]], key, text)
    except ValueError as error:
        raise Error(f"cannot read the options of {name}, {settings!r}: {error}") from None
    given = {key: values.pop(key) for key in NAMES if key in values}
    return Settings.of(**given, plugins=pipeline.plugins).options(**values)


def _value(current: object, key: str, text: str) -> object:
    if isinstance(current, bool):
        require_one_of(["true", "false", "1", "0"], text or "true", f"value of {key}")
        return text not in ("false", "0")
    if isinstance(current, frozenset):
        return current | {int(word) if key == "fixed" else word for word in text.split(",")}
    return int(text) if isinstance(current, int) else text


def _upstream(element: str, pipeline: Pipeline) -> Step:
    name = element.partition("{")[0] if "(" not in element else element

    def run(module: Module) -> None:
        _manager(element, pipeline).run(module.operation)

    return Step(name, run)


def _manager(element: str, pipeline: Pipeline) -> Any:
    try:
        return PassManager.parse(f"builtin.module({element})")
    except ValueError as error:
        message = str(error)
    # As in mlir-opt, a pass on functions needs no explicit nesting.
    if "(" not in element and (anchor := re.search(r"restricted to '([\w.]+)'", message)):
        return _manager(f"{anchor[1]}({element})", pipeline)
    if unknown := re.search(r"'([^']*)' does not refer to a registered pass", message):
        close = difflib.get_close_matches(unknown[1], [*pipeline.passes, WHOLE_PIPELINE], n=1)
        hint = f"did you mean {close[0]!r}?" if close else "see --help"
        raise Error(f"unknown pass or option {unknown[1]!r}; {hint}")
    cause = message.strip().partition("\n")[0].rpartition("error: ")[2]
    raise Error(f"cannot set up {element}: {cause}")
