"""The fork-join thread pools: one for each thread count, shared by all programs.

`RUN` is the `run` of `dialect.abi`. A pool's workers start when they are first needed and never
end, so this code may not be freed. A forked child makes new pools.

Each thread has a slot. The caller, thread 0, deals a contiguous share of the indices into each.
A thread claims indices from the front of its own share, then from the back of others: a worker of
those 1, 2, 4 and so on further, and the caller of all. So the caller waits only for tasks that have
begun, and the job cannot change under a thread that holds a claim, however late that thread came.
"""

import platform
from collections.abc import Callable
from enum import IntEnum

from hloom.dialect import native as n
from hloom.dialect.bindings import Type
from hloom.dialect.native import Var
from hloom.runtime.cores import MAX_THREADS
from hloom.runtime.native import system as s

RUN = "hloom.pool.run"

_DRAIN, _WAKE_CHILDREN, _STEER, _WORK, _START, _CREATE, _FORGET = (
    f"hloom.pool.{name}"
    for name in ("drain", "wake_children", "steer", "work", "start", "create", "forget")
)
# The pool of each thread count, or null. The first word says whether `fork` will call `_FORGET`.
_POOLS = "hloom.pool.pools"

_STACK_BYTES = 8 << 20
# A waiting thread keeps its core at first, and then offers it to others between looks. The caller
# keeps it longer: it has work to go back to, and an offer that is taken costs a whole time slice.
_WORKER_KEEPS_CORE_NANOSECONDS = 20_000
_CALLER_KEEPS_CORE_NANOSECONDS = 500_000
# Long enough to bridge back-to-back calls from Python, and short serial kernels.
_SPIN_NANOSECONDS = 400_000
_LOOKS_PER_CLOCK_READ = 64
_MAX_TASKS = 2**31 - 1

# Linux values, the same on x86-64 and aarch64. The size covers `sigset_t`, `cpu_set_t` and
# `pthread_attr_t`.
_CLOCK_MONOTONIC = 1
_SIG_SETMASK = 2
_OPAQUE_BYTES = 128


class _Pool(IntEnum):
    """Fields that different threads write are 128 bytes apart: caches fetch lines in pairs."""

    THREADS = 0
    CALLER_CPU = 8
    BUSY = 128
    STARTED = 136
    JOBS = 144
    AWAITED = 152  # what FINISHED will be once the workers are done
    FINISHED = 256  # tasks that workers have ever run
    SLOTS = 384


class _Slot(IntEnum):
    """All that a worker needs to begin comes in one cache line."""

    JOB = 0
    SHARE = 8  # the first unclaimed index in the low half, and the end in the high half
    TASK = 16
    CLOSURE = 24
    SHARES = 32  # how many slots this job was dealt into
    ASLEEP = 40
    POOL = 128
    INDEX = 136
    THREAD = 144
    AVOIDED_CPU = 152
    SEMAPHORE = 160
    BYTES = 256


def build_pool() -> None:
    """Add the pool's functions, all internal, at the insertion point."""
    ptr, i64 = n.ptr(), n.i64()
    with n.function(_DRAIN, [ptr, i64, i64], i64, no_inline=True) as arguments:
        s.return_(_drain(*arguments))
    with n.function(_STEER, [ptr, ptr], no_inline=True) as arguments:
        _steer(*arguments)
    with n.function(_WAKE_CHILDREN, [ptr, i64, i64], no_inline=True) as arguments:
        _wake_children(*arguments)
    with n.function(_WORK, [ptr], ptr) as arguments:
        _work(*arguments)
        s.return_(s.null())
    with n.function(_START, [ptr], no_inline=True) as arguments:
        _start(*arguments)
    with n.function(RUN, [ptr, ptr, ptr, i64]) as arguments:
        _run(*arguments)
    s.zeros(_POOLS, (MAX_THREADS + 1) * s.WORD)
    with n.function(_FORGET, []):
        _clear(n.offset(n.function_address(_POOLS), s.WORD), s.word(MAX_THREADS * s.WORD))
    with n.function(_CREATE, [ptr, i64], no_inline=True) as arguments:
        _create(*arguments)


def shared(threads: Var) -> Var:
    """The pool of `threads` threads, or null if there is no memory for it."""
    place = n.offset(n.function_address(_POOLS), threads * s.WORD)
    n.if_(s.acquire(place, 0).eq(0), lambda: n.call(_CREATE, [place, threads]))
    return s.to_pointer(s.acquire(place, 0))


