"""Making images of lowered modules, loading them and calling them."""

from hloom.dialect.signature import Signature, TensorSpec
from hloom.runtime.cores import default_threads
from hloom.runtime.images import build_image
from hloom.runtime.python.program import Program

__all__ = ["Program", "Signature", "TensorSpec", "build_image", "default_threads"]
