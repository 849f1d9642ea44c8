import os
import subprocess
from pathlib import Path

import pytest
from c_libraries import build

# Consecutive numbers make two trips. A reversal is not done in place, so it takes scratch memory.
QUADRUPLE = """!v = tensor<1048576xi32>  !s = tensor<i32>
func.func @main(%x: !v) -> !v {
  %zero = stablehlo.constant dense<0> : !s
  %one = stablehlo.constant dense<1> : !s
  %first = stablehlo.slice %x [0:1] : (!v) -> tensor<1xi32>
  %second = stablehlo.slice %x [1:2] : (!v) -> tensor<1xi32>
  %step = stablehlo.subtract %second, %first : tensor<1xi32>
  %last = stablehlo.reshape %step : (tensor<1xi32>) -> !s
  %n, %y = stablehlo.while(%i = %zero, %a = %x) : !s, !v cond {
    %more = stablehlo.compare LE, %i, %last : (!s, !s) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !s
    %b = stablehlo.reverse %a, dims = [0] : !v
    %c = stablehlo.add %b, %b : !v
    stablehlo.return %next, %c : !s, !v
  }
  return %y : !v
}"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Runs a scenario of host.c, and gives the thread count of each process at its end."""
    folder = tmp_path_factory.mktemp("host")
    build(folder, QUADRUPLE, "--threads", "4")
    source = Path(__file__).with_name("host.c")
    subprocess.check_call(["cc", "-O1", source, "-I.", "-pthread", "-ldl", "-ohost"], cwd=folder)

    def run(scenario, setting="3"):
        environment = {} if setting is None else {"HLOOM_NUM_THREADS": setting}
        output = subprocess.check_output(
            ["./host", scenario], cwd=folder, env=environment, timeout=60
        )
        return list(map(int, output.split()))

    return run


@pytest.mark.parametrize(("setting", "threads"), [("1", 1), ("3", 3), ("64", 4), ("9" * 30, 4)])
def test_the_setting_counts_up_to_what_was_built(host, setting, threads):
    assert host("plain", setting) == [threads]


@pytest.mark.parametrize("setting", [None, "", "0", "-2", "many"])
def test_affinity_counts_without_a_setting(host, setting):
    assert host("plain", setting) == [min(4, len(os.sched_getaffinity(0)))]
    assert host("pinned", setting) == [1]


def test_concurrent_callers_get_their_own_results(host):
    assert host("concurrent") == []


def test_a_forked_child_starts_its_own_workers(host):
    assert host("fork") == [2, 3]


def test_reloading_keeps_the_workers(host):
    assert host("dlclose") == [3]


@pytest.mark.parametrize("scenario", ["exhausted", "null"])
def test_a_failed_call_returns_its_status_and_the_next_works(host, scenario):
    assert host(scenario) == [3]
