import copy
import gc
import hashlib
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import tracemalloc
import weakref
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import hloom
from hloom import pickling
from hloom.compiler import driver, plugins
from hloom.dialect.passes import Options
from hloom.dialect.target import SSE, host
from hloom.source import held
from hloom.storage import recipe

HARD_TANH = Path(__file__).parents[3] / "examples" / "hard_tanh.py"
TANH = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.tanh %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}"""
X = np.float32([-2, 0.5, 3])


@pytest.fixture(autouse=True)
def builds(monkeypatch):
    """The options of each compilation, in what looks like a new process."""
    monkeypatch.setattr(pickling, "_alive", weakref.WeakValueDictionary())
    monkeypatch.setattr(pickling, "_recent", OrderedDict())
    seen, build = [], driver.build

    def record(source, entry, options, *rest, **more):
        seen.append(options)
        return build(source, entry, options, *rest, **more)

    monkeypatch.setattr(driver, "build", record)
    return seen


@pytest.fixture(scope="module")
def stored():
    return hloom.compile(TANH).__reduce__()[1][0]


def variant(stored, **changes):
    given, artifact = recipe.decode(stored)
    return recipe.encode(replace(given, **changes), artifact)


def test_a_pickle_of_version_1_still_opens(builds):
    executable = pickle.loads((Path(__file__).parent / "pickles/version_1.pickle").read_bytes())
    y = np.float32([0.5, -2])
    squares, total = executable(X, y)
    np.testing.assert_array_equal(squares, X * X)
    np.testing.assert_allclose(total, special.erf(y) * [3, 4] + [1, 2] + y.clip(-1, 1), rtol=1e-6)
    assert builds == [Options(3, True, "tanh", frozenset(["hloom-fuse"]), SSE)]
    assert repr(executable).startswith("<hloom.Executable @stored(tensor<?xf32>, ")


@pytest.mark.parametrize("is_new", [False, True])
def test_ops_of_other_dialects(is_new):
    path = Path(__file__).parent / "pickles/version_1_dialects.pickle"
    data = pickle.dumps(hloom.compile(path.with_suffix(".mlir"))) if is_new else path.read_bytes()
    assert (b"shape_of" in data) != is_new
    x, y = np.float32([[0, 1, 2], [-1, 0.5, 0]]), np.float32([0.25, -1, -3])
    errors, steps = pickle.loads(data)(x, y)
    np.testing.assert_allclose(errors, special.erf(x + y), rtol=1e-6)
    assert steps.tolist() == [0, 1, 2, 3]


def test_another_process_needs_neither_the_module_nor_the_plugin_file(tmp_path):
    module, plugin = tmp_path / "m.mlir", tmp_path / "plugin.py"
    module.write_text(TANH)
    plugin.write_bytes(HARD_TANH.read_bytes())
    executable = hloom.compile(module, plugins=[plugin])
    module.unlink()
    plugin.unlink()
    script = "import pickle, sys; f, x = pickle.load(sys.stdin.buffer); print(f(x).tolist())"
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((executable, X))
    )
    assert output == b"[-1.0, 0.5, 1.0]\n"


def test_the_worker_chooses_threads_and_target(builds, monkeypatch):
    monkeypatch.setenv("HLOOM_NUM_THREADS", "5")
    data = pickle.dumps(hloom.compile(TANH))
    assert recipe.decode(pickle.loads(data).__reduce__()[1][0])[0].target is None
    assert pickle.dumps(pickle.loads(data)) == data
    monkeypatch.setattr(pickling, "_alive", {})
    monkeypatch.setenv("HLOOM_NUM_THREADS", "7")
    pickle.loads(data)
    assert builds[-1] == Options(threads=7, target=host())


def test_equal_compilations_give_equal_pickles():
    disable = ["hloom-fuse", "hloom-simplify"]
    first, second = (hloom.compile(TANH, disable=names) for names in (disable, disable[::-1]))
    assert pickle.dumps(first) == pickle.dumps(first) == pickle.dumps(second)


def test_a_pickle_compiles_once(stored, builds):
    def call(_):
        return pickling.load(bytes(bytearray(stored)))(X)

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(call, range(16)))
    gc.collect()
    np.testing.assert_allclose([*results, call(0)], [np.tanh(X)] * 17, rtol=1e-6)
    assert len(builds) == 1


@pytest.mark.parametrize("limit", ["MAX_KEPT", "MAX_KEPT_BYTES"])
def test_the_cache_drops_the_least_recent(stored, builds, monkeypatch, limit):
    a, b, c = (variant(stored, name=name) for name in "abc")
    monkeypatch.setattr(pickling, limit, 2 if limit == "MAX_KEPT" else 2 * len(a))
    first, second, _, _ = (weakref.ref(pickling.load(data)) for data in (a, b, a, c))
    assert first() is not None and second() is None
    assert len(builds) == 3


def test_a_disabled_rule_may_be_gone(stored, builds):
    pickling.load(variant(stored, disable=("hloom-fuse", "rule_of_an_old_release")))
    assert builds[0].disable == {"hloom-fuse"}


def test_a_newer_version_is_refused(stored):
    with pytest.raises(hloom.Error, match=r"format version 2, .* up to version 1; upgrade"):
        pickling.load(stored[:8] + struct.pack("<I", 2) + stored[12:])


def test_any_damage_is_noticed(stored):
    pickling.load(stored)
    flipped = [stored[:i] + bytes([stored[i] ^ 1]) + stored[i + 1 :] for i in range(len(stored))]
    truncated = [stored[:i] for i in range(len(stored))]
    no_sections = stored[:12] + hashlib.sha256().digest()
    for data in [*flipped, *truncated, stored + b"\0", no_sections, None]:
        with pytest.raises(hloom.Error, match=r"is corrupt|format version"):
            pickling.load(data)


def test_an_artifact_of_a_newer_stablehlo_is_refused(stored):
    given, artifact = recipe.decode(stored)
    assert b"tanh_v2" in artifact
    with pytest.raises(hloom.Error, match=r"not a readable artifact"):
        pickling.load(recipe.encode(given, artifact.replace(b"tanh_v2", b"tanh_v9")))


def test_a_plugin_object_cannot_travel_but_can_be_copied():
    executable = hloom.compile(TANH, plugins=plugins.load(HARD_TANH)[0].passes)
    with pytest.raises(hloom.Error, match=r"cannot pickle @main: its plugin .* as an object"):
        pickle.dumps(executable)
    for duplicate in (copy.copy(executable), copy.deepcopy([executable])[0]):
        np.testing.assert_array_equal(duplicate(X), X.clip(-1, 1))


def test_a_large_module_is_not_held_in_memory(tmp_path):
    path = tmp_path / "m.mlir"
    path.write_bytes(TANH.encode() + b"\n//" + b"x" * held._SPILL_BYTES)
    hloom.compile(TANH)
    descriptors = len(os.listdir("/proc/self/fd"))
    tracemalloc.start()
    executable = hloom.compile(path)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < held._SPILL_BYTES / 8
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(executable))(X), executable(X))
    assert len(os.listdir("/proc/self/fd")) <= descriptors


@pytest.mark.parametrize("folder", ["", "missing"])
def test_held_bytes_come_back_with_or_without_a_file(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / folder))
    monkeypatch.setattr(held, "_SPILL_BYTES", 10)
    monkeypatch.setattr(held, "_READ_BYTES", 100)
    data = bytes(range(256))
    assert held.Held(data).read() == data
    assert not list(tmp_path.iterdir())
