"""What every call of an image goes through, from Python, from C or from JAX.

    i32 EXECUTE(ptr plan, ptr buffers, ptr constants, ptr watch, ptr host)
    i32 PREPARE(ptr plan, ptr constants)
    void RELEASE(ptr plan)

A plan is a record of `Field`s. The other arguments are as in `dialect.abi`, and `watch` may be
null. Any number of threads may use a plan at once. None takes a lock that `fork` could leave taken.
"""

from collections.abc import Callable
from enum import IntEnum

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.floating_point import DEFAULT_MODE, MODE_BYTES
from hloom.dialect.image import Image
from hloom.dialect.native import Var
from hloom.runtime.native import blas, blocks, pool, team
from hloom.runtime.native import system as s

EXECUTE, PREPARE, RELEASE = "hloom.execute", "hloom.prepare_once", "hloom.release"

_ENTER, _UNWATCHED = "hloom.enter", "hloom.unwatched"
_KEPT_ARENAS = 64
_MAX_BYTES = 1 << 62


class Field(IntEnum):
    MAIN = 0
    PREPARE = 8
    THREADS = 16
    SCRATCH_BYTES = 24
    PREPARED_BYTES = 32
    POLLS = 40
    CODE = 48  # a mapping that goes with the plan
    CODE_BYTES = 56
    ALIAS_COUNT = 64
    BLAS_THREADS = 72  # the two functions of `blas`, if the code calls LAPACK
    PREPARED = 88  # a block, once `PREPARE` has run
    KEEPER = 96  # another plan, whose `ARENAS` serve in place of these
    TEAM = 104  # null, or where to find the `parallel` of `team`
    ARENAS = 128  # the blocks that no call is using, among zeros
    ALIASES = ARENAS + _KEPT_ARENAS * s.WORD  # an `_Alias` for each


class _Alias(IntEnum):
    RESULT = 0  # places in `buffers`
    ARGUMENT = 8
    BYTES = 16
    END = 24


def plan_words(image: Image) -> list[int]:
    """A new plan, but for the fields that hold addresses."""
    fields = {
        Field.THREADS: image.threads,
        Field.SCRATCH_BYTES: min(image.scratch_bytes, _MAX_BYTES),
        Field.PREPARED_BYTES: min(image.prepared_bytes, _MAX_BYTES),
        Field.POLLS: int(image.polls),
        Field.ALIAS_COUNT: len(image.aliases),
    }
    words = [fields.get(offset, 0) for offset in range(0, Field.ALIASES, s.WORD)]  # type: ignore[call-overload]
    arguments = image.signature.arguments
    for result, argument in image.aliases:
        words += [len(arguments) + result, argument, min(arguments[argument].bytes, _MAX_BYTES)]
    return words


def build() -> None:
    """Add the three functions, which are public, and all that they need."""
    ptr, i32 = n.ptr(), n.int_type(32)
    pool.build_pool()
    team.build()
    blocks.build_allocate()
    blas.build()
    s.zeros(_UNWATCHED, len(abi.Watch) * s.WORD)
    with n.function(_ENTER, [ptr] * 8, i32, no_inline=True) as arguments:
        s.return_(_enter(*arguments))
    with n.function(PREPARE, [ptr, ptr], i32, public=True, no_inline=True) as arguments:
        s.return_(_prepare(*arguments))
    with n.function(EXECUTE, [ptr] * 5, i32, public=True) as arguments:
        s.return_(_execute(*arguments))
    with n.function(RELEASE, [ptr], public=True) as (plan,):
        n.for_(0, _KEPT_ARENAS, 1, lambda i: blocks.free(s.get(_arena_slot(plan, i), 0)))
        blocks.free(s.get(plan, Field.PREPARED))
        s.c_do("munmap", s.get_pointer(plan, Field.CODE), s.get(plan, Field.CODE_BYTES))
        blocks.free(s.to_word(plan))


def _unless(fails: Var, status: Var | int, go_on: Callable[[], Var]) -> Var:
    code = s.c_int(status) if isinstance(status, int) else status
    return s.choose(fails, lambda: code, go_on, code.type)


def _enter(
    entry: Var,
    plan: Var,
    buffers: Var,
    constants: Var,
    watch: Var,
    host: Var,
    arena: Var,
    prepared: Var,
) -> Var:
    """Call `entry` in IEEE 754's default mode, which any worker that it starts inherits."""
    context, mode = n.alloca(len(abi.Context) * s.WORD, s.WORD), n.alloca(MODE_BYTES, s.WORD)
    fields = {
        abi.Context.ARENA: blocks.start(arena, s.get(plan, Field.SCRATCH_BYTES)),
        abi.Context.POOL: pool.shared(s.get(plan, Field.THREADS)),
        abi.Context.RUN: n.function_address(pool.RUN),
        abi.Context.WATCH: n.select(s.same(watch, 0), n.function_address(_UNWATCHED), watch),
        abi.Context.CONSTANTS: constants,
        abi.Context.PREPARED: blocks.start(prepared, s.get(plan, Field.PREPARED_BYTES)),
        abi.Context.HOST: host,
    }
    for field, value in fields.items():
        s.put(context, field * s.WORD, value)

    def call() -> Var:
        s.c_do("fegetmode", mode)
        s.c_do("fesetmode", s.to_pointer(DEFAULT_MODE))
        with blas.single_threaded(n.offset(plan, Field.BLAS_THREADS)):
            status = team.call(s.get_pointer(plan, Field.TEAM), entry, buffers, context)
        s.c_do("fesetmode", mode)
        return status

    return _unless(s.same(fields[abi.Context.POOL], 0), abi.Status.OUT_OF_MEMORY, call)


