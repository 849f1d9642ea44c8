"""The arrays of a command: read from and written to NumPy's files, or made up.

Those files have no name for bf16, f8 and sub-byte types. They hold them as raw bytes, as
`numpy.save` does, and the function's signature says what the bytes are.
"""

import io
import re
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hloom.cli import outputs
from hloom.dialect import dtypes
from hloom.dialect.constants import Array
from hloom.dialect.errors import Error
from hloom.runtime import Signature, TensorSpec

_RAW_DTYPES = {dtype.numpy for dtype in (dtypes.BF16, *dtypes.FLOAT8, *dtypes.SUB_BYTE.values())}
_DAMAGE = (ValueError, EOFError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error)
# Small, so that most are in range as indices and none makes a loop run long.
_RANDOM_INTEGERS_BELOW = 10


def load(path: Path) -> list[Array]:
    """The array of a .npy file, or those of a .npz file in the order in which they were saved."""
    try:
        data = path.read_bytes()
        if not data.startswith(b"PK"):
            return [_decode(data)]
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            return [_decode(archive.read(name)) for name in _in_order(names, path)]
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror or error}") from None
    except (*_DAMAGE, RuntimeError) as error:
        raise Error(f"cannot read {path} as a .npy or .npz file of numbers: {error}") from None


def _in_order(names: list[str], path: Path) -> list[str]:
    if len(set(names)) != len(names):
        raise Error(f"{path} holds two arrays of the same name")
    named = [name for name in names if not re.fullmatch(r"arr_\d+(\.npy)?", name)]
    if not named:
        return sorted(names, key=lambda name: int(re.sub(r"\D", "", name)))
    if len(named) != len(names):
        # `numpy.savez(file, a, b=b)` writes `b` first.
        raise Error(
            f"{path} mixes unnamed arrays with named ones, such as {named[0].removesuffix('.npy')}"
            ", so their order is unknown; save all of them by position, or all by name"
        )
    return names


def _decode(data: bytes) -> Array:
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        raise ValueError("it has no .npy header")
    # `numpy.save` describes float8_e5m2 by a code that NumPy cannot read back.
    if b"{'descr': '<f1'" in data[:32]:
        data = data.replace(b"'<f1'", b"'|V1'", 1)
    array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    # Otherwise each call would convert it, and the conversion would be timed with the call.
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)


def with_narrow_types(arrays: Sequence[Array], specs: Sequence[TensorSpec]) -> list[Array]:
    """`arrays`, with raw bytes seen as the narrow type that their argument has."""
    typed = list(arrays)
    for index, (array, spec) in enumerate(zip(arrays, specs, strict=False)):
        if spec.dtype.numpy in _RAW_DTYPES and array.dtype == _raw(spec.dtype.bytes):
            typed[index] = array.view(spec.dtype.numpy)
    return typed


def random(specs: Sequence[TensorSpec], seed: int) -> list[Array]:
    rng = np.random.default_rng(seed)
    return [np.asarray(_draw(rng, spec)).astype(spec.dtype.numpy) for spec in specs]


def _draw(rng: np.random.Generator, spec: TensorSpec) -> Array:
    if spec.dtype.is_float:
        return rng.standard_normal(spec.shape)
    if spec.dtype.is_complex:
        return rng.standard_normal(spec.shape) + 1j * rng.standard_normal(spec.shape)
    return rng.integers(2 if spec.dtype.is_bool else _RANDOM_INTEGERS_BELOW, size=spec.shape)


def check_destinations(paths: Sequence[Path], signature: Signature) -> None:
    count = len(signature.results)
    if not paths or (len(paths) == 1 and _is_archive(paths[0])):
        return
    if len(paths) != count or any(map(_is_archive, paths)):
        results = f"@{signature.name} has {count} result{'s' * (count != 1)}"
        raise Error(f"{results}: give one --output .npy for each, or a single .npz for all")


def save(paths: list[Path], results: Sequence[Array]) -> None:
    """Write to paths that `check_destinations` accepts."""
    stored = [r.view(_raw(r.itemsize)) if r.dtype in _RAW_DTYPES else r for r in results]
    # NumPy loses some errors when it writes to a real file.
    files = [io.BytesIO() for _ in paths]
    if _is_archive(paths[0]):
        np.savez(files[0], *stored)
    else:
        for file, array in zip(files, stored, strict=True):
            np.save(file, array, allow_pickle=False)
    outputs.write(list(zip(paths, map(io.BytesIO.getvalue, files), strict=True)))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _raw(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))
