"""Check that each gather case fuses into one kernel, and that it passes through the expander."""

import sys
from pathlib import Path

import run as conformance

import hloom
from hloom.compiler import pipeline
from hloom.dialect import graph
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.source import Source


def kernel_count(text):
    names = [step.name for step in pipeline.PASSES]
    with new_context():
        module = Source.of(text).parse()
        for step in pipeline.PASSES[: names.index("hloom-outline") + 1]:
            step.run(module, Options())
        return sum(op.name == "func.call" for op in graph.walk(module.operation))


def through_expander(text, inputs):
    results = hloom.compile(text, disable=["hloom-fuse"])(*inputs)
    return list(results) if isinstance(results, tuple) else [results]


def main():
    cases = list(conformance.load(Path(sys.argv[1]), ""))
    failed = 0
    for case in cases:
        kernels = kernel_count(case["module"])
        fault = f"{kernels} kernels" if kernels != 1 else conformance.judge(case, through_expander)
        if fault:
            failed += 1
            print(f"FAIL {case['name']}: {fault}")
    print(f"in one kernel and through the expander: {len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
