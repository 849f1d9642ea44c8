"""The addresses of SciPy's LAPACK routines, for modules that call them."""

import ctypes
from collections.abc import Sequence

from hloom.dialect import abi
from hloom.dialect.errors import CompileError

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def symbols(routines: Sequence[str]) -> dict[str, int]:
    """The address of the symbol of each routine. They need no GIL."""
    if not routines:
        return {}
    try:
        from scipy.linalg import cython_blas, cython_lapack  # type: ignore[import-untyped]
    except ImportError as error:
        raise CompileError(
            f"the module calls LAPACK ({', '.join(routines)}), which needs SciPy: "
            "pip install 'hloom[jax]'"
        ) from error
    capsules = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
    return {abi.LAPACK_PREFIX + name: capsule_address(capsules[name]) for name in routines}


def capsule_address(capsule: object) -> int:
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))
