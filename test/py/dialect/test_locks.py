import os
import signal
import threading

import pytest

from hloom.dialect.locks import cached_property, new_lock


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_takes_what_another_thread_held_at_the_fork():
    lock, ours, parent = new_lock(), new_lock(), os.getpid()
    inside, done = threading.Event(), threading.Event()

    class Lazy:
        @cached_property
        def value(self):
            with lock:
                inside.set()
                return os.getpid() != parent or done.wait()

    thread = threading.Thread(target=lambda: Lazy().value)
    thread.start()
    inside.wait()
    status = 1
    try:
        with ours:
            if not (child := os.fork()):
                signal.alarm(5)
                assert Lazy().value
        status = 0
    finally:
        if os.getpid() != parent:
            os._exit(status)
    done.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
