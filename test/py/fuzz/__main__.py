"""Check hloom on the random programs of a range of seeds."""

import argparse
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np

from fuzz import donation
from fuzz.check import configurations
from fuzz.shrinking import shrink
from fuzz.worker import Case, Worker

_PROGRESS_EVERY = 500
_DYNAMIC_EVERY = 13
_FORKING = multiprocessing.get_context("fork")


def _parse(argv):
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    add = parser.add_argument
    add("--start", type=int, default=0, help="the first seed (default: 0)")
    add("--count", type=int, default=1000, help="how many programs (default: 1000)")
    add("--jobs", type=int, default=1, help="how many processes (default: 1)")
    add("--all-configurations", action="store_true", help="try each program in all of them")
    add("--dynamic", action="store_true", help="only programs with dynamic dimensions")
    add("--no-shrink", action="store_true", help="save a failing program as it is")
    add("--output", type=Path, default=Path("build/fuzz"), help="where failures are saved")
    return parser.parse_args(argv)


def _save(case, fault, folder):
    program, path = case.program(), folder / f"{case.seed}.mlir"
    folder.mkdir(parents=True, exist_ok=True)
    donates = case.configurations[0].donates and not case.is_dynamic
    text = donation.text(program) if donates else program.text
    fault += " with fast_math" * (not case.is_dynamic and program.fast_math)
    path.write_text("".join(f"// {line}\n" for line in fault.splitlines()) + text)
    if not case.is_dynamic:
        np.savez(path.with_suffix(".npz"), *program.inputs)
    print(f"seed {case.seed}: saved as {path}", flush=True)


def _run(options, job, checked, failed):
    with Worker() as worker:
        for seed in range(options.start + job, options.start + options.count, options.jobs):
            is_dynamic = options.dynamic or seed % _DYNAMIC_EVERY == 0
            case = Case(seed, configurations(seed, options.all_configurations), [], is_dynamic)
            if fault := worker.fault(case):
                print(f"seed {seed}: {fault}", flush=True)
                with failed.get_lock():
                    failed.value += 1
                if not (options.no_shrink or is_dynamic or fault.startswith("hang")):
                    case, fault = shrink(case, fault, worker)
                # Once this process had used JAX, its later workers would hang in it.
                saver = _FORKING.Process(target=_save, args=[case, fault, options.output])
                saver.start()
                saver.join()
            with checked.get_lock():
                checked.value += 1
                if checked.value % _PROGRESS_EVERY == 0 and checked.value < options.count:
                    print(f"{checked.value} programs, {failed.value} failed", flush=True)


def main(argv=None):
    options, context = _parse(argv), _FORKING
    checked, failed, before = context.Value("q"), context.Value("q"), sum(os.times()[:4])
    jobs = [
        context.Process(target=_run, args=[options, job, checked, failed])
        for job in range(options.jobs)
    ]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    seconds = (sum(os.times()[:4]) - before) / max(1, checked.value)
    print(f"{checked.value} programs, {failed.value} failed, {seconds:.2f} s of CPU each")
    return int(failed.value > 0 or checked.value < options.count)


if __name__ == "__main__":
    sys.exit(main())
