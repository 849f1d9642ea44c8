import gc
import io
import os
import resource
import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from hloom.cli import opt, outputs
from hloom.cli.main import main
from hloom.dialect.errors import Error

PLUGIN = Path(__file__).parents[4] / "examples" / "hard_tanh.py"
MODULE = """
func.func @main(%x: tensor<300xf32>) -> tensor<300xf32> {
  %0 = stablehlo.negate %x : tensor<300xf32>
  return %0 : tensor<300xf32>
}"""
X = np.arange(300, dtype=np.float32)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mlir").write_text(MODULE)
    Path("p.py").write_bytes(PLUGIN.read_bytes())
    np.save("x.npy", X)


def command(line):
    name, *words = line.split()
    return opt.main(words) if name == "opt" else main([name, *words])


def snapshot():
    return {path: path.read_bytes() for path in Path().iterdir()}


@contextmanager
def files_of_at_most(size):
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("line", ["run m.mlir -o y.npy", "run m.mlir -o y.npz", "opt m.mlir -o y"])
def test_a_full_disk_leaves_the_old_file(line, monkeypatch, capsys):
    Path(line.split()[-1]).write_text("old")
    before, write = snapshot(), outputs.write

    def on_a_full_disk(contents):
        with files_of_at_most(100):
            write(contents)

    monkeypatch.setattr(outputs, "write", on_a_full_disk)
    assert command(line) == 1
    gc.collect()
    assert "cannot write y" in capsys.readouterr().err
    assert snapshot() == before


def test_no_file_is_replaced_unless_all_can_be():
    Path("first").write_text("old")
    before = snapshot()
    with pytest.raises(Error, match="cannot write second"), files_of_at_most(100):
        outputs.write([(Path("first"), b"new"), (Path("second"), bytes(200))])
    with pytest.raises(Error, match="No space left"):
        outputs.write([(Path("first"), b"new"), (Path("/dev/full"), b"new")])
    assert snapshot() == before


@pytest.mark.parametrize(
    "line",
    [
        "explain m.mlir -o m.mlir",
        "explain m.mlir -i x.npy -o x.npy",
        "run m.mlir -o symbolic",
        "run m.mlir -o hard",
        "run m.mlir -i x.npy -o ./x.npy",
        "run m.mlir --load-plugin p.py -o p.py",
        "opt m.mlir -o m.mlir",
        "build model.h",
    ],
)
def test_an_input_is_never_replaced(line, capsys):
    os.symlink("m.mlir", "symbolic")
    os.link("m.mlir", "hard")
    Path("model.h").write_text(MODULE)
    before = snapshot()
    assert command(line) == 1
    assert "it is an input" in capsys.readouterr().err
    assert snapshot() == before


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o750])
def test_a_replaced_file_keeps_its_mode_and_links(mode):
    name = "y" * 255
    Path(name).touch()
    os.chmod(name, mode)
    os.symlink(name, "link")
    outputs.write([(Path("link"), b"new"), (Path("fresh"), b"new")])
    assert (Path(name).read_bytes(), os.readlink("link")) == (b"new", name)
    assert os.stat(name).st_mode & 0o777 == mode
    assert os.stat("fresh").st_mode == os.stat("m.mlir").st_mode


def test_a_pipe_is_written_and_not_replaced():
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_bytes()))
    reader.daemon = True
    reader.start()
    assert command("run m.mlir -i x.npy -o pipe") == 0
    reader.join()
    np.testing.assert_array_equal(np.load(io.BytesIO(received[0])), -X)


def test_a_redirected_descriptor_is_appended_to():
    with open("log", "ab", buffering=0) as log:
        log.write(b"old ")
        outputs.write([(Path(f"/dev/fd/{log.fileno()}"), b"new")])
    assert Path("log").read_bytes() == b"old new"


@pytest.mark.parametrize(("name", "cause"), [(".", "Is a directory"), ("loop", "symbolic links")])
def test_an_impossible_output_is_refused_at_once(name, cause):
    os.symlink("loop", "loop")
    with pytest.raises(Error, match=cause):
        outputs.check([Path(name)], [])


def test_an_archive_whose_order_is_unknown_is_refused(capsys):
    np.savez("mixed.npz", X, b=X)
    assert command("run m.mlir -i mixed.npz") == 1
    assert "mixes unnamed arrays with named ones, such as b" in capsys.readouterr().err


def test_several_results_may_go_to_one_device():
    Path("m.mlir").write_text("""!t = tensor<300xf32>
        func.func @main(%x: !t) -> (!t, !t, !t) { return %x, %x, %x : !t, !t, !t }""")
    assert command("run m.mlir --input x.npy -o /dev/null -o /dev/null -o y.npy") == 0
    np.testing.assert_array_equal(np.load("y.npy"), X)
