import os
import pty
import select
import sys
import tty
from pathlib import Path

import pytest

import hloom
from hloom.cli.main import main
from hloom.compiler import progress
from hloom.dialect.passes import module_pass

MODULE = Path(__file__).parents[4] / "examples" / "gelu.mlir"
END = "<end>"


class Terminal:
    def __init__(self):
        self.screen, device = pty.openpty()
        tty.setraw(device)
        self.stream = open(device, "w")  # noqa: SIM115

    def read(self):
        self.stream.write(END)
        self.stream.flush()
        text = ""
        while not text.endswith(END):
            text += os.read(self.screen, 4096).decode()
        return text.removesuffix(END)


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    made.stream.close()
    os.close(made.screen)


def use(monkeypatch, stream, quiet_seconds):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)


def visible(text):
    line = ""
    for part in text.split("\r"):
        line = part + line[len(part) :]
    return line.strip()


def test_stages_are_shown_and_erased(terminal, monkeypatch):
    use(monkeypatch, terminal.stream, 0)
    hloom.compile(MODULE)
    text = terminal.read()
    stages = ["reading the module", "hloom-normalize", "hloom-vectorize", "generating machine code"]
    assert sorted(stages, key=text.index) == stages
    assert visible(text) == ""


def test_an_error_has_the_line_to_itself(terminal, monkeypatch):
    use(monkeypatch, terminal.stream, 0)
    assert main(["run", str(MODULE), "--entry", "absent"]) == 1
    text = terminal.read()
    assert "reading the module" in text
    assert visible(text) == "hloom: error: the module has no function @absent; it has @main"


def test_a_stage_appears_while_it_runs(terminal, monkeypatch):
    use(monkeypatch, terminal.stream, 0.2)
    seen = []

    @module_pass("wait-until-shown")
    def wait(module, options):
        text = b""
        while b"wait-until-shown" not in text and select.select([terminal.screen], [], [], 30)[0]:
            text += os.read(terminal.screen, 4096)
        seen.append(text)

    hloom.compile(MODULE, plugins=[wait])
    assert seen[0].endswith(b"wait-until-shown")


def test_only_what_could_outlast_the_quiet_time_is_shown(terminal, monkeypatch):
    use(monkeypatch, terminal.stream, 1000)
    hloom.compile(MODULE)
    assert terminal.read() == ""
    with progress.tracking() as tracked:
        tracked.enter("holding the GIL", blocking_seconds=1000)
        assert terminal.read() == "hloom: holding the GIL"


def test_nothing_is_written_elsewhere(monkeypatch, capfd):
    use(monkeypatch, sys.stderr, 0)
    hloom.compile(MODULE)
    use(monkeypatch, None, 0)
    hloom.compile(MODULE)
    assert capfd.readouterr() == ("", "")
