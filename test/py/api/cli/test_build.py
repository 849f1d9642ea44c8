import os
import shutil
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from c_libraries import call

from hloom.cli.main import main

MODULE = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> { return %x : tensor<3xf32> }
func.func @negate(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.negate %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
func.func @platform(%i: tensor<i32> {jax.global_constant = "_platform_index"}) { return }
func.func @refused() {
  stablehlo.custom_call @unknown() {has_side_effect = true} : () -> () loc("f.py":7:1)
  return
}"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mlir").write_text(MODULE)
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    yield
    assert os.listdir("scratch") == []


def failure(capfd, *flags):
    assert main(["build", "m.mlir", "--output", "out", *flags]) == 1
    out, err = capfd.readouterr()
    assert not out and err.count("\n") == 1 and not Path("out").exists()
    return err


def test_the_entry_is_written_under_its_name_into_a_new_folder(capfd):
    assert main(["build", "m.mlir", "--entry", "negate", "--name", "f", "--output", "a/b"]) == 0
    assert sorted(os.listdir("a/b")) == ["f.h", "libf.so"] and capfd.readouterr() == ("", "")
    x = np.float32([1, -2, 3])
    np.testing.assert_array_equal(call(Path("a/b/libf.so").absolute(), [x], [x], "f"), [-x])


@pytest.mark.parametrize(
    ("names", "fault"),
    [
        (["", "2d", "my-model", "a b", "../a", "é", "a\n", "a;b"], "is not a C identifier"),
        (["int", "class", "restrict", "main", "_init", "a__b"], "is reserved"),
        (["exp", "mmap", "environ", "errno", "size_t", "NULL", "linux"], "is taken by the C"),
        (["c", "m", "stdint"], "hide the system's file"),
        (["a" * 300], "is longer than"),
    ],
)
def test_a_bad_name(capfd, names, fault):
    for name in names:
        assert fault in failure(capfd, "--name", name)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--entry dynamic", "needs a bound for dimension 0 of argument 0 of @dynamic"),
        ("--entry dynamic --bound 0.1=5", "argument 0 of @dynamic has no dynamic dimension 1"),
        ("--entry platform", "takes a platform index"),
        ("--entry absent", "no function @absent"),
        ("--entry refused", "m.mlir:10:3: stablehlo.custom_call"),
        ("--cpu pentium9", "unknown CPU 'pentium9'; on this machine, choose from"),
        ("--cpu generic --target sse", "cannot go with --target"),
        ("--output m.mlir", "must be a folder"),
    ],
)
def test_what_cannot_be_built(capfd, flags, message):
    assert message in failure(capfd, *flags.split())


def test_lapack_is_refused(capfd):
    Path("m.mlir").write_text(jax.jit(jnp.linalg.svd).lower(np.eye(3, dtype="f")).as_text())
    assert "@main calls LAPACK" in failure(capfd)


def test_a_missing_cc(capfd, monkeypatch):
    monkeypatch.setenv("PATH", "scratch")
    assert "cc, which is not on PATH" in failure(capfd)


def test_a_failed_link_leaves_the_last_build_alone(capfd, monkeypatch):
    cc = Path("cc")
    cc.write_text(f"""#!/bin/sh
        [ "$1" = -shared ] && echo no room >&2 && exit 3
        exec {shutil.which("cc")} "$@"
    """)
    cc.chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    assert "cc failed with status 3: no room" in failure(capfd)
    Path("libmodel.so").write_text("old")
    assert main(["build", "m.mlir"]) == 1
    assert Path("libmodel.so").read_text() == "old" and not Path("model.h").exists()


def test_a_header_that_cannot_be_written_leaves_no_library(capfd):
    Path("out/model.h").mkdir(parents=True)
    assert main(["build", "m.mlir", "--output", "out"]) == 1
    assert "cannot write out/model.h" in capfd.readouterr().err
    assert os.listdir("out") == ["model.h"]
