"""Tests, and the processes that they start, neither fall back nor touch the user's cache."""

import os
import signal

import pytest

os.environ.update(HLOOM_CACHE="0", HLOOM_CACHE_DIR=os.devnull, HLOOM_FALLBACK="0")
# A job in the background of a shell starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The folder of a disk cache that is switched on, for this test alone."""
    monkeypatch.delenv("HLOOM_CACHE")
    monkeypatch.setenv("HLOOM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
