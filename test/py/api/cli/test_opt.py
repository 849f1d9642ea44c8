import re

import pytest

from hloom.cli.opt import main
from hloom.compiler import pipeline

LOGISTIC = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.logistic %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}
"""


@pytest.fixture
def opt(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, text=LOGISTIC):
        (tmp_path / "m.mlir").write_text(text)
        return main(["m.mlir", *arguments]), *capfd.readouterr()

    return run


def test_help_lists_every_pass(capfd):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    listed = re.findall(r"^  --(hloom-[\w-]+) +\w", capfd.readouterr().out, re.MULTILINE)
    assert listed == [*(step.name for step in pipeline.PASSES), "hloom-pipeline"]


@pytest.mark.parametrize(
    ("arguments", "op"),
    [
        (["--hloom-expand-logistic"], "exponential"),
        (["--hloom-expand-logistic=strategy=tanh"], "tanh"),
        (["--hloom-expand-logistic", "--logistic", "tanh"], "tanh"),
        (["--pass-pipeline", "builtin.module(cse,hloom-expand-logistic{strategy=tanh})"], "tanh"),
        (["--hloom-expand-logistic", "--disable=hloom-expand-logistic"], "logistic"),
        (["--canonicalize=top-down=false max-iterations=1"], "logistic"),
        (["--chlo-legalize-to-stablehlo"], "logistic"),
    ],
)
def test_pass_options(opt, arguments, op):
    status, out, err = opt(*arguments)
    assert (status, err) == (0, "")
    assert re.findall(r"stablehlo\.(exponential|tanh|logistic)", out) == [op]


def test_the_whole_pipeline_is_dumped_and_timed(opt):
    status, out, err = opt(
        "--hloom-pipeline=threads=2", "--mlir-print-ir-after-all", "--mlir-timing"
    )
    names = [step.name for step in pipeline.PASSES]
    assert status == 0
    assert re.search(r"llvm\.func .*@hloom_main", out)
    assert re.findall(r"IR Dump After (\S+)", err) == names
    assert re.findall(r"%\)  (hloom\S+)", err) == names


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--hloom-normalise", "did you mean 'hloom-normalize'"),
        ("--hloom-outline=a=1", "takes no options"),
        ("--hloom-expand-logistic=stratgy=exp", "did you mean 'strategy'"),
        ("--hloom-expand-logistic=strategy=sine", "unknown logistic strategy"),
        ("--hloom-pipeline=threads=many", "cannot read the options"),
        ("--cse=a=1", "no such option a"),
        ("--pass-pipeline=cse", "has the form"),
        ("--pass-pipeline=builtin.module(func.func(hloom-simplify))", "cannot be nested"),
    ],
)
def test_wrong_passes(opt, argument, message):
    status, out, err = opt(argument)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_failed_piece_keeps_its_line_and_writes_no_file(opt, tmp_path):
    text = f"{LOGISTIC}// -----\n{LOGISTIC.replace('logistic', 'logistik')}"
    status, _, err = opt("--split-input-file", "-o", "out.mlir", text=text)
    assert status == 1
    assert err.startswith("m.mlir:7:8: error: ")
    assert not (tmp_path / "out.mlir").exists()


@pytest.mark.parametrize(
    ("comment", "complaints"),
    [
        ("expected-error @+1 {{undeclared SSA}}", []),
        ("expected-error @below {{undeclared SSA}}", []),
        ("expected-error-re @+1 {{use of {{[a-z]+}} SSA}}", []),
        ("expected-error @+1 {{another message}}", ["was not produced", "unexpected error"]),
        ("expected-error {{undeclared SSA}}", ["was not produced", "unexpected error"]),
        ("expected-warning @+1 {{undeclared SSA}}", ["was not produced", "unexpected error"]),
        ("no expectation", ["unexpected error"]),
    ],
)
def test_verify_diagnostics(opt, comment, complaints):
    text = f"func.func @main() {{ // {comment}\n  return %x : i32\n}}"
    status, _, err = opt("--verify-diagnostics", text=text)
    assert re.findall("was not produced|unexpected error", err) == complaints
    assert status == bool(complaints)


def test_an_invalid_regex_in_an_expectation_is_named(tmp_path, capfd):
    (tmp_path / "m.mlir").write_text("nonsense  // expected-error-re {{op {{(}} x}}")
    assert main([str(tmp_path / "m.mlir"), "--verify-diagnostics"]) == 1
    assert "has an invalid regex" in capfd.readouterr().err
