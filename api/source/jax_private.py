"""All that hloom uses of JAX and is not public. Importing this file imports JAX."""

from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

from hloom.dialect.errors import Error
from hloom.dialect.locks import import_module

try:
    import jax
except ImportError as missing:
    raise Error(
        "hloom.jit, MHLO, HLO, sdy ops and the newest artifacts need JAX: pip install 'hloom[jax]'"
    ) from missing

__all__ = ["check", "get", "jax", "lowering_of", "wrap"]

_FOR_THE_SWITCH = {
    "compile_or_get_cached": "jax._src.compiler",
    "backend_compile_and_load": "jax._src.compiler",
    "custom_hook": "jax._src.cache_key",
    "_alias_to_platforms": "jax._src.xla_bridge",
    "custom_call_targets": "jaxlib._jax",
}
_MODULES = _FOR_THE_SWITCH | {
    "physical_aval": "jax._src.core",
    "make_ir_context": "jax._src.interpreters.mlir",
    "mlir.deserialize_portable_artifact": "jaxlib._jax",
    "mlir.hlo_to_stablehlo": "jaxlib._jax",
    "mlir.mhlo_to_stablehlo": "jaxlib._jax",
    "hlo_module_from_text": "jaxlib._hlo",
    "initialize": "jaxlib.cpu._lapack",
}


@cache
def get(name: str) -> Any:
    """What JAX has under `name`, as it was before any `wrap`."""
    try:
        return reduce(getattr, name.split("."), import_module(_MODULES[name]))
    except (ImportError, AttributeError):
        raise _lacking(f"{_MODULES[name]}.{name}") from None


def wrap(name: str, wrapper: Callable[..., Any]) -> None:
    """Have JAX call `wrapper` in place of a function, with that function as first argument."""
    setattr(import_module(_MODULES[name]), name, partial(wrapper, get(name)))


def check() -> None:
    """Raise an `Error` unless JAX has all that it takes to compile its modules with hloom."""
    for name in _FOR_THE_SWITCH:
        get(name)


def lowering_of(lowered: Any) -> tuple[Any, Any, list[int], bool]:
    """The constant arguments of a `Lowered`, the types of all, those kept, and if it has a Ref."""
    try:
        lowering = lowered._lowering
        given = lowering.compile_args
        avals, kept = given["all_args_info"].in_avals, sorted(given["kept_var_idx"])
        return lowering.const_args, avals, kept, given["mut"] is not None
    except (AttributeError, KeyError) as missing:
        raise _lacking(f"{missing} in a Lowered") from None


def _lacking(what: str) -> Error:
    return Error(
        f"hloom does not work with JAX {jax.__version__}, which lacks {what}. "
        "It is tested with JAX 0.10.2 to 0.12"
    )
