"""The table of signatures against SciPy's LAPACK itself, without compiling anything."""

import ctypes
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import cython_blas, cython_lapack

from hloom.runtime.lapack import capsule_address
from hloom.transforms.lapack import ROUTINES, Array, Call

CAPSULES = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
GUARD = b"\xa5" * 4096
SIZES = [(1, 1), (2, 1), (1, 3), (5, 5), (33, 29), (40, 3), (3, 40), (70, 135), (135, 80)]


def forms(routine, m, n):
    """The operand shapes, and the choices of each flag."""
    k = min(m, n)
    reflectors = [(m, k), (k,)]
    square = [(n, n)]
    return {
        "getrf": ([(m, n)], {}),
        "potrf": (square, {"uplo": b"LU"}),
        "trsm": ([(m, m), (m, n)], {"side": b"L", "uplo": b"L", "trans_x": b"NC", "diag": b"U"}),
        "geqrf": ([(m, n)], {}),
        "geqp3": ([(m, n), (n,)], {}),
        "orgqr": (reflectors, {}),
        "ormqr": ([*reflectors, (m, n)], {"left": [1], "transpose": [0, 1]}),
        "syevd": (square, {"mode": b"NV", "uplo": b"L"}),
        "gesdd": ([(m, n)], {"mode": b"ANS"}),
        "gesvd": ([(m, n)], {"mode": b"ANS"}),
        "geev": ([(k, k)], {"compute_left": b"NV", "compute_right": b"V"}),
        "gees": ([(k, k)], {"mode": b"NV", "sort": b"N"}),
        "gehrd": (square, {"low": [1], "high": [n]}),
        "sytrd": (square, {"uplo": b"LU"}),
        "gtsv": ([(m,), (m,), (m,), (m, n)], {}),
    }[{"un": "or", "he": "sy"}.get(routine[1:3], routine[1:3]) + routine[3:]]


def memory(argument, call, rng):
    if isinstance(argument, str):
        data = argument.encode()
    elif not isinstance(argument, Array):
        data = np.array(argument, np.int32 if isinstance(argument, int) else call.dtype.numpy)
    elif argument.operand is None or argument.dtype.is_integer:
        data = bytes(argument.bytes)
    else:
        data = rng.standard_normal(argument.shape).astype(argument.dtype.numpy)
    return ctypes.create_string_buffer(
        (data if isinstance(data, bytes) else data.tobytes()) + GUARD
    )


@pytest.mark.parametrize("routine", ROUTINES)
def test_the_routine_accepts_its_arguments_and_stays_inside_them(routine, capfd):
    rng = np.random.default_rng(0)
    for m, n in SIZES:
        shapes, choices = forms(routine, m, n)
        for values in itertools.product(*choices.values()):
            flags = {k: SimpleNamespace(value=v) for k, v in zip(choices, values, strict=True)}
            call = Call(routine, flags, shapes)
            assert len(call.arguments) == repr(CAPSULES[routine]).count(",") + 1
            buffers = [memory(argument, call, rng) for argument in call.arguments]
            function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(buffers))
            function(capsule_address(CAPSULES[routine]))(*buffers)
            assert all(buffer.raw.endswith(GUARD + b"\0") for buffer in buffers)
            if routine[1:] != "trsm":
                assert np.frombuffer(buffers[-1], np.int32, 1)[0] >= 0
    assert capfd.readouterr() == ("", "")
