"""Short runs of the trials in tools/soak.py."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools" / "soak.py"


@pytest.mark.parametrize(
    ("trial", "scale"),
    [
        ("kills", 0.02),
        ("full_disk", 0.05),
        ("threads", 0.02),
        pytest.param("jax_export", 0.02, marks=pytest.mark.slow),
        pytest.param("jax_jit", 0.02, marks=pytest.mark.slow),
        pytest.param("pytorch", 0.02, marks=pytest.mark.slow),
    ],
)
def test_nothing_hangs_leaks_or_is_lost(trial, scale):
    if trial == "pytorch":
        pytest.importorskip("torch")
    assert subprocess.run([sys.executable, SCRIPT, trial, f"--scale={scale}"]).returncode == 0
