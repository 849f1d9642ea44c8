"""JAX's CPU client, with hloom as its compiler. docs/jax.md describes it.

JAX imports this file whenever it starts a backend, so it imports nothing more until it must.
"""

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from hloom.dialect.errors import Error
from hloom.dialect.locks import import_module

if TYPE_CHECKING:
    from hloom.compiler.plugins import PluginLike
    from hloom.dialect.target import Target

PLATFORM = "hloom"


def install(**options: Any) -> None:
    """From now on, have hloom compile all that JAX runs on the CPU.

    Args:
        options: `threads`, `fast_math`, `logistic`, `disable`, `target` and `plugins`, as for
            `hloom.compile`. They replace those of an earlier call.
    """
    _switch().install(options)


def jit(
    fun: Callable[..., Any] | None = None,
    /,
    *,
    threads: int | None = None,
    fast_math: bool = False,
    logistic: str = "exp",
    disable: Iterable[str] = (),
    target: "str | Target | None" = None,
    plugins: "PluginLike | Iterable[PluginLike]" = (),
    **jax_options: Any,
) -> Any:
    """`jax.jit`, but the function is compiled by hloom.

    Args:
        fun: The function. Without it, the result is a decorator.
        threads, fast_math, logistic, disable, target, plugins: As for `hloom.compile`.
        jax_options: Those of `jax.jit`, such as `static_argnums` and `donate_argnums`.
    """
    decorate = _switch().jit(
        jax_options,
        threads=threads,
        fast_math=fast_math,
        logistic=logistic,
        disable=disable,
        target=target,
        plugins=plugins,
    )
    return decorate if fun is None else decorate(fun)


def initialize() -> None:
    """The entry point of a JAX plugin. JAX calls it just before it reads its list of platforms."""
    import jax

    platforms = (jax.config.jax_platforms or "").split(",")  # type: ignore[attr-defined]
    if PLATFORM not in platforms:
        return
    try:
        _switch().stand_for_cpu(PLATFORM, platforms)
    except Error as error:
        from jax.extend.backend import register_backend_factory

        # JAX would only log it. What a backend's factory raises reaches the program.
        register_backend_factory(PLATFORM, functools.partial(_raise, error), fail_quietly=False)


def _switch() -> Any:
    # This one first, since it explains a missing JAX.
    import_module("hloom.source.jax_private")
    return import_module("hloom.jax_backend.switch")


def _raise(error: Error) -> Any:
    raise error
