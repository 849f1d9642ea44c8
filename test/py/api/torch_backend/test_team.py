"""Programs run on PyTorch's OpenMP threads."""

import subprocess
import sys

import pytest

pytest.importorskip("torch")

pytestmark = pytest.mark.slow

SCRIPT = """
import os, torch
from concurrent.futures import ThreadPoolExecutor
torch.set_num_threads(3)
torch.set_flush_denormal(True)
torch.ones(1 << 20).exp()
x = torch.arange(1, 1 << 21, dtype=torch.int32).view(torch.float32)
double = torch.compile(lambda x: (x + x).sin(), backend="hloom", options={"threads": 3})

def is_right():
    return (double(x).view(torch.int32).numpy() == 2 * x.view(torch.int32).numpy()).all()

def threads():
    # Only hloom's workers block signals.
    states = {t: open(f"/proc/self/task/{t}/status").read() for t in os.listdir("/proc/self/task")}
    return {t for t, state in states.items() if "SigBlk:\\tff" in state}

before = threads()
assert all(is_right() for _ in range(20))
assert threads() <= before, "hloom has started workers"
with ThreadPoolExecutor(3) as pool:
    assert all(pool.map(lambda _: is_right(), range(30)))
if not os.fork():
    os._exit(int(not is_right()))
assert os.wait()[1] == 0
"""


def test_subnormals_concurrent_calls_and_fork():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=120)
