"""The program sends itself SIGINT from inside its loop, so no test depends on timing."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from entry_functions import pointer, program, spec

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.runtime.native import system as s


@pytest.fixture(scope="module")
def count_to():
    """`count_to(limit, signals)` raises SIGINT up to twice, and counts `signals` down."""

    def body(buffers, context):
        limit, signals = s.get(pointer(buffers, 0), 0), pointer(buffers, 1)

        watch, i32 = pointer(context, abi.Context.WATCH), n.int_type(32)

        def status():
            is_set = n.load(watch, i32, volatile_=True).ne(0)
            ask = pointer(watch, abi.Watch.ASK)
            return s.choose(is_set, lambda: n.call(ask, [], i32)[0], lambda: s.c_int(0), i32)

        def interrupt():
            s.put(signals, 0, s.get(signals, 0) - 1)
            s.c_do("raise", s.c_int(signal.SIGINT))

        def step(i, _):
            n.if_(i.eq(10) & (s.get(signals, 0) > 0), interrupt)
            n.if_(i.eq(20) & (s.get(signals, 0) > 0), interrupt)
            return [i + 1, status()]

        count, last = n.while_(lambda i, x: (i < limit) & x.eq(0), step, [s.word(0), s.c_int(0)])
        s.put(pointer(buffers, 2), 0, count)
        return last

    return program(body, [spec([], np.int64)] * 2, [spec([], np.int64)], polls=True)


@pytest.fixture(autouse=True)
def default_handler():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_an_endless_loop_stops_and_the_program_still_works(count_to):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            count_to(2**63 - 1, 1)
        assert count_to(1000, 0) == 1000
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_handler_that_returns_loses_no_result(count_to):
    seen = []
    signal.signal(signal.SIGINT, lambda *_: seen.append(int(count_to(20, 0))))
    assert count_to(1000, 2) == 1000
    assert seen == [20] * 2


def test_a_handler_may_make_the_second_signal_fatal(count_to):
    signal.signal(
        signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.default_int_handler)
    )
    with pytest.raises(KeyboardInterrupt):
        count_to(2**63 - 1, 2)


def test_the_first_signal_stops_a_loop_under_asyncio(count_to):
    async def main():
        count_to(2**63 - 1, 1)

    with pytest.raises(KeyboardInterrupt):
        asyncio.run(main())


def test_an_ignored_signal_stays_ignored(count_to):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signals = np.array(5)
    assert count_to(1000, signals) == 1000
    assert signals == 3


def test_other_threads_are_unaffected(count_to):
    with pytest.raises(KeyboardInterrupt):
        count_to(2**63 - 1, 1)
    signal.signal(signal.SIGINT, lambda *_: None)
    signals = np.array(5)
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(count_to, 1000, signals).result() == 1000
    assert signals == 3
