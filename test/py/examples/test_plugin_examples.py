"""The plugins in examples/, and the tutorial that quotes them."""

import re
from pathlib import Path

import numpy as np

import hloom
from hloom.cli.main import main

ROOT = Path(__file__).parents[3]
RULE, PASS = ROOT / "examples" / "select_as_abs.py", ROOT / "examples" / "hard_tanh.py"
LIT = ROOT / "test" / "lit" / "examples" / "select_as_abs.mlir"


def test_the_rule_passes_its_check(capfd):
    assert main(["check-rules", str(RULE), "--example", str(LIT), "--dtypes", "i8,i64,f32"]) == 0
    assert capfd.readouterr().out == "ok: select_as_abs is exact on 3 programs\n"


def test_the_first_draft_of_the_rule_fails_on_negative_zero(tmp_path, capfd):
    draft = tmp_path / "draft.py"
    draft.write_text(RULE.read_text().replace(".where(m.is_signed)", ""))
    assert main(["check-rules", str(draft), "--dtypes", "f32"]) == 1
    assert re.match(r"FAILED: rule select_as_abs .* was -0.0, and is 0.0", capfd.readouterr().out)


def test_the_pass():
    module = """func.func @main(%x: tensor<7xf32>) -> tensor<7xf32> {
      %0 = stablehlo.tanh %x : tensor<7xf32>
      return %0 : tensor<7xf32>
    }"""
    x = np.linspace(-2, 2, 7, dtype=np.float32)
    np.testing.assert_array_equal(hloom.compile(module, plugins=[PASS])(x), np.clip(x, -1, 1))


def test_the_tutorial_quotes_the_files():
    tutorial = (ROOT / "docs" / "writing-a-rule.md").read_text()
    assert RULE.read_text().partition("\n\n\n")[2] in tutorial
    assert PASS.read_text().partition("\n\n")[2] in tutorial
    assert LIT.read_text().split("\n\n")[1] in tutorial
