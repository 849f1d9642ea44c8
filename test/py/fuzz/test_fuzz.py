"""Random programs agree with the oracle, and the fuzzer finds bugs that are planted in hloom."""

import itertools
import os
import time

import numpy as np
import pytest

from fuzz import __main__ as command
from fuzz import donation, shrinking, worker
from fuzz.check import Configuration, check_dynamic, configurations
from fuzz.dynamic import DynamicProgram
from fuzz.generator import generate
from fuzz.values import INTEGERS, NAMES, UNKNOWN
from fuzz.worker import Case, Worker
from hloom.compiler import pipeline
from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.sizes import SizeRule
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.fusion import kinds, outlining
from hloom.transforms.simplify.definition import Exactness, rule

# A worker is forked so that it inherits the planted bugs. It never touches JAX's threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.mark.parametrize(
    "seeds",
    [
        range(8),
        *(pytest.param(range(n, n + 50), marks=pytest.mark.slow) for n in range(8, 308, 50)),
    ],
    ids=str,
)
def test_random_programs(seeds):
    with Worker() as child:
        faults = {seed: child.fault(Case(seed, configurations(seed))) for seed in seeds}
    assert {seed: fault for seed, fault in faults.items() if fault} == {}


@pytest.mark.parametrize(
    "seeds", [range(2), pytest.param(range(2, 40), marks=pytest.mark.slow)], ids=str
)
def test_random_programs_with_dynamic_dimensions(seeds):
    """JAX traces these, which a child of this process cannot do."""
    faults = {seed: check_dynamic(DynamicProgram(seed), configurations(seed)) for seed in seeds}
    assert {seed: fault for seed, fault in faults.items() if fault} == {}


@pytest.mark.slow
def test_it_finds_an_extent_that_is_off_by_one(monkeypatch):
    apply = SizeRule.apply

    def one_less(rule, inputs):
        found = apply(rule, inputs)
        return found and ([max(1, found[0][0] - 1), *found[0][1:]], found[1])

    monkeypatch.setattr(SizeRule, "apply", one_less)
    faults = (check_dynamic(DynamicProgram(seed), [Configuration()]) for seed in range(10))
    assert next(filter(None, faults)).startswith("wrong result")


def test_a_seed_always_gives_the_same_program():
    assert generate(5).text == generate(5).text != generate(6).text


def test_the_oracle_is_exact_on_most_results_and_blind_to_few():
    errors = [x.errors for seed in range(40) for x in generate(seed).expected() if x.array.size]
    assert np.mean([(error == 0).mean() for error in errors]) > 0.8
    assert np.mean([(error == UNKNOWN).mean() for error in errors]) < 0.02


def first_failure(child, accept=lambda program: True):
    """`accept` saves the time of compiling programs that cannot show a bug."""
    seeds = (seed for seed in range(2000) if accept(generate(seed)))
    for seed in itertools.islice(seeds, 150):
        case = Case(seed, [Configuration(target="avx2")])
        if fault := child.fault(case):
            return case, fault
    pytest.fail("the fuzzer missed the bug")


def having(name, dtypes=NAMES):
    return lambda program: any(
        op.name == name and op.results[0].dtype in dtypes for op in program.main.walk()
    )


@pytest.mark.parametrize(("excess", "symptom"), [(1, "crash: SIGSEGV"), (-1, "wrong result")])
def test_it_finds_a_tail_that_is_off_by_one(monkeypatch, excess, symptom):
    pieces = Axis.pieces

    def wrong_pieces(axis):
        return [(a, b, n + excess * (1 < n < axis.tile)) for a, b, n in pieces(axis)]

    monkeypatch.setattr(Axis, "pieces", wrong_pieces)
    with Worker() as child:
        assert first_failure(child)[1].startswith(symptom)


def test_it_finds_a_wrong_reuse_in_place(monkeypatch):
    attributes = outlining._attributes

    def overwriting_any_argument(group, arguments, tied):
        found = attributes(group, arguments, tied)
        if group.kind is kinds.Kind.LOOP:
            size = group.roots[0].type.bytes
            pairs = [(n, 0) for n, x in enumerate(arguments) if x.type.bytes == size]
            found[kinds.OVERWRITES] = graph.array_attribute(itertools.chain(*pairs))
        return found

    monkeypatch.setattr(outlining, "_attributes", overwriting_any_argument)
    with Worker() as child:
        assert first_failure(child, having("reverse"))[1].startswith("wrong result")


def test_it_finds_an_unsound_rule_and_shrinks_the_program(monkeypatch):
    @rule(m.subtract(m.var("x"), m.var("y")).where(m.is_integer), exactness=Exactness.EXACT)
    def difference_as_xor(x, y):
        return hlo.xor(x, y)

    def is_plain(program):
        """Shrinking does not enter the regions of reductions and sorts."""
        is_hidden = any("subtract" in op.region for op in program.main.walk())
        return having("subtract", INTEGERS)(program) and not is_hidden

    monkeypatch.setattr(pipeline, "RULES", (difference_as_xor, *pipeline.RULES))
    with Worker() as child:
        case, fault = shrinking.shrink(*first_failure(child, is_plain), child)
    assert fault.startswith("wrong result")
    assert [op.name for op in case.program().main.walk() if op.operands] == ["subtract"]


def test_a_hang_is_a_failure(monkeypatch):
    monkeypatch.setattr(worker, "check", lambda *_: time.sleep(600))
    with Worker(timeout=0.1) as child:
        assert child.fault(Case(0, [])).startswith("hang")


def test_the_command_saves_crashes_and_goes_on(monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(worker, "check", lambda *_: os._exit(3))
    options = ["--start", "4", "--count", "3", "--jobs", "2", "--no-shrink"]
    assert command.main([*options, "--output", str(tmp_path)]) == 1
    assert "3 programs, 3 failed" in capfd.readouterr().out
    assert (tmp_path / "6.mlir").read_text().endswith(donation.text(generate(6)))
    assert len(np.load(tmp_path / "6.npz")) == len(generate(6).inputs)
