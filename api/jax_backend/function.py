"""What `hloom.jit` returns: a cache of executables, behind JAX's way of passing values."""

import functools
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from hloom.compiling import compile
from hloom.dialect.errors import Error
from hloom.dialect.locks import new_lock
from hloom.source.jax_modules import jax

# isort: split
# JAX's public ways to make an array take ten times as long as a whole call of a small function.
from jax._src import config, core, dtypes, util
from jax._src.array import ArrayImpl
from jax._src.random.prng import PRNGKeyArray
from jaxlib._jax import batched_device_put  # type: ignore[import-not-found]

# Whether the trace that is under way ends in hloom.
_is_tracing: ContextVar[bool] = ContextVar("is_tracing", default=False)
_PYTHON_SCALARS = (bool, int, float, complex)


class Jitted:
    """A function that is compiled once for each signature that it is called with."""

    def __init__(
        self, fun: Callable[..., Any], options: dict[str, Any], jax_options: dict[str, Any]
    ) -> None:
        traceable: Any = jax.jit(fun, **jax_options)
        self._traceable = traceable
        functools.update_wrapper(self, fun, updated=())
        self._definition = (fun, options, jax_options)
        self._options = options
        # JAX has completed each of the two from the other.
        self._static_positions = self._traceable._jit_info.static_argnums
        self._static_names = self._traceable._jit_info.static_argnames
        self._lock = new_lock()
        # Keyed by what is quick to read from arguments. Several such keys share a signature.
        self._by_arguments: dict[object, _Compiled] = {}
        self._by_signature: dict[object, _Compiled] = {}
        util.register_cache(self, "hloom.jit")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not core.trace_state_clean():
            if _is_tracing.get():
                return self._traceable(*args, **kwargs)
            name = getattr(self, "__name__", "f")
            raise Error(
                f"{name} is compiled by hloom.jit, so it cannot be called under a JAX "
                "transformation such as jit, grad, vmap or scan. "
                f"Put hloom.jit outermost, as in hloom.jit(jax.grad({name}))."
            )
        if config.disable_jit.value:
            with _tracing():
                return self._traceable(*args, **kwargs)
        dynamic, static = self._split(args, kwargs)
        leaves, tree = jax.tree_util.default_registry.flatten(dynamic)
        context = (static, tree, config.trace_context())
        key = (context, *[x.aval if type(x) is ArrayImpl else _describe(x) for x in leaves])
        try:
            compiled = self._by_arguments[key]
        except (KeyError, TypeError):
            # Tracing comes first, so that JAX explains a wrong argument in its own words.
            traced = self.trace(*args, **kwargs)
            signature = (context, *map(jax.typeof, leaves))
            with self._lock:
                if signature not in self._by_signature:
                    self._by_signature[signature] = _Compiled(traced, leaves, self._options)
                compiled = self._by_arguments[key] = self._by_signature[signature]
        return compiled(leaves)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[object, object]:
        """The arguments to trace, and a key for the static ones, in which 1 is not 1.0."""
        if not self._static_positions and not self._static_names:
            return (args, kwargs), ()
        positional, named, static = list(args), dict(kwargs), list[object]()
        for position in self._static_positions:
            if -len(args) <= position < len(args):
                static.append((position, type(args[position]), args[position]))
                positional[position] = None
        for name in self._static_names:
            if name in named:
                value = named.pop(name)
                static.append((name, type(value), value))
        return (positional, named), tuple(static)

    def trace(self, /, *args: Any, **kwargs: Any) -> Any:
        with _tracing():
            return self._traceable.trace(*args, **kwargs)

    def lower(self, /, *args: Any, **kwargs: Any) -> Any:
        """JAX's `Lowered`, which `hloom.compile` takes."""
        with _tracing():
            return self._traceable.lower(*args, **kwargs)

    def eval_shape(self, /, *args: Any, **kwargs: Any) -> Any:
        with _tracing():
            return self._traceable.eval_shape(*args, **kwargs)

    def clear_cache(self) -> None:
        self._traceable.clear_cache()
        self.cache_clear()

    def cache_clear(self) -> None:
        """What `jax.clear_caches` calls, after which a function must see changed globals."""
        with self._lock:
            self._by_arguments.clear()
            self._by_signature.clear()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jitted, self._definition

    def __repr__(self) -> str:
        return f"<hloom.jit of {self._definition[0]!r}>"


@contextmanager
def _tracing() -> Iterator[None]:
    token = _is_tracing.set(True)
    try:
        yield
    finally:
        _is_tracing.reset(token)


def _describe(leaf: Any) -> object:
    """Enough of an argument to decide its JAX type."""
    kind = type(leaf)
    if kind in _PYTHON_SCALARS:
        return kind
    if kind is np.ndarray:
        return leaf.shape, leaf.dtype
    if kind is PRNGKeyArray:
        return leaf._impl, leaf._base_array.aval
    try:
        return kind, jax.typeof(leaf)
    except TypeError:
        return kind


class _Compiled:
    """The executable for one signature, between JAX's values and plain arrays."""

    def __init__(self, traced: Any, leaves: Sequence[Any], options: dict[str, Any]) -> None:
        with _tracing():
            lowered = traced.lower()
        self._call = compile(lowered, **options).__call__
        self._readers = [_reader(jax.typeof(leaf)) for leaf in leaves]
        self._writers = [_writer(aval) for aval in traced.jaxpr.out_avals]
        self._unflatten = lowered.out_tree.unflatten

    def __call__(self, leaves: Sequence[Any]) -> Any:
        results = self._call(*map(operator.call, self._readers, leaves))
        if len(self._writers) == 1:
            results = (results,)
        return self._unflatten(map(operator.call, self._writers, results))


def _is_key(aval: Any) -> bool:
    return bool(dtypes.issubdtype(aval.dtype, dtypes.prng_key))


def _reader(aval: Any) -> Callable[[Any], Any]:
    """From an argument to a NumPy array, which is a view unless the dtype has to change."""
    if _is_key(aval):
        return lambda key: np.asarray(key._base_array)
    dtype = aval.dtype
    if dtype == jax.dtypes.float0:
        return lambda _: np.zeros(aval.shape, bool)
    return lambda leaf: np.asarray(leaf, dtype)


def _writer(aval: Any) -> Callable[[Any], Any]:
    """From a result to a JAX array, which takes over the memory of any but a tiny one."""
    if aval.dtype == jax.dtypes.float0:
        return lambda _: np.zeros(aval.shape, aval.dtype)
    physical = core.physical_aval(aval)
    plain = core.ShapedArray(physical.shape, physical.dtype, weak_type=physical.weak_type)
    devices = jax.local_devices(backend="cpu")[:1]
    sharding = jax.sharding.SingleDeviceSharding(devices[0])

    def to_jax(array: Any) -> Any:
        return batched_device_put(plain, sharding, [array], devices, False, enable_x64=True)

    if _is_key(aval):
        return lambda array: PRNGKeyArray(aval.dtype._impl, to_jax(array))
    return to_jax
