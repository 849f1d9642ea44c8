"""Has PyTorch's OpenMP threads run the tasks of a program, in place of hloom's own workers.

After each of eager's parallel ops they spin for milliseconds, on the cores that ours would need.
"""

import ctypes
import os

import torch

from hloom.runtime import Program
from hloom.runtime.resident import keep_forever

# A lookup goes through the libraries that PyTorch is linked to. Each OpenMP runtime has this name.
_parallel = ctypes.cast(
    getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", 0), ctypes.c_void_p
)
keep_forever(_parallel)
# OpenMP's threads do not survive a fork, and a child would wait for them.
os.register_at_fork(after_in_child=lambda: setattr(_parallel, "value", None))


def borrow(program: Program) -> None:
    """A team of another size than eager's would make OpenMP end and start threads on each call."""
    if program.image.is_threaded and program.image.threads == torch.get_num_threads():
        program.plan.use_team(ctypes.addressof(_parallel))
