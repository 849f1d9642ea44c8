"""Modules that call LAPACK's routines directly, so that pivots and statuses can be seen."""

import jax
import numpy as np


def call(name, operands, results, **flags):
    """`name` is the real routine without its first letter. `results` are arrays or their types."""
    dtype = np.dtype(operands[0].dtype)
    name = {"orgqr": "ungqr", "syevd": "heevd"}.get(name, name) if dtype.kind == "c" else name
    types = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in results]

    def layout(x):
        return (0, 2, 1) if x.ndim == 3 else None

    function = jax.ffi.ffi_call(
        f"lapack_{dict(f='s', d='d', F='c', D='z')[dtype.char]}{name}_ffi",
        types,
        input_layouts=list(map(layout, operands)),
        output_layouts=list(map(layout, types)),
    )
    return function(*operands, **{key: np.uint8(ord(x)) for key, x in flags.items()})


def _status(a):
    return np.empty(len(a), np.int32)


def getrf(a):
    return call("getrf", [a], [a, np.empty((len(a), min(a.shape[1:])), np.int32), _status(a)])


def potrf(a, uplo="L"):
    return call("potrf", [a], [a, _status(a)], uplo=uplo)


def trsm(a, b, side="L", uplo="L", trans_x="N", diag="N"):
    return call("trsm", [a, b], [b], side=side, uplo=uplo, trans_x=trans_x, diag=diag)


def geqrf(a):
    return call("geqrf", [a], [a, np.empty((len(a), min(a.shape[1:])), a.dtype)])


def orgqr(a, taus):
    return call("orgqr", [a, taus], [a])


def syevd(a, uplo="L"):
    values = np.empty(a.shape[:2], np.finfo(a.dtype).dtype)
    return call("syevd", [a], [a, values, _status(a)], mode="V", uplo=uplo)


def gtsv(below, diagonal, above, b):
    return call("gtsv", [below, diagonal, above, b], [below, diagonal, above, b, _status(b)])
