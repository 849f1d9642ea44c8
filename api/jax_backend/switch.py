"""The hooks in JAX's compiler, and which modules they give to hloom with which settings."""

import functools
import inspect
import os
import re
import types
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import jaxlib.version

from hloom.cache import entries, keys, store
from hloom.compiler.fallback import fall_back
from hloom.compiler.options import Settings
from hloom.dialect.errors import CompileError, Error
from hloom.dialect.locks import new_lock
from hloom.jax_backend import callbacks, loading, modules, stub, targets
from hloom.runtime import default_threads
from hloom.source import jax_private
from hloom.source.jax_private import jax

# `hloom.jit` ends a function's name with this and the place of its settings in `_marked`. The name
# is all that every transformation of JAX keeps.
_MARK = "__hloom"
_MARKED_NAME = re.compile(rf"{_MARK}(\d+)")

_lock = new_lock()
_installed: Settings | None = None
_marked: list[Settings] = []
# Those of the module that this thread is compiling, if it is hloom's.
_current: ContextVar[Settings | None] = ContextVar("settings", default=None)


def install(options: dict[str, Any]) -> None:
    global _installed
    settings = _with_threads(Settings.of(**options))
    _hook()
    if settings != _installed:
        _installed = settings
        jax.clear_caches()  # type: ignore[no-untyped-call]


def stand_for_cpu(name: str, platforms: Sequence[str]) -> None:
    """Make `name`, which is among JAX's `platforms`, mean the CPU client with hloom installed."""
    global _installed
    _hook()
    _installed = _installed or _with_threads(Settings())
    # JAX would make a second client for a platform that is listed twice.
    jax_private.get("_alias_to_platforms")[name] = [] if "cpu" in platforms else ["cpu"]


def _with_threads(settings: Settings) -> Settings:
    """Counting the cores would take a good part of the time of a module from the disk cache."""
    return replace(settings, threads=settings.threads or default_threads())


def jit(jax_options: dict[str, Any], **options: Any) -> Callable[[Callable[..., Any]], Any]:
    settings = Settings.of(**options)

    def decorate(fun: Callable[..., Any]) -> Any:
        if not callable(fun):
            raise TypeError(f"hloom.jit takes a function, not {fun!r}")
        jitted = jax.jit(_Marked(fun, settings), **jax_options)
        return functools.update_wrapper(jitted, fun, updated=())

    return decorate


class _Marked:
    """A function under a name that leads to its settings, in any process that unpickles it."""

    def __init__(self, fun: Callable[..., Any], settings: Settings) -> None:
        _hook()
        with _lock:
            if settings not in _marked:
                _marked.append(settings)
        self._definition = fun, settings
        self.__wrapped__ = fun
        self.__name__ = f"{getattr(fun, '__name__', 'function')}{_MARK}{_marked.index(settings)}"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Marked, self._definition


def _hook() -> None:
    with _lock:
        _hook_once()


@functools.cache
def _hook_once() -> None:
    jax_private.check()
    # Not with the first module: one from JAX's persistent cache comes through no compiler.
    loading.register()
    jax_private.wrap("compile_or_get_cached", _compile_or_get_cached)
    jax_private.wrap("backend_compile_and_load", _compile)
    jax_private.wrap("custom_hook", _cache_key)


def _settings_for(module: Any, backend: Any) -> Settings | None:
    """Those of the outermost `hloom.jit` in the module, or else those of the switch."""
    names = modules.names(module) if _marked else ()
    numbers = (int(number) for name in names for number in _MARKED_NAME.findall(name)[::-1])
    marked = next((_marked[number] for number in numbers if number < len(_marked)), None)
    return marked or (_installed if backend.platform == "cpu" else None)


@functools.cache
def _signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function)


def _compile_or_get_cached(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    given = types.SimpleNamespace(**_signature(original).bind(*args, **kwargs).arguments)
    settings = _settings_for(given.computation, given.backend)
    token = _current.set(settings)
    try:
        # No key of JAX's persistent cache can cover what a plugin does. And that cache would load
        # the code with JAX's own callbacks, where it expects their adapters.
        if settings is not None and (settings.plugins or given.host_callbacks):
            return _compile(
                jax_private.get("backend_compile_and_load"),
                given.backend,
                given.computation,
                given.executable_devices,
                given.compile_options,
                given.host_callbacks,
            )
        return original(*args, **kwargs)
    finally:
        _current.reset(token)


def _cache_key(original: Callable[[], str]) -> str:
    """What JAX adds to the keys of its persistent cache, so that no entry is taken for another."""
    settings = _current.get()
    if settings is None or not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        return original()
    # A process whose source has been edited since may run either version.
    version = keys.compiler() if keys.is_source_unchanged() else os.urandom(32)
    strict = os.environ.get("HLOOM_FALLBACK") == "0"
    return original() + keys.digest(version, settings.options(), strict).hex()


def _compile(
    xla: Callable[..., Any],
    backend: Any,
    module: Any,
    executable_devices: Any,
    options: Any,
    host_callbacks: Sequence[Any],
) -> Any:
    settings, key = _current.get(), None
    if settings is not None:
        try:
            modules.require_one_cpu(module, backend.platform, len(executable_devices))
            text = modules.text(module)
            if not (host_callbacks or settings.plugins):
                key = _executable_key(text, settings, options)
            if (data := store.read(key)) is not None:
                with suppress(jax.errors.JaxRuntimeError):
                    return backend.deserialize_executable(data, executable_devices, options)
            image, constants = modules.compiled(module, text, settings)
        except Exception as cause:
            # Any other `Error` is a fault of the options.
            if isinstance(cause, Error) and not isinstance(cause, CompileError):
                raise
            fall_back(cause, "XLA")
            key = None
        else:
            module = stub.build(module, image, constants)
            host_callbacks = callbacks.adapted(image, host_callbacks)
            key = key if sum(x.nbytes for x in constants) <= entries.LARGE_BYTES else None
    executable = xla(backend, module, executable_devices, options, host_callbacks)
    if key is not None:
        with suppress(jax.errors.JaxRuntimeError):
            store.write(key, backend.serialize_executable(executable))
    return executable


def _executable_key(text: bytes, settings: Settings, options: Any) -> bytes | None:
    """XLA loads a stub from the disk cache in a seventh of the time that it takes to compile it."""
    ours = settings.options(custom_calls=targets.of(text))
    return keys.of("stub", text, ours, options.SerializeAsString(), jaxlib.version.__version__)
