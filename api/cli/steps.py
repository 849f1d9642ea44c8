"""Passes as `hloom-opt` names them: by flag, or in MLIR's pipeline syntax."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

from hloom import pipeline
from hloom.dialect.bindings import Module, PassManager
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options, Pass
from hloom.options import checked_options, require_one_of

WHOLE_PIPELINE = "hloom-pipeline"
PIPELINE_FLAGS = {field.name.replace("_", "-"): field.name for field in fields(Options)}

_OURS = {step.name: step for step in pipeline.PASSES}


@dataclass(frozen=True)
class Step:
    """A pass with its options."""

    name: str
    run: Callable[[Module], None]


def from_flag(name: str, settings: str, base: Options) -> list[Step]:
    """The steps of `--name=settings`."""
    if name == "pass-pipeline":
        return _from_pipeline(settings, base)
    if name == WHOLE_PIPELINE:
        options = _with_settings(base, name, PIPELINE_FLAGS, settings)
        return [_ours(step, options) for step in pipeline.enabled(options)]
    if name in _OURS:
        options = _with_settings(base, name, dict(_OURS[name].flags), settings)
        return [] if name in options.disable else [_ours(_OURS[name], options)]
    return [_upstream(f"{name}{{{settings}}}" if settings else name)]


def _from_pipeline(text: str, base: Options) -> list[Step]:
    anchored = re.fullmatch(r"\s*(?:builtin\.module|any)\s*\((.*)\)\s*", text, re.DOTALL)
    if not anchored:
        raise Error(f"a pass pipeline has the form 'builtin.module(pass, ...)', not {text!r}")
    steps: list[Step] = []
    for element in _elements(anchored[1]):
        if leaf := re.fullmatch(r"(hloom-[\w-]+)\s*(?:\{(.*)\})?", element, re.DOTALL):
            steps += from_flag(leaf[1], leaf[2] or "", base)
        elif nested := re.search(r"[(,]\s*(hloom-[\w-]+)", element):
            raise Error(f"{nested[1]} runs on a module, so it cannot be nested in {element}")
        else:
            steps.append(_upstream(element))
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
    return Step(step.name, lambda module: step.run(module, options))


def _with_settings(base: Options, name: str, flags: dict[str, str], settings: str) -> Options:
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
    return checked_options(**values)


def _value(current: object, key: str, text: str) -> object:
    if isinstance(current, bool):
        require_one_of(["true", "false", "1", "0"], text or "true", f"value of {key}")
        return text not in ("false", "0")
    if isinstance(current, frozenset):
        return current | set(text.split(","))
    return int(text) if isinstance(current, int) else text


def _upstream(element: str) -> Step:
    name = element.partition("{")[0] if "(" not in element else element

    def run(module: Module) -> None:
        _manager(element).run(module.operation)

    return Step(name, run)


def _manager(element: str) -> Any:
    try:
        return PassManager.parse(f"builtin.module({element})")
    except ValueError as error:
        message = str(error)
    # As in mlir-opt, a pass on functions needs no explicit nesting.
    if "(" not in element and (anchor := re.search(r"restricted to '([\w.]+)'", message)):
        return _manager(f"{anchor[1]}({element})")
    if unknown := re.search(r"'([^']*)' does not refer to a registered pass", message):
        close = difflib.get_close_matches(unknown[1], [*_OURS, WHOLE_PIPELINE], n=1)
        hint = f"did you mean {close[0]!r}?" if close else "see --help"
        raise Error(f"unknown pass or option {unknown[1]!r}; {hint}")
    cause = message.strip().partition("\n")[0].rpartition("error: ")[2]
    raise Error(f"cannot set up {element}: {cause}")
