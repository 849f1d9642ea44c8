"""`hloom-opt --check-each`."""

from pathlib import Path

import jax
import pytest

from hloom.cli.opt import main

EXAMPLES = Path(__file__).parents[4] / "examples"
MODULE = """func.func @main(%x: tensor<33xf32>) -> tensor<33xf32> {
  %0 = stablehlo.subtract %x, %x : tensor<33xf32>
  %1 = stablehlo.tanh %x : tensor<33xf32>
  %2 = stablehlo.add %0, %1 : tensor<33xf32>
  %3 = stablehlo.logistic %2 : tensor<33xf32>
  return %3 : tensor<33xf32>
}"""
UNSOUND = """from hloom.rules import *
@rule(m.subtract(m.var("x"), m.var("x")), exactness=Exactness.EXACT)
def self_difference(x):
    return hlo.full_like(x, 0)
"""


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("unsound.py").write_text(UNSOUND)

    def run(*arguments, text=MODULE):
        Path("m.mlir").write_text(text)
        status = main(["m.mlir", "--check-each", "--hloom-pipeline", *arguments])
        return status, capfd.readouterr().err

    return run


@pytest.mark.parametrize("options", [[], ["--fast-math", "--logistic=tanh"]])
def test_the_built_in_passes_keep_results(check, options):
    assert check(*options) == (0, "")


def test_a_rounding_rule_is_no_change(check):
    assert check(text=(EXAMPLES / "gelu.mlir").read_text().replace("1024x3072", "8x9")) == (0, "")


def test_a_wrong_rule_is_traced_to_the_simplifier(check):
    status, err = check("--load-plugin=unsound.py")
    assert status == 1
    assert err.startswith("m.mlir: error: hloom-simplify changes @main: result 0 at")
    assert "was nan" in err
    assert err.endswith("rules that fired: self_difference\n")


def test_a_module_with_the_constants_of_other_exporters_is_checked(check, capfd):
    constant = "arith.constant dense<2.0>"
    Path("m.mlir").write_text(MODULE.replace("stablehlo.tanh %x", constant))
    assert main(["m.mlir", "--check-each", "--hloom-simplify", "--load-plugin=unsound.py"]) == 1
    assert "hloom-simplify changes @main" in capfd.readouterr().err


def test_the_first_of_two_wrong_passes_is_named(check):
    status, err = check("--load-plugin=unsound.py", f"--load-plugin={EXAMPLES / 'hard_tanh.py'}")
    assert (status, err.count("error:")) == (1, 1)
    assert "hard-tanh changes @main" in err


def test_dynamic_shapes_are_refused(check, capfd):
    Path("m.mlir").write_text(MODULE.replace("33x", "?x").replace("return %3", "return %0"))
    assert main(["m.mlir", "--check-each", "--cse"]) == 1
    assert "cannot check cse: @main has dynamic shapes" in capfd.readouterr().err


def test_a_new_layout_may_reorder_a_sum(check):
    def pooled(x, kernel):
        return jax.lax.conv(x, kernel, (1, 1), "SAME").sum((2, 3))

    shapes = (jax.ShapeDtypeStruct(s, "float32") for s in [(1, 16, 12, 12), (16, 16, 3, 3)])
    assert check(text=jax.jit(pooled).lower(*shapes).as_text()) == (0, "")


def test_a_module_without_kernels(check):
    text = "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> { return %x : tensor<3xf32> }"
    assert check(text=text) == (0, "")


@pytest.mark.parametrize("type_", ["i4", "f4E2M1FN"])
def test_sub_byte_arguments_and_results(check, type_):
    text = f"""!q = tensor<33x{type_}>  !f = tensor<33xf32>
    func.func @main(%x: !f, %q: !q) -> (!q, !f) {{
      %0 = stablehlo.convert %q : (!q) -> !f
      %1 = stablehlo.subtract %x, %x : !f
      %2 = stablehlo.add %0, %1 : !f
      %3 = stablehlo.negate %q : !q
      return %3, %2 : !q, !f
    }}"""
    assert check(text=text) == (0, "")
    status, err = check("--load-plugin=unsound.py", text=text)
    assert status == 1 and "hloom-simplify changes @main: result 1" in err
