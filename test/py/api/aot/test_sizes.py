import ctypes
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from c_libraries import build
from jax import export

from hloom.cli.main import main

WEIGHTS = np.random.default_rng(0).integers(-2, 3, (24, 300)).astype(np.float32)
BAD_SIZE = 4


def model(xp, x, mask):
    y = xp.where(mask[..., None], x, 0) @ WEIGHTS
    return y.sum(1), xp.concatenate([y[:, 1:, 0], y[:, :, 1]], 1)


def exported(function, *specs):
    scope = export.SymbolicScope()
    shapes = [jax.ShapeDtypeStruct(export.symbolic_shape(s, scope=scope), t) for s, t in specs]
    return export.export(jax.jit(function), platforms=["cpu"])(*shapes).mlir_module()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    text = exported(lambda *xs: model(jnp, *xs), ("b, n, 24", "f4"), ("b, n", bool))
    return build(tmp_path_factory.mktemp("sizes"), text, "--bound", "0.0=8", "--bound", "0.1=100")


def status(library, arrays, *sizes):
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    return ctypes.CDLL(library).model(*pointers, *map(ctypes.c_int64, sizes))


@pytest.mark.parametrize(("b", "n"), [(1, 2), (3, 17), (8, 100), (7, 99)])
def test_any_size_within_the_bounds(library, b, n):
    rng = np.random.default_rng(n)
    arguments = rng.integers(-3, 4, (b, n, 24)).astype("f4"), rng.random((b, n)) < 0.7
    expected = model(np, *arguments)
    results = [np.full(x.size + 64, 7, "f4") for x in expected]
    assert status(library, [*arguments, *results], b, n) == 0
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got, [*want.ravel(), *[7] * 64])


@pytest.mark.parametrize(("b", "n"), [(9, 5), (1, 101), (0, 5), (-1, 5), (1, 1), (2, 1 << 62)])
def test_a_size_out_of_range_writes_nothing(library, b, n):
    arrays = [np.full(100_000, 7, "f4") for _ in range(4)]
    assert status(library, arrays, b, n) == BAD_SIZE
    assert all((array == 7).all() for array in arrays)


def test_the_header_gives_ranges_and_lengths(library):
    header = library.with_name("model.h").read_text()
    assert "arg0_dim0  from 1 to 8\n *   arg0_dim1  from 2 to 100\n" in header
    assert "i1[arg0_dim0, arg0_dim1]" in header
    library.with_name("main.c").write_text("""#include "model.h"
        int main(void) {
          return model_ARG0_LENGTH(1 + 2, 5) != 360 || model_RESULT1_LENGTH(3, 5) != 27
              || model(0, 0, 0, 0, 3, 5) != 2;
        }""")
    flags = ["-std=c99", "-Wall", "-Werror", "-L.", "-lmodel", "-Wl,-rpath,."]
    subprocess.check_call(["cc", "main.c", *flags], cwd=library.parent)
    subprocess.check_call(["./a.out"], cwd=library.parent)


def test_the_header_grows_in_step_with_strided_windows(tmp_path):
    def pooled(x, y):
        for _ in range(6):
            x = jax.lax.reduce_window(x, 0.0, jax.lax.add, (3,), (2,), "SAME")
        return x, y

    text = exported(pooled, ("n", "f4"), ("m", "f4"))
    build(tmp_path, text, "--bound", "0.0=4000", "--bound", "1.0=9")
    assert (tmp_path / "model.h").stat().st_size < 30_000
    (tmp_path / "main.c").write_text("""#include "model.h"
        static float fixed[model_ARG0_LENGTH(4, 3)];
        int main(void) {
          for (int n = 1; n <= 4000; n++)
            if (model_RESULT0_LENGTH(n, 3) != (n + 63) / 64) return 1;
          return (int)fixed[3];
        }\n""")
    for compiler in (["cc", "-std=c99"], ["c++", "-std=c++11"]):
        flags = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
        subprocess.check_call([*compiler, "main.c", *flags], cwd=tmp_path)
        subprocess.check_call(["./a.out"], cwd=tmp_path)


def test_a_constraint_of_the_module_is_checked(tmp_path):
    text = exported(lambda x: x.reshape(-1, 4).sum(1), ("4 * n", "f4"))
    library = build(tmp_path, text, "--bound", "0.0=400")
    x, y = np.ones(12, "f4"), np.zeros(3, "f4")
    assert status(library, [x, y], 10) == BAD_SIZE
    assert status(library, [x, y], 12) == 0
    assert y.tolist() == [4, 4, 4]


def test_a_size_may_be_small_if_one_that_it_must_exceed_is(tmp_path):
    n, m = export.symbolic_shape("n, m", constraints=["n >= m"])
    shapes = [jax.ShapeDtypeStruct((size,), "f4") for size in (n, m)]
    text = export.export(jax.jit(lambda x, y: x[:m] + y), platforms=["cpu"])(*shapes).mlir_module()
    library = build(tmp_path, text, "--bound", "0.0=100", "--bound", "1.0=50")
    x, y, z = np.arange(5, dtype="f4"), np.ones(5, "f4"), np.zeros(5, "f4")
    assert status(library, [x, y, z], 3, 5) == BAD_SIZE
    assert status(library, [x, y, z], 5, 3) == 0
    assert z.tolist() == [1, 2, 3, 0, 0]
    assert "arg0_dim0  from 1 to 100" in library.with_name("model.h").read_text()


def test_bounds_in_the_module_serve(tmp_path):
    text = """!t = tensor<?xi32, #stablehlo.bounds<5>>
    func.func @main(%x: !t) -> !t { %y = stablehlo.add %x, %x : !t  return %y : !t }"""
    library, x, y = build(tmp_path, text), np.arange(6, dtype="i4"), np.zeros(6, "i4")
    assert status(library, [x, y], 6) == BAD_SIZE
    assert status(library, [x, y], 5) == 0
    assert y.tolist() == [0, 2, 4, 6, 8, 0]


@pytest.mark.parametrize(
    ("function", "flags", "message"),
    [
        (lambda x: x * 2, ["--bound", "0.0=8"], "give it as --bound 0.1=N"),
        (
            lambda x: jax.lax.pad(x, 0.0, [(0, 0, 1)] * 2),
            ["--bound", "0.0=8", "--bound", "0.1=8"],
            "so a library needs static shapes",
        ),
    ],
)
def test_refusals(tmp_path, capsys, function, flags, message):
    (tmp_path / "m.mlir").write_text(exported(function, ("a, b", "f4")))
    assert main(["build", str(tmp_path / "m.mlir"), "-o", str(tmp_path), *flags]) != 0
    assert message in capsys.readouterr().err