def _create(place: Var, threads: Var) -> None:
    n.if_(s.exchange(n.function_address(_POOLS), 0, 1).eq(0), lambda: s.after_fork(_FORGET))
    pool = _allocate(threads)

    def publish() -> None:
        is_first = s.compare_and_swap(place, 0, s.word(0), s.to_word(pool))
        n.if_(~is_first, lambda: s.c_do("free", pool))

    n.if_(~s.same(pool, 0), publish)


def _allocate(threads: Var) -> Var:
    size = threads * _Slot.BYTES + _Pool.SLOTS
    pool = s.c_call("aligned_alloc", [s.word(_Pool.BUSY), size], n.ptr())

    def fill() -> None:
        _clear(pool, size)
        s.put(pool, _Pool.THREADS, threads)

    n.if_(~s.same(pool, 0), fill)
    return pool


def size(pool: Var) -> Var:
    return s.get(pool, _Pool.THREADS)


def for_guests(threads: Var) -> Var:
    """A new pool, to be freed, that starts no workers; or null. Other threads `visit` it."""
    pool = _allocate(threads)
    n.if_(~s.same(pool, 0), lambda: s.put(pool, _Pool.STARTED, 1))
    return pool


def visit(pool: Var, index: Var, stays: Callable[[], Var]) -> None:
    """Be worker `index` for as long as `stays`."""
    slot, clock = _slot(pool, index), n.alloca(2 * s.WORD, s.WORD)

    def serve(last_job: Var) -> list[Var]:
        def is_idle() -> Var:
            return s.acquire(slot, _Slot.JOB).eq(last_job) & stays()

        _spin_while(is_idle, clock, _WORKER_KEEPS_CORE_NANOSECONDS)
        job = s.acquire(slot, _Slot.JOB)
        _help(pool, index, s.acquire(slot, _Slot.SHARES))
        return [job]

    n.while_(lambda _: stays(), serve, [s.word(0)])


def _help(pool: Var, index: Var, shares: Var) -> None:
    """If each worker looked at all shares, traffic would grow with their number squared."""

    def take_part(distance: Var) -> list[Var]:
        (done,) = n.call(_DRAIN, [pool, (index + distance).remui(shares), index], n.i64())

        def report() -> None:
            s.atomic_add(pool, _Pool.FINISHED, done)

        n.if_(done > 0, report)
        return [(distance * 2).max(1)]

    n.while_(lambda distance: distance < shares, take_part, [s.word(0)])


def _clear(memory: Var, size: Var) -> None:
    s.c_call("memset", [memory, s.c_int(0), size], n.ptr())


def _run_serially(task: Var, closure: Var, count: Var) -> None:
    n.for_(0, count, 1, lambda index: n.call(task, [closure, index, s.word(0)]))


def _slot(pool: Var, index: Var) -> Var:
    return n.offset(pool, index * _Slot.BYTES + _Pool.SLOTS)


def _i32() -> Type:
    return n.int_type(32)


def _run(pool: Var, task: Var, closure: Var, count: Var) -> None:
    shares = count.min(s.get(pool, _Pool.THREADS))

    def deal(step: Var, job: Var, end: Var) -> list[Var]:
        # Last first, so that a worker that sees the job wakes only workers that can see it too.
        index = shares - 1 - step
        slot, start = _slot(pool, index), (count * index + shares - 1).divui(shares)
        s.put(slot, _Slot.TASK, task)
        s.put(slot, _Slot.CLOSURE, closure)
        s.release(slot, _Slot.SHARES, shares)
        s.release(slot, _Slot.SHARE, start | end << 32)
        s.release(slot, _Slot.JOB, job)
        return [job, start]

    def take_part(victim: Var, left: Var) -> list[Var]:
        return [left - n.call(_DRAIN, [pool, victim, s.word(0)], n.i64())[0]]

    def fork_and_join() -> None:
        cpu = _current_cpu()
        moved = cpu.ne(s.acquire(pool, _Pool.CALLER_CPU))
        n.if_(moved, lambda: s.release(pool, _Pool.CALLER_CPU, cpu))
        n.if_(s.get(pool, _Pool.STARTED).eq(0), lambda: n.call(_START, [pool]))
        job = s.get(pool, _Pool.JOBS) + 1
        s.put(pool, _Pool.JOBS, job)
        n.for_(0, shares, 1, deal, [job, count])
        n.call(_WAKE_CHILDREN, [pool, s.word(0), shares])
        (left,) = n.for_(0, shares, 1, take_part, [count])
        awaited = s.get(pool, _Pool.AWAITED) + left
        s.put(pool, _Pool.AWAITED, awaited)
        _spin_while(
            lambda: s.acquire(pool, _Pool.FINISHED).ne(awaited),
            clock,
            _CALLER_KEEPS_CORE_NANOSECONDS,
        )
        s.release(pool, _Pool.BUSY, 0)

    clock = n.alloca(2 * s.WORD, s.WORD)
    (busy,) = n.if_(
        (shares > 1) & (count <= _MAX_TASKS),
        lambda: [s.exchange(pool, _Pool.BUSY, 1)],
        lambda: [s.word(1)],
        [n.i64()],
    )
    n.if_(busy.eq(0), fork_and_join, lambda: _run_serially(task, closure, count))


