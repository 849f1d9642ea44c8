"""`hloom.jit`: JAX traces a function, and hloom compiles and runs it."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hloom.compiler.plugins import PluginLike
from hloom.dialect.target import Target


def jit(
    fun: Callable[..., Any] | None = None,
    /,
    *,
    threads: int | None = None,
    fast_math: bool = False,
    logistic: str = "exp",
    disable: Iterable[str] = (),
    target: str | Target | None = None,
    plugins: PluginLike | Iterable[PluginLike] = (),
    **jax_options: Any,
) -> Any:
    """Like `jax.jit`, but compiled by hloom. It must be the outermost transformation.

    Args:
        fun: The function. Without it, the result is a decorator.
        threads, fast_math, logistic, disable, target, plugins: As for `hloom.compile`.
        jax_options: Those of `jax.jit`, such as `static_argnums` and `static_argnames`. Donated
            arguments stay valid.
    """
    # Not at the top: `from hloom import *` must work without JAX.
    from hloom.jax_backend.function import Jitted

    options = {
        "threads": threads,
        "fast_math": fast_math,
        "logistic": logistic,
        "disable": _reusable(disable),
        "target": target,
        "plugins": _reusable(plugins),
    }
    if fun is None:
        return functools.partial(Jitted, options=options, jax_options=jax_options)
    return Jitted(fun, options, jax_options)


def _reusable(option: Any) -> Any:
    return tuple(option) if isinstance(option, Iterator) else option
