"""`hloom.compile`."""

from collections.abc import Iterable

from hloom import pickling
from hloom.compiler import driver
from hloom.compiler.executable import Executable
from hloom.compiler.options import checked_options
from hloom.compiler.pipeline import Pipeline
from hloom.compiler.plugins import PluginLike, load
from hloom.dialect.target import Target
from hloom.runtime import default_threads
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
) -> Executable:
    """Compile a function of a StableHLO module for this CPU.

    Args:
        source: MLIR text, bytes (text, bytecode or a portable artifact), or the Path of a file.
        entry: The name of the function.
        threads: How many threads a call may use. The default is `HLOOM_NUM_THREADS`, or else
            the cores that this process may use.
        fast_math: Allow rewrites that do not keep IEEE 754 results.
        logistic: Compute the logistic function through "exp" or through "tanh".
        disable: Names of optional passes and of simplifier rules to leave out.
        target: Tile for "avx512", "avx2", "sse" or "neon" instead of for this CPU.
        plugins: More rules and passes for this compilation: paths of Python files, modules, or
            the rules and passes themselves.

    Raises:
        hloom.Error: An option or a plugin is wrong, or the module is invalid or unsupported.
    """
    count = default_threads() if threads is None else threads
    pipeline = Pipeline(load(plugins))
    options = checked_options(count, fast_math, logistic, disable, target, pipeline)
    module = Source.of(source)
    program = driver.build(module, entry, options, pipeline)
    recipe = Recipe(
        name=module.name,
        entry=entry,
        threads=None if threads is None else options.threads,
        fast_math=options.fast_math,
        logistic=options.logistic,
        disable=tuple(sorted(options.disable)),
        target=None if target is None else options.target.instruction_set,
        plugins=tuple((plugin.name, plugin.source) for plugin in pipeline.plugins),
    )
    return pickling.executable(program, Origin(module.held, recipe))