def _drain(pool: Var, owner: Var, worker: Var) -> Var:
    """Run what is left of one share, and count the tasks."""
    slot, is_own = _slot(pool, owner), owner.eq(worker)

    def claim(share: Var, done: Var) -> list[Var]:
        def run_task() -> list[Var]:
            index = n.select(is_own, share & 0xFFFFFFFF, (share >> 32) - 1)
            task, closure = s.get_pointer(slot, _Slot.TASK), s.get_pointer(slot, _Slot.CLOSURE)
            n.call(task, [closure, index, worker])
            return [done + 1]

        rest = n.select(is_own, share + 1, share - (1 << 32))
        claimed = s.compare_and_swap(slot, _Slot.SHARE, share, rest)
        (total,) = n.if_(claimed, run_task, lambda: [done], [n.i64()])
        return [s.acquire(slot, _Slot.SHARE), total]

    first = [s.acquire(slot, _Slot.SHARE), s.word(0)]
    return n.while_(lambda share, _: (share & 0xFFFFFFFF) < share >> 32, claim, first)[1]


def _work(slot: Var) -> None:
    pool, index = s.get_pointer(slot, _Slot.POOL), s.get(slot, _Slot.INDEX)
    clock = n.alloca(2 * s.WORD, s.WORD)

    def serve(last_job: Var) -> list[Var]:
        def is_idle() -> Var:
            return s.acquire(slot, _Slot.JOB).eq(last_job)

        _spin_while(is_idle, clock, _WORKER_KEEPS_CORE_NANOSECONDS, _SPIN_NANOSECONDS)
        n.if_(is_idle(), lambda: _sleep(slot, is_idle))
        job, shares = s.acquire(slot, _Slot.JOB), s.acquire(slot, _Slot.SHARES)
        n.if_(index * 2 + 1 < shares, lambda: n.call(_WAKE_CHILDREN, [pool, index, shares]))
        crowded = _current_cpu().eq(s.acquire(pool, _Pool.CALLER_CPU))
        n.if_(crowded, lambda: n.call(_STEER, [pool, slot]))
        _help(pool, index, shares)
        return [job]

    n.while_(lambda _: n.const(1, n.int_type(1)), serve, [s.word(0)])


def _spin_while(
    condition: Callable[[], Var], clock: Var, keep_core: int, limit: int = 2**63 - 1
) -> None:
    """Wait until `condition` is false, for `limit` nanoseconds at most."""

    def look(looks: Var, start: Var, waited: Var) -> list[Var]:
        def check_clock() -> list[Var]:
            n.if_(waited > keep_core, lambda: s.c_do("sched_yield"))
            s.c_do("clock_gettime", s.c_int(_CLOCK_MONOTONIC), clock)
            now = s.get(clock, 0) * 10**9 + s.get(clock, s.WORD)
            first = n.select(start.eq(0), now, start)
            return [first, now - first]

        _pause()
        is_due = looks.remui(_LOOKS_PER_CLOCK_READ).eq(0)
        return [looks + 1, *n.if_(is_due, check_clock, lambda: [start, waited], [n.i64()] * 2)]

    n.while_(
        lambda _, __, waited: condition() & (waited < limit),
        look,
        [s.word(1), s.word(0), s.word(0)],
    )


