"""A schedule in the IR is followed as it is written."""

import pytest

from hloom.cli import opt

MODULE = """
func.func @main(%x: tensor<100x4096xf32>) -> tensor<4096xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<100x4096xf32>, tensor<f32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}"""


@pytest.fixture
def emit_edited(tmp_path):
    def emit(old, new):
        path, output = tmp_path / "module.mlir", tmp_path / "output.mlir"
        path.write_text(MODULE)
        passes = ["--hloom-fuse", "--hloom-to-linalg", "--hloom-schedule"]
        assert opt.main([str(path), "--target", "avx2", *passes, "-o", str(output)]) == 0
        assert old in output.read_text()
        path.write_text(output.read_text().replace(old, new))
        passes = ["--hloom-plan-buffers", "--hloom-vectorize"]
        status = opt.main([str(path), "--target", "avx2", *passes, "-o", str(output)])
        return status, output.read_text()

    return emit


def test_an_edited_tile_is_emitted(emit_edited):
    status, text = emit_edited("tile = 16 : i64", "tile = 4 : i64")
    assert (status, "vector<4xf32>" in text, "vector<16xf32>" in text) == (0, True, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("strip = 16384", "strip = 64", "lacks 16384 bytes of 'strip'"),
        ('strategy = "reduction"', 'strategy = "guess"', "has no valid hloom.schedule: 'guess'"),
        ("streams =", "rivers =", "has no valid hloom.schedule: 'rivers'"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(emit_edited, capfd, old, new, message):
    assert emit_edited(old, new)[0] == 1
    assert message in capfd.readouterr().err
