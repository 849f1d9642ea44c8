import os
import re
from pathlib import Path

import numpy as np
import pytest
from reports import LAYERS, embedded

from hloom.cli.main import main

DYNAMIC = """func.func @wave(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @inner(%x) : (tensor<?xf32>) -> tensor<?xf32> loc("wave.py":4:1)
  return %0 : tensor<?xf32>
}
func.func private @inner(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = stablehlo.sine %x : tensor<?xf32> loc(unknown)
  return %0 : tensor<?xf32>
}"""
NAMED = """func.func @main(%x: tensor<SIZExf32>) -> tensor<SIZExf32> {
  %0 = stablehlo.sine %x : tensor<SIZExf32> loc(LOCATION)
  return %0 : tensor<SIZExf32>
}"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explain(module, arguments=""):
    Path("m.mlir").write_text(module)
    return main(["explain", "m.mlir", "--seconds", "0", *arguments.split()])


def test_the_table(capfd):
    assert explain(LAYERS, "--threads 1") == 0
    heading, *rows = capfd.readouterr().out.split("\n\n")[0].splitlines()
    assert heading.split()[:6] == ["#", "time", "share", "launches", "GB/s", "GFLOP/s"]
    shares = [float(re.search(r"([\d.]+)%", row)[1]) for row in rows]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(100, abs=0.2)
    assert re.fullmatch(r"2 .* 1 +contraction +512x256xf32 +dot_general +m.mlir:7", max(rows))


def test_dynamic_shapes(capfd):
    assert explain(DYNAMIC, "--entry wave") == 1
    assert "has dynamic shapes, so it needs --input" in capfd.readouterr().err
    np.save("x.npy", np.ones(77, np.float32))
    assert explain(DYNAMIC, "--entry wave -i x.npy -o r.html") == 0
    data = embedded(Path("r.html").read_text())
    assert (data["entry"], data["nodes"][0]["results"]) == ("wave", ["77xf32"])
    assert data["lines"] == [["wave.py", 4, ""]]


@pytest.mark.parametrize("location", [r'"\1B[2J\0A.py":1:1', r'"\1B[2J"', r'"\FF"("\FE":1:1)'])
def test_names_cannot_steer_the_terminal(location, capfd):
    assert explain(NAMED.replace("SIZE", "9").replace("LOCATION", location)) == 0
    assert capfd.readouterr().out.replace("\n", "").isprintable()


def test_an_empty_tensor():
    assert explain(NAMED.replace("SIZE", "0").replace("LOCATION", "unknown"), "-o r.html") == 0
    assert not any(node["launches"] for node in embedded(Path("r.html").read_text())["nodes"])


def test_a_failure_leaves_the_output_as_it_was(capfd):
    Path("r.html").write_text("before")
    np.save("x.npy", np.ones(3))
    assert explain(LAYERS, "-i x.npy -o r.html") == 1
    assert explain("not a module", "-o new.html") == 1
    assert explain(LAYERS, "-o absent/r.html") == 1
    assert capfd.readouterr().err.count("hloom: error: ") == 3
    assert sorted(os.listdir()) == ["m.mlir", "r.html", "x.npy"]
    assert Path("r.html").read_text() == "before"