def _pause() -> None:
    if platform.machine() == "x86_64":
        n.intrinsic("llvm.x86.sse2.pause", [])
    else:
        n.intrinsic("llvm.aarch64.isb", [s.c_int(15)])


def _sleep(slot: Var, is_idle: Callable[[], Var]) -> None:
    """Whoever clears ASLEEP, other than the worker itself, posts the semaphore once."""

    def wait() -> None:
        semaphore = n.offset(slot, _Slot.SEMAPHORE)
        n.while_(lambda: s.c_call("sem_wait", [semaphore], _i32()).ne(0), lambda: None)

    s.release(slot, _Slot.ASLEEP, 1)
    s.fence()
    n.if_(is_idle(), wait, lambda: n.if_(s.exchange(slot, _Slot.ASLEEP, 0).eq(0), wait))


def _wake_children(pool: Var, parent: Var, shares: Var) -> None:
    """Threads wake each other along a binary tree, since each wake-up is a system call."""

    def wake(index: Var) -> None:
        slot = _slot(pool, index)

        def post() -> None:
            n.call(_STEER, [pool, slot])
            s.c_do("sem_post", n.offset(slot, _Slot.SEMAPHORE))

        n.if_(
            s.acquire(slot, _Slot.ASLEEP).ne(0),
            lambda: n.if_(s.exchange(slot, _Slot.ASLEEP, 0).ne(0), post),
        )

    s.fence()
    n.for_(parent * 2 + 1, (parent * 2 + 3).min(shares), 1, wake)


def _current_cpu() -> Var:
    return s.c_call("sched_getcpu", [], _i32()).resize(64)


def _steer(pool: Var, slot: Var) -> None:
    """Let a worker use each of the process's cores but the caller's.

    Linux often queues a woken thread behind its waker, and takes milliseconds to move it.
    """
    cpu, cores, size = s.acquire(pool, _Pool.CALLER_CPU), n.alloca(_OPAQUE_BYTES), _OPAQUE_BYTES

    def exclude_caller() -> None:
        field = (cpu >> 6) * s.WORD
        s.put(cores, field, s.get(cores, field) & ~(s.word(1) << (cpu & 63)))
        # With no other core this fails, and changes nothing.
        s.c_do("pthread_setaffinity_np", s.get(slot, _Slot.THREAD), s.word(size), cores)

    def move() -> None:
        s.put(slot, _Slot.AVOIDED_CPU, cpu)
        process = s.c_call("getpid", [], _i32())
        failed = s.c_call("sched_getaffinity", [process, s.word(size), cores], _i32())
        n.if_(failed.eq(0) & cpu.ult(8 * size), exclude_caller)

    n.if_(cpu.ne(s.get(slot, _Slot.AVOIDED_CPU)), move)


def _start(pool: Var) -> None:
    """Create the workers. The share of one that cannot be created is left to the others."""
    attributes, all_signals, old_signals = (n.alloca(_OPAQUE_BYTES) for _ in range(3))

    def create(index: Var) -> None:
        slot = _slot(pool, index)
        s.put(slot, _Slot.POOL, pool)
        s.put(slot, _Slot.INDEX, index)
        s.put(slot, _Slot.AVOIDED_CPU, -1)
        s.c_do("sem_init", n.offset(slot, _Slot.SEMAPHORE), s.c_int(0), s.c_int(0))
        thread = n.offset(slot, _Slot.THREAD)
        arguments = [thread, attributes, n.function_address(_WORK), slot]
        failed = s.c_call("pthread_create", arguments, _i32())
        n.if_(failed.eq(0), lambda: n.call(_STEER, [pool, slot]))

    s.put(pool, _Pool.STARTED, 1)
    s.c_do("pthread_attr_init", attributes)
    s.c_do("pthread_attr_setstacksize", attributes, s.word(_STACK_BYTES))
    s.c_do("sigfillset", all_signals)
    s.c_do("pthread_sigmask", s.c_int(_SIG_SETMASK), all_signals, old_signals)
    n.for_(1, s.get(pool, _Pool.THREADS), 1, create)
    s.c_do("pthread_sigmask", s.c_int(_SIG_SETMASK), old_signals, s.null())
    s.c_do("pthread_attr_destroy", attributes)
