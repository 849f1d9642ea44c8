"""A lit test fails if any one choice of the schedule, or any optional pass, is left out."""

import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from hloom.cli import opt
from hloom.compiler.pipeline import PASSES
from hloom.lowering.schedule.choices import Choice

LIT = Path(__file__).parents[3] / "lit" / "lowering"
TEXTS = [path.read_text() for path in sorted(LIT.rglob("*.mlir"))]


def passes_filecheck(text, piece, folder, *flags):
    run = " ".join(re.findall(r"^// RUN: (.*?)\\?$", text, re.MULTILINE))
    source, output = folder / "piece.mlir", folder / "output.mlir"
    source.write_text(piece)
    compiler, checker = (
        shlex.split(command.replace("%s", shlex.quote(str(source))))[1:]
        for command in run.split("|")[:2]
    )
    assert not opt.main([*compiler, *flags, "-o", str(output)])
    prefixes = takewhile(lambda word: word.startswith("--check"), checker[1:])
    filecheck = [Path(sys.executable).with_name("filecheck"), checker[0], *prefixes]
    return not subprocess.run(filecheck, input=output.read_bytes(), capture_output=True).returncode


@pytest.mark.parametrize("choice", Choice)
def test_each_has_a_case_and_a_near_miss(choice):
    assert any(f"func.func @{choice}(" in text for text in TEXTS)
    assert any(f"func.func @{choice}__not_" in text for text in TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("choice", Choice)
def test_its_case_fails_without_it(choice, tmp_path):
    label = f"func.func @{choice}("
    text = next(text for text in TEXTS if label in text)
    piece = next(piece for piece in text.split("// -----") if label in piece)
    assert passes_filecheck(text, piece, tmp_path)
    assert not passes_filecheck(text, piece, tmp_path, "--disable", choice)


@pytest.mark.slow
@pytest.mark.parametrize("flag", [f"--{step.name}" for step in PASSES if step.optional])
def test_a_case_fails_without_a_pass(flag, tmp_path):
    texts = (path.read_text() for path in sorted(LIT.parent.rglob("*.mlir")))
    first_run = re.compile(rf"\A// RUN: hloom-opt[^|]*? ({flag}\b\S*)")
    assert any(
        passes_filecheck(text, text, tmp_path)
        and not passes_filecheck(text.replace(found[1], "", 1), text, tmp_path)
        for text in texts
        if "%S" not in text and (found := first_run.search(text))
    )
