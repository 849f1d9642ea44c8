"""Running compiled code: the engine, the thread pool, buffers and argument checks."""

from hloom.runtime.cores import default_threads
from hloom.runtime.program import Program
from hloom.runtime.signature import Signature, TensorSpec

__all__ = ["Program", "Signature", "TensorSpec", "default_threads"]
