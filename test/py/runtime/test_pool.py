import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from entry_functions import identity, pointer, program, reverse, run_tasks, spec
from numpy.testing import assert_array_equal

from hloom.dialect import native as n
from hloom.runtime.native import system as s

TASKS = 300


def census(threads):
    """Runs `count` tasks `rounds` times, and counts each index and each clash of worker numbers."""

    def task(buffers, index, worker):
        visits, occupied, clashes = (pointer(buffers, i) for i in (2, 3, 4))
        seat = n.offset(occupied, worker.min(threads), n.i64())
        s.atomic_add(clashes, 0, s.exchange(seat, 0, 1))
        s.put(visits, index * 8, s.get(visits, index * 8) + 1)
        s.release(seat, 0, 0)

    def body(buffers, context):
        count, rounds = (s.get(pointer(buffers, i), 0) for i in (0, 1))
        n.for_(0, rounds, 1, lambda _: run_tasks(buffers, context, count))

    results = [spec(shape, np.int64) for shape in ([TASKS], [threads + 1], [])]
    compiled = program(body, [spec([], np.int64)] * 2, results, task=task, threads=threads)

    def check(count, rounds):
        visits, occupied, clashes = (np.zeros(each.shape, np.int64) for each in results)
        occupied[threads] = 1
        compiled(count, rounds, out=(visits, occupied, clashes))
        assert_array_equal(visits, rounds * (np.arange(TASKS) < count))
        assert clashes == 0

    return check


def meeting(threads):
    """Ends only if `threads` tasks run at once, and returns the worker of each."""

    def task(buffers, index, worker):
        arrived = pointer(buffers, 1)
        s.put(pointer(buffers, 0), index * 8, worker)
        s.atomic_add(arrived, 0, s.word(1))
        n.while_(lambda: s.acquire(arrived, 0) < threads, lambda: s.c_do("sched_yield"))

    def body(buffers, context):
        s.put(pointer(buffers, 1), 0, 0)
        run_tasks(buffers, context, s.word(threads))

    results = [spec([threads], np.int64), spec([], np.int64)]
    return program(body, [], results, task=task, threads=threads)


def thread_ids():
    return set(os.listdir("/proc/self/task"))


def wait_for_the_compiler():
    for thread in threading.enumerate():
        if thread.name == "hloom codegen":
            thread.join()
            while str(thread.native_id) in thread_ids():
                time.sleep(0.001)


def status(thread):
    lines = Path(f"/proc/self/task/{thread}/status").read_text().splitlines()
    return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


@pytest.mark.parametrize("threads", [1, 2, 3, 8, 64])
def test_each_index_runs_once(threads):
    check = census(threads)
    for count in (0, 1, 2, 3, 7, 8, 9, TASKS):
        check(count, 2000)


def test_workers_start_late_block_signals_sleep_and_wake():
    before = thread_ids()
    meet = meeting(11)
    wait_for_the_compiler()
    assert thread_ids() <= before
    assert sorted(meet()[0]) == list(range(11))
    workers = thread_ids() - before
    assert len(workers) == 10
    assert all(int(status(each)["SigBlk"], 16) >> (signal.SIGINT - 1) & 1 for each in workers)
    for _ in range(3):
        while not all(status(each)["State"].startswith("S") for each in workers):
            time.sleep(0.001)
        assert sorted(meet()[0]) == list(range(11))


def test_many_python_threads_share_programs():
    check, flip, copy = census(2), reverse(5000, threads=2), identity(spec([50_000]))

    def work(seed):
        x = np.random.default_rng(seed).random(50_000, np.float32)
        for _ in range(50):
            check(TASKS, 5)
            assert_array_equal(flip(x[:5000]), x[4999::-1])
            assert_array_equal(copy(x), x)

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(work, range(8)))


FORK_WHILE_BUSY = """
import os, threading
from test_pool import census, meeting

meet, check = meeting(3), census(3)
meet()

def keep_busy():
    while True:
        check(300, 1000)

threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(3):
    if os.fork() == 0:
        os._exit(int(sum(meet()[0])))
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_forked_child_has_workers_and_exit_is_clean():
    here = Path(__file__).parent
    finished = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", FORK_WHILE_BUSY],
        env={**os.environ, "PYTHONPATH": f"{here}:{here.parent}"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "3\n" * 3, "")
