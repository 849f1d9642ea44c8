import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hloom

A = np.array([[4, 1], [1, 3]], np.float32)
UNUSED = np.zeros(5, np.int8)
MHLO = """func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = mhlo.add %x, %x : tensor<2x2xf32>
  %1 = "mhlo.transpose"(%0) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
"""  # noqa: E501
HLO = """HloModule double

ENTRY main {
  x = f32[2,2]{1,0} parameter(0)
  ROOT y = f32[2,2]{1,0} add(x, x)
}
"""


@jax.jit
def function(unused, a, key):
    return jnp.linalg.cholesky(a), jax.random.key_data(key) + 1


def lowered():
    return function.lower(UNUSED, A, jax.random.key(3))


def exported(**options):
    return jax.export.export(function, **options)(UNUSED, A, jax.random.key(3))


OBJECTS = {
    "Lowered": lowered,
    "Traced": lambda: function.trace(UNUSED, A, jax.random.key(3)),
    "Exported": exported,
    "Exported for two platforms": lambda: exported(platforms=["tpu", "cpu"]),
}
TEXTS = {
    "HLO": lambda: lowered().as_text("hlo"),
    "artifact with sdy": lambda: exported().mlir_module_serialized,
}


@pytest.mark.parametrize("form", OBJECTS | TEXTS)
def test_objects_take_every_argument_and_texts_those_that_they_name(form):
    executable = hloom.compile((OBJECTS | TEXTS)[form]())
    factor, data = executable(*[UNUSED] * (form in OBJECTS), A, np.array([0, 3], np.uint32))
    np.testing.assert_allclose(factor, np.linalg.cholesky(A), rtol=1e-6)
    np.testing.assert_array_equal(data, [1, 4])


@pytest.mark.parametrize("x64", [False, True])
def test_the_platform_index_reaches_inner_functions(x64):
    inner = jax.jit(lambda x: jax.lax.platform_dependent(x, cpu=jnp.negative, default=jnp.square))
    with jax.enable_x64(x64):
        both = jax.export.export(jax.jit(lambda x: inner(x) * 2), platforms=["tpu", "cpu"])(A)
    np.testing.assert_array_equal(hloom.compile(both)(A), -2 * A)


def test_hlo_that_xla_has_optimised():
    @jax.jit
    def program(x):
        doubled = jax.lax.fori_loop(0, 9, lambda _, x: x * 2, x)
        moved = x.transpose(2, 0, 1)
        return jnp.linalg.qr(moved)[1], (moved.reshape(2, 12) + 1).sum(1), jnp.sort(doubled, 1)

    x = np.random.default_rng(0).standard_normal((2, 3, 4), np.float32)
    text = program.lower(x).compile().as_text()
    assert all(f" {name}(" in text for name in ("fusion", "bitcast", "copy"))
    for actual, expected in zip(hloom.compile(text)(x), program(x), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_bitcast_follows_both_layouts():
    text = """ENTRY main {
      x = f32[2,3,4]{0,2,1} parameter(0)
      ROOT y = s32[6,2,2]{1,0,2} bitcast(x)
    }"""
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    expected = x.transpose(1, 2, 0).reshape(2, 6, 2).transpose(1, 2, 0).view(np.int32)
    np.testing.assert_array_equal(hloom.compile(text)(x), expected)


def test_a_module_that_calls_lapack_pickles():
    executable = pickle.loads(pickle.dumps(hloom.compile(jax.jit(jnp.linalg.inv).lower(A))))
    np.testing.assert_allclose(executable(A), np.linalg.inv(A), rtol=1e-6)


def test_a_lowered_is_left_as_it_was():
    source = lowered()
    before = source.as_text()
    hloom.compile(source)
    assert source.as_text() == before


@pytest.mark.parametrize("text", [MHLO, HLO, f"// a comment\n{HLO}"])
def test_text_forms(text):
    np.testing.assert_array_equal(hloom.compile(text)(A), 2 * A)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MHLO.replace("mhlo.add", "mhlo.ad"), "^<source>:2:8: .*mhlo.ad"),
        (HLO.replace("add(", "ad("), "<source> is not valid HLO: (?s:.*)ad"),
        (HLO.replace("add(x, x)", "constant({...})"), "^<source>:5:1: the elements of a constant"),
    ],
)
def test_bad_text_raises_and_prints_nothing(text, message, capfd):
    with pytest.raises(hloom.CompileError, match=message):
        hloom.compile(text)
    assert capfd.readouterr() == ("", "")


def test_only_mhlo_ops_need_jax():
    stablehlo = MHLO.replace("%0 = mhlo.add", "// %0 = mhlo.add %x\n%0 = stablehlo.add")
    stablehlo = stablehlo.replace('"mhlo.transpose"', '"stablehlo.transpose"').replace(
        "dense<[1, 0]> : tensor<2xi64>", 'array<i64: 1, 0>, mhlo.sharding = "mhlo.x"'
    )
    script = (
        "import sys; sys.modules['jax'] = None; import hloom\n"
        "for text in sys.argv[1:]: print(hloom.compile(text))"
    )
    command = [sys.executable, "-c", script, stablehlo, MHLO]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stdout.startswith("<hloom.Executable")
    assert "pip install 'hloom[jax]'" in ended.stderr.splitlines()[-1]
