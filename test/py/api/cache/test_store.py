import os
import pwd

import pytest

from hloom.cache import keys, store
from hloom.cli.main import main

A, B = keys.digest("a"), keys.digest("b")


def file_of(cache, key):
    return cache / f"{key.hex()}.hloom"


def test_only_the_owner_has_access(cache):
    umask = os.umask(0)
    try:
        store.write(A, b"code")
    finally:
        os.umask(umask)
    assert (store.read(A), store.read(B)) == (b"code", None)
    assert {path.stat().st_mode & 0o77 for path in (cache, *cache.iterdir())} == {0}


@pytest.mark.parametrize("mode", [0o770, 0o702, 0o1777])
def test_a_folder_that_others_can_write_is_not_used(cache, mode, capsys):
    store.write(A, b"code")
    cache.chmod(mode)
    store.write(B, b"code")
    assert store.read(A) is None and not file_of(cache, B).exists()
    assert main(["cache"]) == 1
    assert "others can write" in capsys.readouterr().err


def test_the_folder_of_another_user_is_not_used(cache, monkeypatch):
    store.write(A, b"code")
    monkeypatch.setattr(os, "geteuid", lambda: cache.stat().st_uid + 1)
    assert store.read(A) is None


def replace_by(make):
    return lambda path: (path.unlink(), make(path))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"code", b"cade")),
        lambda path: file_of(path.parent, B).replace(path),
        lambda path: path.chmod(0o666),
        replace_by(os.mkfifo),
        replace_by(lambda path: path.symlink_to("/dev/zero")),
    ],
)
def test_a_damaged_entry_is_missed_and_then_replaced(cache, damage):
    store.write(A, b"code")
    store.write(B, b"other")
    damage(file_of(cache, A))
    assert store.read(A) is None
    store.write(A, b"code")
    assert store.read(A) == b"code"


def test_a_failed_write_leaves_nothing(cache, monkeypatch):
    store.write(A, b"code")
    before = set(cache.iterdir())

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    store.write(A, b"new")
    assert (store.read(A), set(cache.iterdir())) == (b"code", before)
    monkeypatch.setenv("HLOOM_CACHE_DIR", str(file_of(cache, A) / "under a file"))
    store.write(B, b"code")
    assert store.read(B) is None


def test_the_least_recently_used_go_first(cache, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 1 << 17)
    store.write(A, bytes(8000))
    for number in range(50):
        store.write(keys.digest(number), bytes(8000))
        os.utime(file_of(cache, keys.digest(number)), (number, number))
        assert store.read(A) is not None
        assert sum(store.sizes()) <= store.MAX_BYTES
    assert store.read(keys.digest(49)) and not store.read(keys.digest(0))


def test_the_command_clears_only_entries(cache, capsys):
    assert main(["cache"]) == 0 and not cache.exists()
    store.write(A, bytes(2016))
    (cache / "notes.txt").touch()
    assert main(["cache"]) == main(["cache", "--clear"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[::2] == [str(cache)] * 3
    assert [line.split(",")[0] for line in lines[1::2]] == ["0 entries", "1 entry", "0 entries"]
    assert [path.name for path in cache.iterdir()] == ["notes.txt"]


def test_the_default_place(monkeypatch):
    monkeypatch.delenv("HLOOM_CACHE_DIR")
    monkeypatch.setenv("HOME", "/home/someone")
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert str(store.place()) == "/home/someone/.cache/hloom"
    monkeypatch.setenv("XDG_CACHE_HOME", "/caches")
    assert str(store.place()) == "/caches/hloom"


def test_a_user_without_a_home_has_no_cache(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CACHE_HOME", "HLOOM_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    store.write(A, b"code")
    assert store.read(A) is None and not list(tmp_path.iterdir())
    assert main(["cache"]) == 1
    assert "no home folder" in capsys.readouterr().err
