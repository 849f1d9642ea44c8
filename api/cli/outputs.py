"""The files that a command writes: all of them whole, or none."""

import errno
import os
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hloom.dialect.errors import Error


def check(paths: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work is done, what `write` cannot or must not replace.

    Among `inputs`, "-" is stdin.
    """
    read = {_identity(0 if name == "-" else name) for name in inputs} - {None}
    written = set()
    for path in paths:
        with _reporting(path):
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            if _identity(path) in read:
                raise Error(f"cannot write {path}: it is an input of this command")
            if _is_stream(path):
                continue
            final = Path(os.path.realpath(path))
            if final in written:
                raise Error(f"two results cannot go to the same --output file, {path}")
            written.add(final)
            final.parent.stat()
            # Renaming would get round the permissions of the old file.
            if not all(os.access(x, os.W_OK) for x in (final, final.parent) if x.exists()):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def write(contents: Sequence[tuple[Path, bytes | memoryview]]) -> None:
    """Write each file beside its place, and rename them once all are on the disk."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, content in contents:
            with _reporting(path):
                if not _is_stream(path):
                    final = Path(os.path.realpath(path))
                    draft = final.with_name(f".hloom-{uuid.uuid4().hex}.tmp")
                    cleanup.callback(draft.unlink, missing_ok=True)
                    _write_draft(draft, final, content)
                    drafts[path] = draft, final
        for path, content in contents:
            if path not in drafts:
                with _reporting(path), path.open("ab") as stream:
                    stream.write(content)
        for path, (draft, final) in drafts.items():
            with _reporting(path):
                draft.replace(final)


def write_stdout(content: bytes) -> None:
    # Under `python -u` the buffer is a raw file, which may take only a part.
    rest = memoryview(content)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]


def _identity(file: int | str | Path) -> tuple[int, int] | None:
    """What all names of a regular file share."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, which is written, not replaced."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return True
    except FileNotFoundError:
        return False
    # /dev/stdout leads, through /proc, to a file that the shell may have opened with `>>`.
    while path.is_symlink():
        if path.parent.resolve().is_relative_to("/proc"):
            return True
        path = path.parent / path.readlink()
    return False


def _write_draft(draft: Path, final: Path, content: bytes | memoryview) -> None:
    replaces = final.exists()
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if replaces else 0o666)
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        if replaces:
            _copy_access(final, descriptor)
        # Some file systems say only now that they are full.
        os.fsync(descriptor)


def _copy_access(old: Path, new: int) -> None:
    """Let those who could use the old file use the new one, and nobody else."""
    status = old.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, owner, group)
    # Access control lists are extended attributes. The folder may have given the draft one.
    with suppress(OSError):
        os.removexattr(new, "system.posix_acl_access")
    with suppress(OSError):
        for name in os.listxattr(old):
            with suppress(OSError):
                os.setxattr(new, name, os.getxattr(old, name))
    mode = status.st_mode & 0o777
    if os.stat(new).st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG
    # A file system without modes refuses.
    with suppress(PermissionError):
        os.chmod(new, mode)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
