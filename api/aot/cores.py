"""Code that counts the threads of a library, by the rules of `runtime.cores`, without Python."""

from collections.abc import Callable, Sequence
from functools import partial

from hloom.dialect import native as n
from hloom.dialect.native import Var
from hloom.runtime.cores import CPU_CONTROLLERS, MAX_THREADS
from hloom.runtime.native import system as s

QUOTA = "hloom.library.quota"

_AFFINITY = "hloom.library.affinity"
_CPU_SET_BYTES = 128
_PATH_BYTES = 4096
_NUMBERS_BYTES = 64


def build(root: str = "/") -> None:
    """Add what `threads` calls. `QUOTA` is the least CPU quota of the process's cgroups."""
    with n.function(_AFFINITY, [], n.i64(), no_inline=True):
        s.return_(_affinity())
    with n.function(QUOTA, [], n.i64(), public=True, no_inline=True):
        s.return_(_quota(root))


def threads(limit: int) -> Var:
    text = s.c_call("getenv", [s.text("HLOOM_NUM_THREADS")], n.ptr())
    setting = s.choose(s.same(text, 0), lambda: s.word(0), lambda: _number(text, s.null()), n.i64())

    def cores() -> Var:
        return n.call(_AFFINITY, [], n.i64())[0].min(n.call(QUOTA, [], n.i64())[0])

    return s.choose(setting > 0, lambda: setting, cores, n.i64()).min(limit)


def _number(text: Var, end: Var) -> Var:
    return s.c_call("strtol", [text, end, s.c_int(10)], n.i64())


def _affinity() -> Var:
    cores = n.alloca(_CPU_SET_BYTES)

    def add(field: Var, total: Var) -> list[Var]:
        return [total + s.get(cores, field).apply("math.ctpop")]

    process = s.c_call("getpid", [], n.int_type(32))
    failed = s.c_call("sched_getaffinity", [process, s.word(_CPU_SET_BYTES), cores], process.type)
    return s.choose(
        failed.ne(0),
        lambda: s.word(MAX_THREADS),  # The machine has more cores than a `cpu_set_t` has bits.
        lambda: n.for_(0, _CPU_SET_BYTES, s.WORD, add, [s.word(0)])[0],
        n.i64(),
    )


def _string(name: str, *arguments: Var) -> Var:
    """A function of the C library that returns a pointer."""
    return s.c_call(name, arguments, n.ptr())


def _length(text: Var) -> Var:
    return s.c_call("strlen", [text], n.i64())


def _cut(at: Var) -> None:
    n.store(n.const(0, n.int_type(8)), at)


def _for_each_line(path: Var, line: Var, size: int, use: Callable[[], None]) -> None:
    file = _string("fopen", path, s.text("re"))

    def read() -> None:
        n.while_(lambda: ~s.same(_string("fgets", line, s.c_int(size), file), 0), use)
        s.c_do("fclose", file)

    n.if_(~s.same(file, 0), read)


def _quota(root: str) -> Var:
    least, line, path = n.alloca(s.WORD), n.alloca(_PATH_BYTES), n.alloca(3 * _PATH_BYTES)
    numbers, end = n.alloca(2 * _NUMBERS_BYTES), n.alloca(s.WORD)
    s.put(least, 0, MAX_THREADS)

    def apply_quota(files: Sequence[str]) -> None:
        """Of the group whose folder is `path`."""
        folder_end = n.offset(path, _length(path))
        _cut(numbers)
        for name in files:
            _string("strcpy", folder_end, s.text(f"/{name}"))
            _for_each_line(path, n.offset(numbers, _length(numbers)), _NUMBERS_BYTES, lambda: None)
        _cut(folder_end)
        quota = _number(numbers, end)
        period = _number(s.get_pointer(end, 0), s.null())
        cores = (quota + period - 1) // period.max(1)
        n.if_((quota > 0) & (period > 0), lambda: s.put(least, 0, cores.min(s.get(least, 0))))

    def climb(folder: str, files: Sequence[str]) -> None:
        top = f"{root}{folder}"
        _string("strcat", _string("strcpy", path, s.text(top)), _string("strchr", line, slash))

        def visit() -> None:
            apply_quota(files)
            _cut(_string("strrchr", path, slash))

        n.while_(lambda: _length(path) >= len(top.encode()), visit)

    def read_group() -> None:
        _cut(n.offset(line, s.c_call("strcspn", [line, s.text("\n")], n.i64())))
        has_name = ~s.same(_string("strchr", line, slash), 0)
        for controller, (folder, files) in CPU_CONTROLLERS.items():
            # It is one of a list that commas part and colons enclose.
            marks = [f"{before}{controller}{after}" for before in ":," for after in ":,"]
            is_listed = s.truth(False)
            for mark in marks:
                is_listed |= ~s.same(_string("strstr", line, s.text(mark)), 0)
            n.if_(has_name & is_listed, partial(climb, folder, files))

    slash = s.c_int(ord("/"))
    _for_each_line(s.text(f"{root}proc/self/cgroup"), line, _PATH_BYTES, read_group)
    return s.get(least, 0)
