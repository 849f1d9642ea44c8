import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hloom
from hloom.cache import keys, store
from hloom.cli import opt
from hloom.compiler import driver
from hloom.dialect import constants, graph
from hloom.dialect.passes import module_pass
from hloom.source import Source

T = "tensor<256x256xf32>"
X, W = np.random.default_rng(0).integers(-9, 9, (2, 256, 256)).astype(np.float32)
HEXADECIMAL = W.tobytes().hex()


def module(value, step="stablehlo.add %x, %w"):
    return f"""func.func @main(%x: {T}) -> {T} {{
      %w = stablehlo.constant {value} : {T}
      %y = {step} : {T}
      return %y : {T}
    }}"""


SMALL = module("dense<2.0>")


@pytest.fixture(autouse=True)
def work(cache, monkeypatch):
    """What compilations have done since the list was last cleared."""
    done = []

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given, **named: done.append(name) or original(*given, **named)
        )

    count(Source, "parse")
    count(driver, "build_image")
    return done


def again(work, source, **options):
    """The executable of a second compilation. `work` has what that one did."""
    hloom.compile(source, **options)
    assert "build_image" in work
    work.clear()
    return hloom.compile(source, **options)


def test_each_option_and_the_module_are_in_the_key(work):
    np.testing.assert_array_equal(again(work, SMALL, threads=1)(X), X + 2)
    assert not work
    changes = {"threads": 2, "fast_math": True, "logistic": "tanh", "target": "sse"}
    for name, value in {**changes, "disable": ["hloom-fuse"]}.items():
        again(work, SMALL, **{"threads": 1, name: value})
    np.testing.assert_array_equal(again(work, SMALL.replace("2.0", "3.0"), threads=1)(X), X + 3)


def test_switched_off_it_is_neither_read_nor_written(work, cache, monkeypatch):
    hloom.compile(SMALL)
    before = set(cache.iterdir())
    monkeypatch.setenv("HLOOM_CACHE", "0")
    again(work, SMALL)
    hloom.compile(module("dense<3.0>"))
    assert work.count("build_image") == 2 and set(cache.iterdir()) == before


def as_bytecode(text, folder):
    (folder / "m.mlir").write_text(text)
    opt.main([str(folder / "m.mlir"), "--emit-bytecode", "-o", str(folder / "m.mlirbc")])
    return Source("m.mlirbc", (folder / "m.mlirbc").read_bytes(), is_trusted=True)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("form", ["upper", "lower", "resource"])
def test_a_large_constant_comes_from_the_source(work, form, is_binary, tmp_path):
    blob = f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{HEXADECIMAL}" }} }} #-}}'
    text = {
        "upper": module(f'dense<"0x{HEXADECIMAL.upper()}">'),
        "lower": module(f'dense<"0x{HEXADECIMAL}">'),
        "resource": module("dense_resource<w>") + blob,
    }[form]
    source = as_bytecode(text, tmp_path) if is_binary else text
    np.testing.assert_array_equal(again(work, source)(X), X + W)
    assert not work and max(store.sizes()) < W.nbytes / 4


def test_a_constant_that_is_not_in_the_source_as_it_is_used_is_derived_again(work):
    np.testing.assert_array_equal(again(work, module(f"dense<{W.tolist()}>"))(X), X + W)
    assert work == ["parse"] and max(store.sizes()) < W.nbytes / 4


def test_the_key_covers_what_a_plugin_does(work):
    factor = 2

    @module_pass("scale")
    def scale(module, options):
        for op in graph.walk(module.operation):
            if op.name == "stablehlo.constant":
                op.attributes["value"] = constants.attribute(constants.read(op) * factor)

    text = module(f'dense<"0x{HEXADECIMAL}">')
    for factor in (2, 3):
        np.testing.assert_array_equal(again(work, text, plugins=scale)(X), X + W * factor)
        assert work == ["parse"] and max(store.sizes()) < W.nbytes / 4


def test_each_bound_has_an_entry(work):
    text = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = stablehlo.negate %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    for _ in range(2):
        negate = hloom.compile(text)
        for x in map(np.float32, map(np.arange, (3, 5, 600))):
            np.testing.assert_array_equal(negate(x), -x)
    assert work.count("build_image") == 2


def test_a_second_process_builds_no_code_and_imports_no_pass(tmp_path):
    script = """if True:
        import pickle, sys, numpy as np, hloom
        x = np.ones((256, 256), np.float32)
        print(hloom.compile(sys.argv[1])(x).mean(), pickle.load(sys.stdin.buffer)(x).mean())
        print(any(name.startswith(("hloom.transforms", "hloom.lowering")) for name in sys.modules))
    """
    command, stored = [sys.executable, "-c", script, SMALL], pickle.dumps(hloom.compile(SMALL))
    printed = [subprocess.check_output(command, input=stored).split() for _ in range(2)]
    assert printed == [[b"3.0", b"3.0", b"True"], [b"3.0", b"3.0", b"False"]]


def test_the_key_covers_the_source_of_hloom(monkeypatch, tmp_path):
    files = dict(keys._source_files())
    assert Path(files["hloom.transforms.fusion/policy.py"]).exists()
    (edited := tmp_path / "policy.py").write_text("# edited")
    before = keys.compiler()
    monkeypatch.setattr(
        keys, "_source_files", (files | {"hloom.transforms.fusion/policy.py": edited}).items
    )
    assert keys.compiler.__wrapped__() != before
    # This process still runs the old code, which must not be stored as the new code's.
    assert not keys._is_unchanged.__wrapped__(0)
