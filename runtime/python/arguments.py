"""Checks and conversions for what a caller passes, with the messages for what is wrong."""

import cmath
import contextlib
import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from hloom.dialect import dtypes
from hloom.dialect.dtypes import Kind
from hloom.dialect.errors import ArgumentError
from hloom.dialect.floating_point import default_mode
from hloom.dialect.signature import Signature, TensorSpec
from hloom.runtime.python import memory
from hloom.runtime.python.memory import Array

_SCALAR_KINDS: dict[type, tuple[Kind, ...]] = {
    bool: (Kind.BOOL,),
    int: (Kind.SIGNED, Kind.UNSIGNED, Kind.FLOAT, Kind.COMPLEX),
    float: (Kind.FLOAT, Kind.COMPLEX),
    complex: (Kind.COMPLEX,),
}
_DTYPES = {dtype.numpy: dtype for dtype in dtypes.ALL.values()}


def convert_arguments(signature: Signature, values: Sequence[object]) -> list[Array]:
    """Plain, row-major arrays in native byte order. Only those that are not are copied."""
    specs = signature.arguments
    if len(values) != len(specs):
        listed = ", ".join([*map(str, specs[:8]), *["..."] * (len(specs) > 8)])
        raise ArgumentError(
            f"@{signature.name}({listed}) takes {_count(len(specs), 'argument')}, "
            f"but got {len(values)}"
        )
    return [
        value
        if type(value) is np.ndarray and _is_usable(value, spec)
        else convert(value, spec, f"argument {index} of @{signature.name}")
        for index, (value, spec) in enumerate(zip(values, specs, strict=True))
    ]


def _is_usable(array: Array, spec: TensorSpec) -> bool:
    has_type = array.shape == spec.shape and array.dtype == spec.dtype.numpy
    return has_type and array.flags.c_contiguous


def convert(value: Any, spec: TensorSpec, place: str) -> Array:
    if not spec.shape and spec.dtype.kind in _SCALAR_KINDS.get(type(value), ()):
        return _convert_scalar(value, spec, place)
    _refuse_mask(value, place, "Pass its .filled(value), or its .data.")
    if not hasattr(value, "__array__"):
        shape = "" if spec.is_dynamic else f" and shape {spec.shape}"
        raise ArgumentError(
            f"{place} expects {spec}, but got a value of type {type(value).__name__}.\n"
            f"Pass a NumPy array of dtype {spec.dtype.numpy}{shape}."
        )
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{place} cannot be read as a NumPy array: {error}") from error
    if _is_usable(array, spec):
        return array
    if spec.is_dynamic:
        raise ArgumentError(_mismatch(place, spec, array))
    if array.shape != spec.shape:
        raise ArgumentError(
            f"{_mismatch(place, spec, array)}\n"
            f"Pass an array of shape {spec.shape}, or export the module for this shape."
        )
    given = _native_dtype(array)
    if given != spec.dtype.numpy:
        wanted = spec.dtype.numpy.type
        fix = f"Convert it with .astype({wanted.__module__}.{wanted.__name__})"
        if given in _DTYPES:
            fix += f", or export the module with an argument of type {_DTYPES[given]}"
        raise ArgumentError(f"{_mismatch(place, spec, array)}\n{fix}.")
    try:
        return array.astype(spec.dtype.numpy, order="C")
    except MemoryError:
        raise memory.exhausted(spec.bytes, f"a copy of {place}") from None


def _refuse_mask(value: object, place: str, fix: str) -> None:
    # NumPy imports its masked arrays, which is slow, only when something uses them.
    if "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray):
        raise ArgumentError(f"{place} is a masked array, whose mask would be ignored.\n{fix}")


def _convert_scalar(value: Any, spec: TensorSpec, place: str) -> Array:
    with contextlib.suppress(OverflowError), np.errstate(over="ignore"), default_mode():
        array = np.array(float(value) if spec.dtype.is_float else value, spec.dtype.numpy)
        if cmath.isfinite(array.item()) or not cmath.isfinite(value):
            return array
    raise ArgumentError(f"{place} expects {spec}, which cannot hold {value}")


def check_out(signature: Signature, out: object) -> tuple[Array, ...]:
    """The arrays of `out=`, each writable and of its result's dtype and shape."""
    arrays = tuple(out) if isinstance(out, tuple | list) else (out,)
    if len(arrays) != len(signature.results):
        raise ArgumentError(
            f"@{signature.name} has {_count(len(signature.results), 'result')}, "
            f"but out= holds {len(arrays)}"
        )
    return tuple(
        _check_out_array(array, spec, f"out[{index}] of @{signature.name}")
        for index, (array, spec) in enumerate(zip(arrays, signature.results, strict=True))
    )


def _check_out_array(array: object, spec: TensorSpec, place: str) -> Array:
    if not isinstance(array, np.ndarray):
        raise ArgumentError(f"{place} must be a NumPy array, not {type(array).__name__}")
    _refuse_mask(array, place, "Pass a plain array.")
    if array.shape != spec.shape or _native_dtype(array) != spec.dtype.numpy:
        raise ArgumentError(_mismatch(place, spec, array))
    steps = zip(array.shape, array.strides, strict=True)
    if array.size and any(size > 1 and abs(stride) < array.itemsize for size, stride in steps):
        raise ArgumentError(f"{place} has elements that share memory")
    if not array.flags.writeable:
        raise ArgumentError(f"{place} is read-only")
    return array


def check_disjoint(signature: Signature, out: Sequence[Array]) -> None:
    for (i, first), (j, second) in itertools.combinations(enumerate(out), 2):
        if np.shares_memory(first, second):
            raise ArgumentError(f"out[{i}] and out[{j}] of @{signature.name} share memory")


def _native_dtype(array: Array) -> np.dtype[Any]:
    return array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")


def _mismatch(place: str, spec: TensorSpec, array: Array) -> str:
    name = array.dtype.name
    article = "an" if name.startswith(("i", "o")) else "a"
    return f"{place} expects {spec}, but got {article} {name} array of shape {array.shape}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
