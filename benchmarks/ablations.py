"""Time the seed workloads with one of hloom's systems switched off or changed.

usage: python benchmarks/ablations.py [-k REGEX]

The variants of a workload take turns, and a time is the lower quartile of the calls. The ratio is
a variant's time over that of the default options on two threads: what the default buys.
"""

import argparse
import re
import time
from functools import partial
from typing import Any

import jax
import numpy as np
from run import ROUNDS, check, time_calls
from workloads import WORKLOADS

import hloom

DEFAULT: dict[str, Any] = {"threads": 2}
COMMON: dict[str, dict[str, Any]] = {
    "no fusion": {"disable": ["hloom-fuse"]},
    "one thread": {"threads": 1},
}
# Without fusion, every gather goes through the expander.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "gelu_pow3": {"no cube rule": {"disable": ["cube_as_products"]}, **COMMON},
    "logistic": {"logistic through tanh, not exp": {"logistic": "tanh"}, **COMMON},
    "gather_add": COMMON,
    "gather_nd_add": COMMON,
}


def measure(name: str) -> dict[str, float]:
    """The seconds that a call of each variant takes. All must give the default's result."""
    workload = WORKLOADS[name]
    function, inputs = workload.build()
    module = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
    calls = {
        label: partial(hloom.compile(module, **DEFAULT | options), *inputs)
        for label, options in {"default": {}, **VARIANTS[name]}.items()
    }
    for call in calls.values():
        check([call()], [calls["default"]()], workload.tolerance)
    times: dict[str, list[float]] = {label: [] for label in calls}
    for _ in range(ROUNDS):
        for label, call in calls.items():
            time.sleep(0.02)  # lets the previous variant's threads stop spinning
            times[label] += time_calls(call)
    return {label: float(np.quantile(seconds, 0.25)) for label, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-k", default="", help="regex on the workload's name")
    for name in filter(re.compile(parser.parse_args().k).search, VARIANTS):
        times = measure(name)
        for label, seconds in times.items():
            ratio = seconds / times["default"]
            print(f"{name:14} {label:31} {seconds * 1e3:8.3f} ms {ratio:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
