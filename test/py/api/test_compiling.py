import gc
import runpy
from pathlib import Path

import numpy as np
import pytest

import hloom
from hloom.compiler import driver, pipeline
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.dialect.target import TARGETS
from hloom.source import Source

ROOT = Path(__file__).parents[3]

FUNCTIONS = """
func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {
  %0 = stablehlo.negate %x : tensor<3xi32>
  return %0 : tensor<3xi32>
}
func.func @"two results"(%x: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %0 = call @main(%x) : (tensor<3xi32>) -> tensor<3xi32>
  %1 = call @double(%x) : (tensor<3xi32>) -> tensor<3xi32>
  return %0, %1 : tensor<3xi32>, tensor<3xi32>
}
func.func private @double(%x: tensor<3xi32>) -> tensor<3xi32> {
  %0 = stablehlo.add %x, %x : tensor<3xi32>
  return %0 : tensor<3xi32>
}
func.func @unsupported() {
  stablehlo.custom_call @mystery() : () -> ()
  return
}"""
X = np.array([1, -2, 3], np.int32)

LOOKUP = """
func.func @main(%table: tensor<9x21xf32>, %ids: tensor<5xi32>) -> tensor<5x21xf32> {
  %rows = "stablehlo.gather"(%table, %ids) {
    dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 21>
  } : (tensor<9x21xf32>, tensor<5xi32>) -> tensor<5x21xf32>
  %three = stablehlo.constant dense<3.0> : tensor<5x21xf32>
  %cube = stablehlo.power %rows, %three : tensor<5x21xf32>
  %result = stablehlo.logistic %cube : tensor<5x21xf32>
  return %result : tensor<5x21xf32>
}"""


def check_lookup(executable):
    table = np.random.default_rng(0).uniform(-1, 1, (9, 21)).astype(np.float32)
    ids = np.array([3, 0, 8, -4, 40], np.int32)
    expected = 1 / (1 + np.exp(-(table[ids.clip(0, 8)].astype(np.float64) ** 3)))
    np.testing.assert_allclose(executable(table, ids), expected, rtol=2e-6)


def test_any_function_can_be_the_entry(capfd):
    np.testing.assert_array_equal(hloom.compile(FUNCTIONS)(X), -X)
    np.testing.assert_array_equal(hloom.compile(FUNCTIONS, entry="double")(X), 2 * X)
    results = hloom.compile(FUNCTIONS, entry="two results")(X)
    assert isinstance(results, tuple)
    np.testing.assert_array_equal(results, [-X, 2 * X])
    assert capfd.readouterr() == ("", "")


def test_a_missing_entry_lists_the_public_functions():
    listed = "no function @predict; it has @main, @two results, @unsupported$"
    with pytest.raises(hloom.CompileError, match=listed):
        hloom.compile(FUNCTIONS, entry="predict")


def test_executable():
    executable = hloom.compile(FUNCTIONS, entry="double")
    assert isinstance(executable, hloom.Executable)
    assert repr(executable) == "<hloom.Executable @double(tensor<3xi32>) -> (tensor<3xi32>)>"
    out = np.zeros_like(X)
    assert executable(X, out=out) is out
    np.testing.assert_array_equal(out, 2 * X)
    with pytest.raises(hloom.ArgumentError, match="argument 0 of @double"):
        executable(X.astype(np.int64))


def test_an_executable_keeps_no_context(monkeypatch):
    monkeypatch.setattr(driver, "_SMALL_BYTES", 0)
    hloom.compile(FUNCTIONS)
    gc.collect()
    before = ir.Context._get_live_count()
    executable = hloom.compile(FUNCTIONS)
    gc.collect()
    assert ir.Context._get_live_count() <= before
    np.testing.assert_array_equal(executable(X), -X)


@pytest.mark.parametrize(
    "options",
    [
        {"threads": 3, "fast_math": True, "logistic": "tanh"},
        *({"target": name} for name in TARGETS),
        *({"disable": [step.name]} for step in pipeline.PASSES if step.optional),
    ],
    ids=str,
)
def test_options_keep_the_meaning(options):
    check_lookup(hloom.compile(LOOKUP, **options))


@pytest.mark.parametrize("last", ["hloom-expand-logistic", "hloom-fuse", "hloom-partition"])
def test_the_output_of_a_stablehlo_pass_compiles(last):
    names = [step.name for step in pipeline.PASSES]
    with new_context():
        module = Source.of(LOOKUP).parse()
        for step in pipeline.PASSES[: names.index(last) + 1]:
            step.run(module, Options(threads=2))
        text = str(module)
    check_lookup(hloom.compile(text))


def test_the_gelu_example():
    numpy_gelu = runpy.run_path(str(ROOT / "examples/gelu.py"))["numpy_gelu"]
    x = 2 * np.random.default_rng(0).standard_normal((1024, 3072), dtype=np.float32)
    result = hloom.compile(ROOT / "examples/gelu.mlir")(x)
    assert np.abs(result - numpy_gelu(x.astype(np.float64))).max() < 3e-6


@pytest.mark.slow
def test_documented_python_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    code = Path("docs/api.md").read_text().split("```python\n")[1].split("```")[0]
    names = {}
    exec(code, names)
    numpy_gelu = runpy.run_path("examples/gelu.py")["numpy_gelu"]
    np.testing.assert_allclose(names["y"], numpy_gelu(names["x"]), atol=1e-5)
