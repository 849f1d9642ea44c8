import runpy
import sys
from types import ModuleType

import numpy as np
import pytest

import hloom
from hloom.cli import main as hloom_command
from hloom.cli import opt
from hloom.compiler import plugins
from hloom.compiler.pipeline import Pipeline
from hloom.rules import Exactness, graph, hlo, ir, m, module_pass, rule

MODULE = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.floor %x : tensor<3xf32>
  %1 = stablehlo.negate %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}"""
X = np.array([0.5, 1.25, -2.5], np.float32)

# Both change the result, which shows whether they ran.
PLUGIN = """from __future__ import annotations
from dataclasses import dataclass
from hloom.rules import *
from hloom.transforms.simplify.rules.identities import identity_reshape

@dataclass
class Settings:
    name: str

@rule(m.floor(m.var("x")), exactness=Exactness.EXACT)
def floor_as_ceil(x):
    return hlo.ceil(x)

@module_pass("drop-negate")
def drop_negate(module, options):
    for op in graph.walk(module.operation):
        if op.name == "stablehlo.negate":
            graph.replace(op, list(op.operands))
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.mlir").write_text(MODULE)
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


def floor_rule(build):
    build.__name__ = "mine"
    return rule(m.floor(m.var("x")), exactness=Exactness.EXACT)(build)


def test_every_form_of_plugin_reaches_only_its_own_compilation(plugin):
    module = ModuleType("mine")
    vars(module).update(runpy.run_path(str(plugin)))
    objects = [module.floor_as_ceil, module.drop_negate]
    for given in (plugin, ["mine.py", plugin], [module], iter(objects), [module, *objects]):
        assert hloom.compile(MODULE, plugins=given)(X).tolist() == np.ceil(X).tolist()
    assert hloom.compile(MODULE)(X).tolist() == (-np.floor(X)).tolist()
    assert not [name for name in sys.modules if name.startswith("hloom_plugin")]
    with pytest.raises(hloom.Error, match="unknown pass or rule"):
        hloom.compile(MODULE, disable=["floor_as_ceil"])


def test_disable(plugin):
    for name, expected in {"floor_as_ceil": np.floor(X), "drop-negate": -np.ceil(X)}.items():
        assert hloom.compile(MODULE, plugins=plugin, disable=name)(X).tolist() == expected.tolist()
    with pytest.raises(hloom.Error, match="did you mean 'floor_as_ceil'"):
        hloom.compile(MODULE, plugins=plugin, disable="flor_as_ceil")


def test_dynamic_shapes_use_the_file_as_it_was(plugin):
    executable = hloom.compile(MODULE.replace("3x", "?x"), plugins=[plugin])
    plugin.unlink()
    for x in (X, X[:1], X[:0]):
        assert executable(x).tolist() == np.ceil(x).tolist()


def test_a_plugin_can_be_rebuilt_from_its_source(plugin):
    (first,) = plugins.load(plugin)
    again = plugins.Plugin.from_source(first.name, first.source)
    assert Pipeline([again]).rules[0].name == "floor_as_ceil"


def test_a_plugin_rule_comes_before_the_built_in_ones():
    @rule(m.floor(m.floor(m.var("x"))), exactness=Exactness.EXACT)
    def mine(x):
        return x

    twice = MODULE.replace("negate", "floor")
    assert hloom.compile(twice, plugins=mine)(X).tolist() == X.tolist()


def test_a_rule_may_build_ops_that_need_normalising():
    squared = floor_rule(lambda x: ir.Operation.create("chlo.square", [x.type], [x]).result)
    assert hloom.compile(MODULE, plugins=squared)(X).tolist() == (-X * X).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read plugin bad.py: No such file"),
        ("def f(:", r"plugin bad.py raised SyntaxError: .*line 1"),
        ("\n1 / 0", r"plugin bad.py raised ZeroDivisionError: .* \(bad.py, line 2\)"),
        ("raise SystemExit(3)", "plugin bad.py raised SystemExit"),
        ("x = 1", "plugin bad.py defines nothing"),
        (PLUGIN, "plugin bad.py defines floor_as_ceil, and so does plugin mine.py"),
        (PLUGIN.replace("floor_as_ceil", "neutral_term"), "neutral_term, and so does hloom"),
        (PLUGIN.replace("Exactness.EXACT", "'exact'"), "exactness is Exactness.EXACT"),
        (PLUGIN.replace('("drop-negate")', ""), "a pass is named like a flag"),
    ],
)
def test_faulty_files(plugin, text, message):
    if text is not None:
        plugin.with_name("bad.py").write_text(text)
    with pytest.raises(hloom.Error, match=message):
        hloom.compile(MODULE, plugins=["mine.py", "bad.py"])