def _prepare(plan: Var, constants: Var) -> Var:
    """Threads that come at the same time each do the work, and the first to finish wins."""
    size = s.get(plan, Field.PREPARED_BYTES)

    def run() -> Var:
        prepared, arena = blocks.allocate(size), blocks.allocate(s.get(plan, Field.SCRATCH_BYTES))
        entry, null = s.get_pointer(plan, Field.PREPARE), s.null()
        arguments = [
            entry,
            plan,
            null,
            constants,
            null,
            null,
            *map(s.to_pointer, (arena, prepared)),
        ]
        status = _unless(
            prepared.eq(0) | arena.eq(0),
            abi.Status.OUT_OF_MEMORY,
            lambda: n.call(_ENTER, arguments, n.int_type(32))[0],
        )
        is_kept = s.both(
            status.eq(abi.Status.OK),
            lambda: s.compare_and_swap(plan, Field.PREPARED, s.word(0), prepared),
        )
        n.if_(~is_kept, lambda: blocks.free(prepared))
        blocks.free(arena)
        return status

    return _unless(size.eq(0) | s.acquire(plan, Field.PREPARED).ne(0), abi.Status.OK, run)


def _execute(plan: Var, buffers: Var, constants: Var, watch: Var, host: Var) -> Var:
    def run(arena: Var) -> Var:
        n.for_(0, s.get(plan, Field.ALIAS_COUNT), 1, lambda i: _fill_alias(plan, buffers, i))
        entry, prepared = s.get_pointer(plan, Field.MAIN), s.get_pointer(plan, Field.PREPARED)
        arguments = [entry, plan, buffers, constants, watch, host, s.to_pointer(arena), prepared]
        (status,) = n.call(_ENTER, arguments, n.int_type(32))
        _keep_arena(plan, arena)
        return status

    def run_prepared() -> Var:
        arena = _take_arena(plan)
        return _unless(arena.eq(0), abi.Status.OUT_OF_MEMORY, lambda: run(arena))

    (status,) = n.call(PREPARE, [plan, constants], n.int_type(32))
    return _unless(status.ne(abi.Status.OK), status, run_prepared)


def _fill_alias(plan: Var, buffers: Var, index: Var) -> None:
    """A caller that keeps a donated argument gives its result other memory."""
    alias = n.offset(plan, index * _Alias.END + Field.ALIASES)
    result, argument = (
        s.get_pointer(buffers, s.get(alias, field) * s.WORD)
        for field in (_Alias.RESULT, _Alias.ARGUMENT)
    )
    n.if_(~s.same(result, argument), lambda: n.memcpy(result, argument, s.get(alias, _Alias.BYTES)))


def _arena_slot(plan: Var, index: Var) -> Var:
    return n.offset(plan, index * s.WORD + Field.ARENAS)


def _keeper(plan: Var) -> Var:
    other = s.get_pointer(plan, Field.KEEPER)
    return n.select(s.same(other, 0), plan, other)


def _search(look: Callable[[Var], Var]) -> Var:
    """The first word other than zero that `look` gives for the index of a slot, or else zero."""
    return n.while_(
        lambda index, found: found.eq(0) & (index < _KEPT_ARENAS),
        lambda index, _: [index + 1, look(index)],
        [s.word(0), s.word(0)],
    )[1]


def _take_arena(plan: Var) -> Var:
    keeper, size = _keeper(plan), s.get(plan, Field.SCRATCH_BYTES)
    idle = _search(lambda index: s.exchange(_arena_slot(keeper, index), 0, 0))

    def larger() -> Var:
        blocks.free(idle)
        return blocks.allocate(size)

    # Another plan may have left a smaller one.
    fits = s.both(
        idle.ne(0), lambda: s.either(s.same(keeper, plan), lambda: blocks.holds(idle, size))
    )
    return s.choose(fits, lambda: idle, larger, n.i64())


def _keep_arena(plan: Var, arena: Var) -> None:
    keeper = _keeper(plan)

    def offer(index: Var) -> Var:
        is_kept = s.compare_and_swap(_arena_slot(keeper, index), 0, s.word(0), arena)
        return is_kept.resize(64, signed=False)

    n.if_(_search(offer).eq(0), lambda: blocks.free(arena))
