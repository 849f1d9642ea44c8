"""Checks on the options that a user gives."""

import difflib
from collections.abc import Collection, Iterable
from numbers import Integral

from hloom.compiler.pipeline import Pipeline
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options
from hloom.dialect.target import TARGETS, Target, host
from hloom.runtime.cores import MAX_THREADS

LOGISTIC_STRATEGIES = ("exp", "tanh")


def checked_options(
    threads: int,
    fast_math: bool = False,
    logistic: str = "exp",
    disable: str | Iterable[str] = (),
    target: str | Target | None = None,
    pipeline: Pipeline | None = None,
) -> Options:
    if isinstance(threads, bool) or not isinstance(threads, Integral):
        raise Error(f"threads must be an integer, not {threads!r}")
    if not 1 <= threads <= MAX_THREADS:
        raise Error(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    if fast_math not in (True, False):
        raise Error(f"fast_math must be True or False, not {fast_math!r}")
    require_one_of(LOGISTIC_STRATEGIES, logistic, "logistic strategy")
    disabled = _disabled(disable, pipeline or Pipeline())
    return Options(int(threads), bool(fast_math), logistic, disabled, _target(target))


def require_one_of(known: Collection[str], name: object, kind: str) -> None:
    if isinstance(name, str) and name in known:
        return
    close = difflib.get_close_matches(str(name), known, n=1, cutoff=0.55)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    raise Error(f"unknown {kind} {name!r}; {hint}")


def _disabled(disable: str | Iterable[str], pipeline: Pipeline) -> frozenset[str]:
    if not isinstance(disable, Iterable):
        raise Error(f"disable must be a list of names, not {disable!r}")
    names = [disable] if isinstance(disable, str) else list(disable)
    for name in names:
        if any(step.name == name and not step.optional for step in pipeline.passes.values()):
            raise Error(f"the pass {name} cannot be disabled: programs do not run without it")
        require_one_of(pipeline.optional_names(), name, "pass or rule")
    return frozenset(names)


def _target(target: str | Target | None) -> Target:
    if target is None:
        return host()
    if isinstance(target, Target):
        return target
    require_one_of(TARGETS, target, "target")
    return TARGETS[target]