@pytest.mark.parametrize("given", [None, [3], [len], b"mine.py"])
def test_what_is_no_plugin(given):
    with pytest.raises(hloom.Error, match="a plugin is a path, a module, a rule or a pass"):
        hloom.compile(MODULE, plugins=given)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: {}["key"], r"raised KeyError: 'key' \(.*test_plugins.py, line \d+\)"),
        (lambda x: 0, "must return a Value"),
        (lambda x: X, "must return a Value"),
        (lambda x: hlo.ceil(x).owner, "must return a Value"),
        (lambda x: hlo.reshape(x, (3, 1)), r"replaces .* with \(tensor<3x1xf32>\)"),
        (lambda x: hlo.and_(x, x), "builds an invalid op: 'stablehlo.and'"),
    ],
)
def test_faulty_rules(build, message):
    with pytest.raises(hloom.CompileError, match=f"^<source>:2:8: rule mine {message}"):
        hloom.compile(MODULE, plugins=floor_rule(build))


def return_nothing(module, options):
    (function,) = graph.functions(module)
    terminator = graph.terminator(graph.body(function))
    with ir.InsertionPoint(terminator):
        ir.Operation.create("func.return")
    terminator.erase()


def change_signature(module, options):
    return_nothing(module, options)
    graph.update_function_type(next(graph.functions(module)))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda module, options: 1 / 0, "raised ZeroDivisionError"),
        (return_nothing, "leaves an invalid module"),
        (change_signature, "changes the names or types of public functions"),
    ],
)
def test_faulty_passes(run, message):
    with pytest.raises(hloom.CompileError, match=f"^pass my-pass {message}"):
        hloom.compile(MODULE, plugins=module_pass("my-pass")(run))


def test_hloom_run(plugin):
    np.save("x.npy", X)
    arguments = ["run", "m.mlir", "--load-plugin", "mine.py", "-i", "x.npy", "-o", "y.npy"]
    assert hloom_command.main(arguments) == 0
    assert np.load("y.npy").tolist() == np.ceil(X).tolist()


@pytest.mark.parametrize(
    ("arguments", "ops"),
    [
        ([], ["floor", "negate"]),
        (["--drop-negate"], ["floor"]),
        (["--hloom-simplify"], ["ceil", "negate"]),
        (["--hloom-simplify", "--drop-negate", "--disable=floor_as_ceil"], ["floor"]),
        (["--pass-pipeline=builtin.module(drop-negate,hloom-simplify)"], ["ceil"]),
    ],
)
def test_hloom_opt(plugin, capfd, arguments, ops):
    assert opt.main(["m.mlir", *arguments, "--load-plugin", "mine.py"]) == 0
    words = capfd.readouterr().out.split()
    assert [word[10:] for word in words if word.startswith("stablehlo.")] == ops


def test_a_pass_cannot_take_the_name_of_an_option(plugin, capfd):
    plugin.write_text(PLUGIN.replace("drop-negate", "threads"))
    assert opt.main(["m.mlir", "--load-plugin=mine.py"]) == 1
    assert "so is an option of hloom-opt" in capfd.readouterr().err


def test_listing_and_statistics(plugin, capfd):
    assert opt.main(["--list-rules", "--load-plugin=mine.py"]) == 0
    rows = [line.split() for line in capfd.readouterr().out.splitlines()]
    assert rows[0] == ["floor_as_ceil", "exact", "mine.py"]
    assert ["cube_as_products", "rounding", "powers.py"] in rows
    assert len(rows) == len(Pipeline().rules) + 1
    assert (
        opt.main(["m.mlir", "--load-plugin=mine.py", "--hloom-simplify", "--rule-statistics"]) == 0
    )
    assert capfd.readouterr().err.split()[2:] == ["1", "floor_as_ceil", "1", "Total"]
