import io
import re
import subprocess
import sys

import numpy as np
import pytest

import hloom
from hloom.dialect.bindings import stablehlo
from hloom.dialect.context import new_context
from hloom.source import Source

NEGATE = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.negate %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}
"""
CUSTOM_CALL = NEGATE.replace("negate %x :", "custom_call @mystery(%x) : (tensor<3xf32>) ->")


def bytecode():
    buffer = io.BytesIO()
    with new_context():
        Source.of(NEGATE).parse().operation.write_bytecode(buffer)
    return buffer.getvalue()


def artifact():
    with new_context():
        module = Source.of(NEGATE).parse()
        return stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version())


FORMS = {
    "str": lambda: NEGATE,
    "str with BOM": lambda: "\ufeff" + NEGATE,
    "BOM and CRLF": lambda: NEGATE.replace("\n", "\r\n").encode("utf-8-sig"),
    "brackets in a comment": lambda: f"// {'(' * 1000}\n{NEGATE}",
    "bytecode": bytecode,
    "artifact": artifact,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_compiles(form):
    x = np.array([1, -2, 3], np.float32)
    np.testing.assert_array_equal(hloom.compile(FORMS[form]())(x), -x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "", "no function @main; it defines none"),
        (lambda: None, "not NoneType"),
        (lambda: abs, r"use hloom.jit\(f\)"),
        (lambda: "out/model.stablehlo", "pass Path"),
        (lambda: "model.mlir", r"pass Path\('model.mlir'\)"),
        (lambda: NEGATE.replace("negate", "negat"), "^<source>:2:8: .*negat"),
        (lambda: NEGATE.replace("-> tensor<3xf32>", "-> tensor<4xf32>"), "^<source>:3:3: "),
        (lambda: NEGATE.encode("utf-16"), "neither UTF-8 text nor MLIR bytecode"),
        (lambda: b"\xff\xfe\x80 func", "^<source>:1:1: "),
        (lambda: "module {" * 100_000, "nests brackets"),
        (lambda: bytecode()[:-20], "^<source>"),
        (lambda: artifact()[:-20], "not a readable artifact"),
    ],
)
def test_bad_sources_raise_and_print_nothing(make, message, capfd):
    with pytest.raises(hloom.CompileError, match=message):
        hloom.compile(make())
    assert capfd.readouterr() == ("", "")


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "my model.mlir"
    with pytest.raises(hloom.CompileError, match=r"cannot read .*my model\.mlir: No such file"):
        hloom.compile(path)
    path.write_bytes(CUSTOM_CALL.replace("\n", "\r\n").encode("utf-8-sig"))
    with pytest.raises(hloom.UnsupportedError, match=f"^{re.escape(str(path))}:2:8: .*@mystery"):
        hloom.compile(path)


@pytest.mark.parametrize(
    ("location", "suffix"),
    [("unknown", ""), ('"f(x"("model.py":12:4)', " (from model.py:12:4)")],
)
def test_errors_name_the_line_whatever_the_op_says(location, suffix):
    text = f"#loc1 = loc({location})\n" + CUSTOM_CALL.replace("\n  return", " loc(#loc1)\n  return")
    with pytest.raises(hloom.UnsupportedError) as caught:
        hloom.compile(text)
    expected = "<source>:3:8: stablehlo.custom_call @mystery is not supported"
    assert str(caught.value) == expected + suffix


def test_reading_bytecode_never_forks():
    """A fork would run the handlers of libraries such as OpenBLAS, which wait for their threads."""
    script = """if True:
        import ctypes, sys, hloom
        handler = ctypes.CFUNCTYPE(None)(lambda: print("forked", flush=True))
        ctypes.CDLL(None).__register_atfork(handler, None, None, None)
        print(hloom.compile(sys.stdin.buffer.read()))"""
    ended = subprocess.run([sys.executable, "-c", script], input=artifact(), capture_output=True)
    assert ended.stdout.startswith(b"<hloom.Executable"), ended.stderr


def test_bytecode_is_checked_once_unless_it_is_trusted(monkeypatch):
    checked = Source("m", bytecode())
    with new_context():
        checked.parse()
        monkeypatch.setattr(sys, "executable", "/nonexistent")
        checked.parse()
        Source("m", bytecode(), is_trusted=True).parse()
        with pytest.raises(hloom.Error, match="cannot start '/nonexistent' to check bytecode"):
            Source("m", bytecode()).parse()


def test_an_artifact_that_does_not_name_its_producer():
    version = f"StableHLO_v{stablehlo.get_current_version()}".encode()
    assert hloom.compile(artifact().replace(version, b"MLIRxxx-trunk"))(np.ones(3, "f4"))[0] == -1


@pytest.mark.parametrize(
    "op", ["stablehlo.exp10 %x :", '"stablehlo.exp10"(%x) : (tensor<3xf32>) ->']
)
def test_an_unknown_op_may_be_newer(op):
    message = r"^<source>:2:\d+: stablehlo.exp10 is misspelt, or newer than StableHLO 1"
    with pytest.raises(hloom.UnsupportedError, match=message):
        hloom.compile(NEGATE.replace("stablehlo.negate %x :", op))
