"""The options that users give to any front end, and their checks."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from hloom.compiler.plugins import Plugin, load
from hloom.dialect import locks
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options
from hloom.dialect.target import TARGETS, Target, host
from hloom.runtime.cores import MAX_THREADS, default_threads

if TYPE_CHECKING:
    from hloom.compiler.pipeline import Pipeline

LOGISTIC_STRATEGIES = ("exp", "tanh")


@dataclass(frozen=True)
class Settings:
    """The options of `hloom.compile`, checked. None leaves a choice to the machine."""

    threads: int | None = None
    fast_math: bool = False
    logistic: str = "exp"
    disable: frozenset[str] = frozenset()
    target: Target | None = None
    plugins: tuple[Plugin, ...] = ()

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """Check what a user gave, and read the plugins."""
        for name in given:
            require_one_of(NAMES, name, "option")
        raw = cls(**given)
        if raw.fast_math not in (True, False):
            raise Error(f"fast_math must be True or False, not {raw.fast_math!r}")
        require_one_of(LOGISTIC_STRATEGIES, raw.logistic, "logistic strategy")
        settings = replace(
            raw,
            threads=_threads(raw.threads),
            fast_math=bool(raw.fast_math),
            target=_target(raw.target),
            plugins=load(given.get("plugins", ())),
        )
        return replace(settings, disable=_disabled(raw.disable, settings))

    def options(self, **internal: Any) -> Options:
        """What the passes read on this machine. `internal` are those that only front ends set."""
        threads = self.threads or default_threads()
        target = self.target or host()
        return Options(threads, self.fast_math, self.logistic, self.disable, target, **internal)

    def pipeline(self) -> "Pipeline":
        # The passes take long to import, and a program from the disk cache needs none.
        with locks.importing:
            from hloom.compiler.pipeline import Pipeline
        return Pipeline(self.plugins)


NAMES = tuple(field.name for field in fields(Settings))


def require_one_of(known: Collection[str], name: object, kind: str) -> None:
    if isinstance(name, str) and name in known:
        return
    close = difflib.get_close_matches(str(name), known, n=1, cutoff=0.55)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    raise Error(f"unknown {kind} {name!r}; {hint}")


def _threads(threads: object) -> int | None:
    if threads is None:
        return None
    if isinstance(threads, bool) or not isinstance(threads, Integral):
        raise Error(f"threads must be an integer, not {threads!r}")
    if not 1 <= int(threads) <= MAX_THREADS:
        raise Error(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return int(threads)


def _disabled(disable: str | Iterable[str], settings: Settings) -> frozenset[str]:
    if not isinstance(disable, Iterable):
        raise Error(f"disable must be a list of names, not {disable!r}")
    names = [disable] if isinstance(disable, str) else list(disable)
    if names or settings.plugins:
        pipeline = settings.pipeline()
        for name in names:
            if any(step.name == name and not step.optional for step in pipeline.passes.values()):
                raise Error(f"the pass {name} cannot be disabled: programs do not run without it")
            require_one_of(pipeline.optional_names(), name, "pass or rule")
    return frozenset(names)


def _target(target: str | Target | None) -> Target | None:
    if target is None or isinstance(target, Target):
        return target
    require_one_of(TARGETS, target, "target")
    return TARGETS[target]
