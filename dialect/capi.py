"""MLIR's C API, for the few things that the Python classes cannot do."""

import ctypes
from pathlib import Path
from typing import Any

from hloom.dialect.bindings import libraries

LIBRARY = ctypes.CDLL(str(next(Path(libraries.__path__[0]).glob("libTorchMLIRAggregateCAPI.*"))))

HANDLE = ctypes.c_void_p
TEXT = (ctypes.c_char_p, ctypes.c_size_t)

_capsule_name = ctypes.PYFUNCTYPE(HANDLE, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(HANDLE, ctypes.py_object, HANDLE)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, HANDLE, HANDLE, HANDLE)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def quick(name: str, output: Any, *inputs: Any) -> Any:
    """A function that keeps the GIL, since getting it back may take milliseconds."""
    return ctypes.PYFUNCTYPE(output, *inputs)((name, LIBRARY))


def slow(name: str, output: Any, *inputs: Any) -> Any:
    return ctypes.CFUNCTYPE(output, *inputs)((name, LIBRARY))


def handle(wrapper: Any) -> int:
    """The C handle behind an object of the bindings."""
    held = wrapper._CAPIPtr
    return int(_capsule_pointer(held, _capsule_name(held)))


def capsule(address: int, like: Any) -> object:
    """A C handle, wrapped for the `_CAPICreate` of the class of `like`."""
    return _new_capsule(address, _capsule_name(like._CAPIPtr), None)
