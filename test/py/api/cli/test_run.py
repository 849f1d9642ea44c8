import ml_dtypes
import numpy as np
import pytest

from hloom.cli.main import main
from hloom.dialect.dtypes import DTYPES

MODULE = """
func.func @main(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.subtract %a, %b : tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func @swap(%a: tensor<3xf32>, %b: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  return %b, %a : tensor<3xf32>, tensor<3xf32>
}"""
A, B = np.array([[5, 7, 9], [1, 2, 3]], np.float32)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.mlir").write_text(MODULE)
    np.save("a.npy", A)
    np.save("b.npy", B)


def run(arguments):
    return main(["run", *arguments.split()])


def test_npy_in_and_out(capfd):
    assert run("m.mlir --input a.npy --input b.npy --output y") == 0
    np.testing.assert_array_equal(np.load("y"), A - B)
    assert capfd.readouterr() == ("", "")


def test_npz_keeps_its_order():
    np.savez_compressed("both.npz", z=A, a=B)
    assert run("m.mlir --entry swap -i both.npz -o y.npz") == 0
    with np.load("y.npz") as results:
        np.testing.assert_array_equal([results["arr_0"], results["arr_1"]], [B, A])
    assert run("m.mlir --entry swap -i y.npz -o p.npy -o q.npy") == 0
    np.testing.assert_array_equal([np.load("p.npy"), np.load("q.npy")], [A, B])


def test_results_are_printed(capfd):
    assert run("m.mlir -i a.npy -i b.npy") == 0
    assert capfd.readouterr() == ("result 0: tensor<3xf32>\n[4. 5. 6.]\n", "")


def test_random_inputs_are_seeded_and_announced(tmp_path, capfd):
    types = ["tensor<9xi1>", "tensor<9xui8>", "tensor<bf16>", "tensor<2xcomplex<f32>>"]
    arguments = ", ".join(f"%x{i}: {type_}" for i, type_ in enumerate(types))
    (tmp_path / "m.mlir").write_text(
        f"func.func @main({arguments}) -> ({', '.join(types)}) "
        f"{{ return %x0, %x1, %x2, %x3 : {', '.join(types)} }}"
    )
    printed = []
    for seed in (0, 0, 1):
        assert run(f"m.mlir --seed {seed}") == 0
        out, err = capfd.readouterr()
        assert f"random inputs (seed {seed})" in err
        printed.append(out)
    assert printed[0] == printed[1] != printed[2]


@pytest.mark.parametrize("name", ["bf16", "f16", "f8E4M3FN", "f8E5M2"])
def test_narrow_types_survive(name, tmp_path):
    type_, dtype = f"tensor<2x2x{name}>", DTYPES[name].numpy
    (tmp_path / "m.mlir").write_text(
        f"func.func @main(%x: {type_}) -> {type_} {{"
        f"%0 = stablehlo.reverse %x, dims = [0] : {type_} return %0 : {type_} }}"
    )
    x = np.asfortranarray(np.array([[1.5, -2], [0.25, 3]]).astype(dtype))
    np.save("x.npy", x)
    assert run("m.mlir -i x.npy -o y.npy") == 0
    np.testing.assert_array_equal(np.load("y.npy").view(dtype), x[::-1])


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.mlir", "cannot read absent.mlir"),
        ("a.npy", "neither UTF-8 text nor MLIR bytecode"),
        ("m.mlir --entry other", "it has @main, @swap"),
        ("m.mlir --threads 0", "threads must be"),
        ("m.mlir --seed -1", "seed cannot be negative"),
        ("m.mlir -i a.npy", "takes 2 arguments, but got 1"),
        ("m.mlir -i a.npy -i absent.npy", "cannot read absent.npy"),
        ("m.mlir -i a.npy -i narrow.npy", "argument 1 of @main expects tensor<3xf32>"),
        ("m.mlir -i a.npy -i m.mlir", "no .npy header"),
        ("m.mlir -i a.npy -i cut.npy", "cannot read cut.npy"),
        ("m.mlir -i cut.npz", "cannot read cut.npz"),
        ("m.mlir -i a.npy -i pickle.npy", "cannot read pickle.npy"),
        ("m.mlir -i pickle.npz", "cannot read pickle.npz"),
        ("m.mlir --entry swap", "@swap has 2 results"),
        ("m.mlir --entry swap -o y.npy", "same --output"),
        ("m.mlir --entry swap -i a.npy -i b.npy -o absent/z.npy", "cannot write absent/z.npy"),
    ],
)
def test_failures_take_one_line_and_change_no_file(arguments, message, tmp_path, capfd):
    np.save("narrow.npy", B.astype(ml_dtypes.bfloat16))
    np.save("pickle.npy", np.array([Trap()]))
    np.savez("pickle.npz", np.array([Trap()]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-2])
    (tmp_path / "cut.npz").write_bytes((tmp_path / "pickle.npz").read_bytes()[:-30])
    (tmp_path / "y.npy").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(f"-o y.npy {arguments}") == 1
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith("hloom: error: ")
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
