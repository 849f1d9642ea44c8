"""`hloom.compile`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hloom import pickling
from hloom.compiler import programs
from hloom.compiler.executable import Executable
from hloom.compiler.options import Settings
from hloom.compiler.plugins import PluginLike
from hloom.dialect.target import Target
from hloom.source import Source, SourceLike
from hloom.storage.origin import Origin
from hloom.storage.recipe import Recipe


def compile(
    source: SourceLike,
    entry: str = "main",
    threads: int | None = None,
    fast_math: bool = False,
    logistic: str = "exp",
    disable: Iterable[str] = (),
    *,
    target: str | Target | None = None,
    plugins: PluginLike | Iterable[PluginLike] = (),
    fixed: Mapping[int, Any] | None = None,
    custom_calls: Mapping[str, Callable[..., Any]] | None = None,
) -> Executable:
    """Compile a function of a StableHLO module for this CPU.

    Args:
        source: MLIR text, bytes (text, bytecode or a portable artifact), or the Path of a file.
        entry: The name of the function.
        threads: How many threads a call may use. The default is `HLOOM_NUM_THREADS`, or else
            the cores that this process may use.
        fast_math: Allow rewrites that do not keep IEEE 754 results.
        logistic: Compute the logistic function through "exp" or through "tanh".
        disable: Names of optional passes, simplifier rules and choices of schedules to leave out.
        target: Tile for "avx512", "avx2", "sse" or "neon" instead of for this CPU.
        plugins: More rules and passes for this compilation: paths of Python files, modules, or
            the rules and passes themselves.
        fixed: Arrays that will not change, by the position of their argument. Calls leave them out.
        custom_calls: Python functions of NumPy arrays, by the target that each stands for.

    Raises:
        hloom.Error: An option or a plugin is wrong, or the module is invalid or unsupported.
    """
    settings = Settings.of(
        threads=threads,
        fast_math=fast_math,
        logistic=logistic,
        disable=disable,
        target=target,
        plugins=plugins,
    )
    module = Source.of(source)
    origin = Origin(module.held, Recipe.of(module.name, entry, settings))
    if fixed is not None or custom_calls is not None:
        return pickling.bound_executable(module, entry, settings, origin, fixed, custom_calls)
    return pickling.executable(programs.build(module, entry, settings), origin)
