"""The addresses of SciPy's LAPACK routines, for modules that call them."""

import ctypes
from collections.abc import Sequence

from hloom.dialect import abi
from hloom.dialect.errors import CompileError
from hloom.dialect.locks import import_module

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# Those of SciPy's wheels, and of the libraries that distributions link it to.
_THREAD_FUNCTIONS = (
    ("scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"),
    ("openblas_get_num_threads", "openblas_set_num_threads"),
    ("MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
)


def symbols(routines: Sequence[str]) -> dict[str, int]:
    """The address of the symbol of each routine. They need no GIL."""
    if not routines:
        return {}
    try:
        blas, lapack = (import_module(f"scipy.linalg.cython_{x}") for x in ("blas", "lapack"))
    except ImportError as error:
        raise CompileError(
            f"the module calls LAPACK ({', '.join(routines)}), which needs SciPy: "
            "pip install 'hloom[jax]'"
        ) from error
    capsules = blas.__pyx_capi__ | lapack.__pyx_capi__
    return {abi.LAPACK_PREFIX + name: capsule_address(capsules[name]) for name in routines}


def thread_functions() -> list[int]:
    """The addresses of the functions that get and set the library's thread count, or zeros."""
    # A lookup goes through the libraries that this one is linked to.
    library = ctypes.CDLL(import_module("scipy.linalg.cython_lapack").__file__)
    for names in _THREAD_FUNCTIONS:
        if hasattr(library, names[0]):
            return [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in names]
    return [0, 0]


def capsule_address(capsule: object) -> int:
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))
