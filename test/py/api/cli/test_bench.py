import re
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from hloom.cli import arrays
from hloom.cli.main import main

MODULE = """func.func @main(%x: tensor<1000xf64> {jax.buffer_donor = true}) -> tensor<1000xf64> {
  %0 = stablehlo.tanh %x : tensor<1000xf64>
  return %0 : tensor<1000xf64>
}
func.func @twice(%x: tensor<?xbf16>) -> tuple<tensor<?xbf16>, tensor<?xbf16>> {
  %0 = stablehlo.add %x, %x : tensor<?xbf16>
  %1 = stablehlo.tuple %0, %x : tuple<tensor<?xbf16>, tensor<?xbf16>>
  return %1 : tuple<tensor<?xbf16>, tensor<?xbf16>>
}"""
WRONG_RULE = """from hloom.rules import Exactness, hlo, m, rule

@rule(m.tanh(m.var("x")), exactness=Exactness.EXACT)
def tanh_as_sine(x):
    return hlo.sine(x)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mlir").write_text(MODULE)


def bench(arguments=""):
    return main(["bench", "m.mlir", "--seconds", "0", *arguments.split()])


def test_times_and_memory(capfd):
    assert bench("--threads 1") == 0
    out = capfd.readouterr().out
    assert re.match(r"hloom on 1 thread\n  compile  [\d.]+ m?s\n  call .* best of 3\n", out)
    assert "16 kB: 8 kB arguments, 8 kB results, 0 B constants, 0 B scratch" in out
    assert "XLA" not in out


def test_against_xla(capfd):
    assert bench("--against xla") == 0
    assert re.search(r"results match.*\nspeed-up over XLA: [\d.]+x\n$", capfd.readouterr().out)


def test_another_entry_with_tuples_and_dynamic_shapes(capfd):
    np.save("x.npy", np.arange(50).astype(ml_dtypes.bfloat16))
    assert bench("--entry twice -i x.npy --against xla") == 0
    out = capfd.readouterr().out
    assert "100 B arguments, 200 B results" in out
    assert "the largest error is 0 " in out


def test_a_mismatch_fails_and_has_no_ratio(capfd):
    Path("wrong.py").write_text(WRONG_RULE)
    assert bench("--against xla --load-plugin wrong.py") == 1
    out, err = capfd.readouterr()
    assert "error: result 0 differs from XLA's" in err
    assert "speed-up" not in out
    assert bench("--against xla --load-plugin wrong.py --tolerance 3") == 0


def test_without_jax(monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "jax", None)
    assert bench("--against xla") == 1
    assert capfd.readouterr() == (
        "",
        "hloom: error: --against xla needs JAX: pip install 'hloom[jax]'\n",
    )


@pytest.mark.parametrize("seconds", ["-1", "nan", "inf", "soon"])
def test_a_bad_duration(seconds, capfd):
    with pytest.raises(SystemExit, match="2"):
        bench(f"--seconds={seconds}")
    assert "--seconds: expected a finite number" in capfd.readouterr().err


@pytest.mark.parametrize("dtype", ["<f8", ">f8", ml_dtypes.bfloat16])
def test_no_call_has_to_convert_an_input(dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    np.save("x.npy", np.asfortranarray(x))
    (loaded,) = arrays.load(Path("x.npy"))
    assert loaded.flags.c_contiguous and loaded.dtype.isnative
    assert loaded.view(x.dtype.newbyteorder("=")).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_xla_takes_a_big_endian_input():
    np.save("x.npy", np.arange(1000, dtype=">f8"))
    assert bench("-i x.npy --against xla") == 0
