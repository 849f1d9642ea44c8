"""hloom as a user installs it: outside the checkout, with only its own dependencies."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
MODULE = """
func.func @main(%x: tensor<300x1001xf32>) -> tensor<300x1001xf32> {
  %0 = stablehlo.tanh %x : tensor<300x1001xf32>
  return %0 : tensor<300x1001xf32>
}"""


def run(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_runs_with_no_c_compiler(origin, tmp_path):
    checkout, scripts = tmp_path / "checkout", tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", scripts.parent)
    if origin == "git":
        requirement = f"git+{ROOT.as_uri()}"
    else:
        ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
        shutil.copytree(ROOT, checkout, ignore=ignored)
        run(scripts / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
        shutil.rmtree(checkout)
        (requirement,) = tmp_path.glob("hloom-*.whl")
    run(scripts / "pip", "install", "--no-compile", requirement, cwd=tmp_path)

    x = np.random.default_rng(0).standard_normal((300, 1001), dtype=np.float32)
    np.save(tmp_path / "x.npy", x)
    (tmp_path / "m.mlir").write_text(MODULE)
    bare = {"cwd": tmp_path, "env": {"PATH": str(scripts)}}
    run("hloom", "run", "m.mlir", "--input", "x.npy", "--output", "y.npy", **bare)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.tanh(x), rtol=1e-6)
    assert "llvm.func" in run("hloom-opt", "--hloom-pipeline", "m.mlir", **bare)
    shutil.rmtree(scripts.parent)
