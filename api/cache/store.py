"""The cache's folder. Whatever goes wrong in it costs a compilation, and nothing else.

Entries hold code that will be run, so the folder and each file must be this user's alone. Both are
checked through the descriptor that is then used, so neither can be swapped in between.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hloom.cache import keys

MAX_BYTES = 1 << 30

# The folder may hold the user's own files too. These are entries, and drafts of entries.
_OURS = re.compile(r"[0-9a-f]{64}\.hloom(\.[0-9a-f]{16})?")
# A file with a byte for each block written, so that a write need not list the folder.
_TALLY = "blocks.hloom"
_BLOCK_BYTES = 4096
_CHECKSUM_BYTES = 32
_SAFELY = os.O_NOFOLLOW | os.O_NONBLOCK


def place() -> Path:
    """Raises `OSError` if it would be in a home folder that does not exist."""
    caches = os.environ.get("XDG_CACHE_HOME", "")
    default = Path(caches if os.path.isabs(caches) else "~/.cache", "hloom")
    wanted = Path(os.environ.get("HLOOM_CACHE_DIR") or default)
    try:
        return wanted.expanduser()
    except RuntimeError:
        # Taken as it stands, it would make a folder named `~` wherever the program runs.
        raise OSError(f"no home folder is known for {wanted}; set HLOOM_CACHE_DIR") from None


def read(key: bytes | None) -> bytes | None:
    if key is None:
        return None
    try:
        with _folder() as folder, _opened(folder, _name(key), os.O_RDONLY) as descriptor:
            if os.stat(descriptor).st_size > MAX_BYTES:
                return None
            with open(descriptor, "rb", closefd=False) as file:
                checksum, data = file.read(_CHECKSUM_BYTES), file.read()
            # The time of an entry is that of its last use.
            with suppress(OSError):
                os.utime(descriptor)
    except OSError:
        return None
    return data if checksum == _checksum(key, data) else None


def write(key: bytes | None, data: bytes) -> None:
    if key is None or len(data) > MAX_BYTES // 4 or not keys.is_source_unchanged():
        return
    draft = f"{_name(key)}.{os.urandom(8).hex()}"
    with suppress(OSError):
        place().mkdir(0o700, parents=True, exist_ok=True)
        with _folder() as folder:
            _make_room(folder, _blocks(_CHECKSUM_BYTES + len(data)))
            try:
                with (
                    _opened(folder, draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as descriptor,
                    open(descriptor, "wb", closefd=False) as file,
                ):
                    file.writelines([_checksum(key, data), data])
                os.replace(draft, _name(key), src_dir_fd=folder, dst_dir_fd=folder)
            except BaseException:
                _remove(folder, draft)
                raise


def sizes() -> list[int]:
    """The bytes of each entry. Raises `OSError` if the folder cannot be used."""
    with suppress(FileNotFoundError), _folder() as folder:
        return [status.st_size for _, status in _entries(folder)]
    return []


def clear() -> None:
    with suppress(FileNotFoundError), _folder() as folder:
        for name in [*(name for name, _ in _entries(folder)), _TALLY]:
            _remove(folder, name)


@contextmanager
def _folder() -> Iterator[int]:
    descriptor = os.open(place(), os.O_RDONLY | os.O_DIRECTORY)
    try:
        _require_ours(os.stat(descriptor))
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _opened(folder: int, name: str, flags: int) -> Iterator[int]:
    descriptor = os.open(name, flags | _SAFELY, 0o600, dir_fd=folder)
    try:
        status = os.stat(descriptor)
        _require_ours(status)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, f"{name} is not a regular file")
        yield descriptor
    finally:
        os.close(descriptor)


def _require_ours(status: os.stat_result) -> None:
    if status.st_uid != os.geteuid():
        raise PermissionError(errno.EPERM, "it belongs to another user")
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(errno.EPERM, "others can write to it")


def _make_room(folder: int, blocks: int) -> None:
    """Count `blocks` more. Past the limit, drop the entries that were used longest ago."""
    limit = _blocks(MAX_BYTES)
    with _opened(folder, _TALLY, os.O_WRONLY | os.O_CREAT | os.O_APPEND) as tally:
        os.write(tally, bytes(blocks))
        # A new tally knows nothing of the entries that may be there.
        if blocks < os.stat(tally).st_size <= limit:
            return
        for name, status in sorted(_entries(folder), key=lambda entry: -entry[1].st_mtime_ns):
            if blocks + _blocks(status.st_size) > limit * 3 // 4:
                _remove(folder, name)
            else:
                blocks += _blocks(status.st_size)
        os.truncate(tally, blocks)


def _entries(folder: int) -> Iterator[tuple[str, os.stat_result]]:
    for name in filter(_OURS.fullmatch, os.listdir(folder)):
        with suppress(FileNotFoundError):
            yield name, os.stat(name, dir_fd=folder, follow_symlinks=False)


def _remove(folder: int, name: str) -> None:
    with suppress(FileNotFoundError, IsADirectoryError):
        os.unlink(name, dir_fd=folder)


def _name(key: bytes) -> str:
    return f"{key.hex()}.hloom"


def _checksum(key: bytes, data: bytes) -> bytes:
    return keys.digest(key, data)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)
