"""XLA's time and results for the same module, to compare with."""

from collections.abc import Sequence
from importlib.util import find_spec
from time import perf_counter

import ml_dtypes
import numpy as np

from hloom.compiler import driver
from hloom.compiler import entry as entries
from hloom.compiler.specialization import Specialization
from hloom.dialect import dtypes, graph
from hloom.dialect.bindings import ir
from hloom.dialect.constants import Array
from hloom.dialect.errors import Error
from hloom.dialect.locks import import_module
from hloom.dialect.passes import Options
from hloom.explain.benchmark import Timing, time_calls
from hloom.source import Source
from hloom.transforms.normalize import normalize


def require_jax() -> None:
    if find_spec("jax") is None:
        raise Error("--against xla needs JAX: pip install 'hloom[jax]'")


def benchmark(
    source: Source, entry: str, inputs: Sequence[Array], seconds: float
) -> tuple[Timing, list[Array]]:
    """XLA's best case: its arguments are in its own buffers already."""
    jax, backend = import_module("jax"), import_module("jax.extend.backend")
    module = _as_main(source, entry, inputs)
    # JAX does this when it lowers a LAPACK call. Without it, XLA calls a null pointer.
    if "@lapack_" in module:
        import_module("hloom.source.jax_private").get("initialize")()
    client = backend.get_backend("cpu")
    devices = client.devices()[:1]
    options = backend.get_compile_options(num_replicas=1, num_partitions=1)
    try:
        start = perf_counter()
        executable = client.compile_and_load(module, devices, options)
        compile_seconds = perf_counter() - start
        with jax.enable_x64(True):
            placed = [jax.device_put(array, devices[0]) for array in inputs]
        results = [np.array(result) for result in executable.execute(placed)]
    except (RuntimeError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Error(f"XLA cannot run @{entry}: {cause}") from None
    calls = time_calls(lambda: [r.block_until_ready() for r in executable.execute(placed)], seconds)
    return Timing(compile_seconds, calls), results


def _as_main(source: Source, entry: str, inputs: Sequence[Array]) -> str:
    """The module with `entry` as its @main, changed no more than XLA needs."""
    with driver.opened(source, entry) as (module, function):
        type_ = function.attributes["function_type"].value
        if entries.is_dynamic(function) or not all(
            isinstance(t, ir.RankedTensorType) and t.has_static_shape
            for t in (*type_.inputs, *type_.results)
        ):
            values = tuple((i, int(inputs[i])) for i in entries.global_constants(function))
            shapes = tuple(array.shape for array in inputs)
            entries.specialize(module, function, Specialization(shapes, values))
            normalize.run(module, Options())
        entries.rename_to_main(module, function)
        # These may donate an argument, which could then not be passed a second time.
        for name in {"arg_attrs", "res_attrs"} & graph.attributes(function).keys():
            del function.attributes[name]
        return str(module)


def largest_error(ours: Sequence[Array], theirs: Sequence[Array], tolerance: float | None) -> float:
    """The largest difference, as a share of the largest finite value of its result.

    Raises:
        hloom.Error: It is above the tolerance, or integers, infinities or NaNs differ.
    """
    largest = 0.0
    for number, (got, want) in enumerate(zip(ours, theirs, strict=True)):
        errors, allowed = _errors(got, want), 0.0
        if _is_inexact(want):
            epsilon = ml_dtypes.finfo(want.dtype).eps  # type: ignore[no-untyped-call]
            allowed = float(epsilon) ** 0.5 if tolerance is None else tolerance
        worst = float(errors.max(initial=0))
        if worst > allowed:
            index = np.unravel_index(errors.argmax(), errors.shape)
            raise Error(
                f"result {number} differs from XLA's in {(errors > allowed).sum():,} of "
                f"{errors.size:,} elements: at {list(map(int, index))} it is {got[index]!s}, "
                f"and XLA's is {want[index]!s} (tolerance {allowed:.2g})"
            )
        largest = max(largest, worst)
    return largest


def _is_inexact(array: Array) -> bool:
    dtype = dtypes.from_numpy(array.dtype)
    return dtype.is_float or dtype.is_complex


@np.errstate(all="ignore")
def _errors(got: Array, want: Array) -> Array:
    if not _is_inexact(want):
        return np.where(got == want, 0, np.inf)
    got, want = (x.astype(np.complex128 if x.dtype.kind == "c" else float) for x in (got, want))
    errors = abs(got - want) / np.max(abs(want), where=np.isfinite(want), initial=0)
    is_same = (got == want) | np.isnan(got) & np.isnan(want)
    return np.where(is_same, 0, np.where(np.isnan(errors), np.inf, errors))
