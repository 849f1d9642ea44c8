"""The C function around a program's entry, which does for it what the runtime does in Python."""

from enum import IntEnum

from hloom.compiler.entry import MAIN
from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.bindings import Operation, ir, llvm
from hloom.dialect.native import Var
from hloom.runtime import Signature, pool
from hloom.runtime import system as s

ENTRY = abi.ENTRY_PREFIX + MAIN
ON_LOAD = "hloom.library.on_load"
CONSTANTS = "hloom.library.constants"
# What only the linker can supply: glibc keeps `pthread_atfork` in a static archive.
LINKED_STATICALLY = (CONSTANTS, "pthread_atfork")

_CALL, _AFTER_FORK, _STATE, _SETTING = (
    f"hloom.library.{name}" for name in ("call", "after_fork", "state", "setting")
)

_KEPT_ARENAS = 64
_HUGE_PAGE = 2 << 20
# Arenas start well inside a page, for the reason that `runtime.memory` gives.
_PAGE_OFFSET = 2048
_MAX_BYTES = 1 << 62

# Linux values, the same on x86-64 and aarch64.
_CPU_SET_BYTES = 128
_PROT_READ_WRITE = 0x3
_MAP_PRIVATE_ANONYMOUS = 0x22
_MADV_HUGEPAGE = 14


class Status(IntEnum):
    OK = 0
    OUT_OF_MEMORY = 1
    NULL_POINTER = 2


class _State(IntEnum):
    CANCEL = 0  # never set
    ARENAS = 128  # the mappings that no call is using, among zeros
    POOL = ARENAS + _KEPT_ARENAS * s.WORD  # its thread count is zero until the first call


def build(signature: Signature, threads: int, scratch_bytes: int, constant_count: int) -> Operation:
    """Add the C function, which is returned for naming, and all that it needs but the pool."""
    _build_globals(threads)
    with n.function(_AFTER_FORK, []):
        n.call(pool.FORGET_WORKERS, [_state(_State.POOL)])
        s.put(_state(_State.POOL), 0, 0)
    with n.function(ON_LOAD, [], public=True, no_inline=True):
        s.c_do("pthread_atfork", s.null(), s.null(), n.function_address(_AFTER_FORK))

    specs = [*signature.arguments, *signature.results]
    i32 = n.int_type(32)
    with n.function(_CALL, [n.ptr()] * len(specs), i32, public=True, no_inline=True) as pointers:
        buffers = n.alloca((len(specs) + constant_count) * s.WORD)
        context, cores = n.alloca(len(abi.Context) * s.WORD), n.alloca(_CPU_SET_BYTES)
        has_null = n.const(0, n.int_type(1))
        for index, (spec, pointer) in enumerate(zip(specs, pointers, strict=True)):
            s.put(buffers, index * s.WORD, pointer)
            if spec.bytes:
                has_null |= s.same(pointer, 0)

        def call() -> list[Var]:
            _list_constants(n.offset(buffers, len(specs) * s.WORD), constant_count)
            _size_pool(threads, cores)
            return [_call_entry(buffers, context, scratch_bytes)]

        s.return_(n.if_(has_null, lambda: [s.c_int(Status.NULL_POINTER)], call, [i32])[0])
        block: ir.Block = ir.InsertionPoint.current.block
        return block.owner


def _build_globals(threads: int) -> None:
    internal, external = (
        ir.Attribute.parse(f"#llvm.linkage<{linkage}>") for linkage in ("internal", "external")
    )
    byte = n.int_type(8)
    state = llvm.ArrayType.get(byte, _State.POOL + pool.pool_bytes(threads))
    llvm.GlobalOp(state, _STATE, internal, value=ir.Attribute.parse("#llvm.zero"), alignment=128)
    llvm.GlobalOp(llvm.ArrayType.get(byte, 0), CONSTANTS, external, constant=True)
    name = "HLOOM_NUM_THREADS\0"
    type_ = llvm.ArrayType.get(byte, len(name))
    llvm.GlobalOp(type_, _SETTING, internal, constant=True, value=ir.StringAttr.get(name))


def _state(field: int) -> Var:
    return n.offset(n.function_address(_STATE), field)


def _list_constants(table: Var, count: int) -> None:
    """Follow the layout of `object_file.write_constants`."""

    def step(index: Var, record: Var) -> list[Var]:
        s.put(table, index * s.WORD, n.offset(record, abi.ALIGNMENT))
        return [n.offset(record, s.get(record, 0))]

    n.for_(0, count, 1, step, [n.function_address(CONSTANTS)])


def _size_pool(limit: int, cores: Var) -> None:
    """On the first call, choose the thread count: the setting, else the process's cores."""

    def choose() -> None:
        setting = _setting()
        threads = n.select(setting > 0, setting, _core_count(limit, cores))
        s.compare_and_swap(_state(_State.POOL), 0, s.word(0), threads.min(limit))

    n.if_(s.acquire(_state(_State.POOL), 0).eq(0), choose)


def _setting() -> Var:
    text = s.c_call("getenv", [n.function_address(_SETTING)], n.ptr())

    def parse() -> list[Var]:
        return [s.c_call("strtol", [text, s.null(), s.c_int(10)], n.i64())]

    return n.if_(s.same(text, 0), lambda: [s.word(0)], parse, [n.i64()])[0]


def _core_count(limit: int, cores: Var) -> Var:
    def add(field: Var, total: Var) -> list[Var]:
        return [total + s.get(cores, field).apply("math.ctpop")]

    process = s.c_call("getpid", [], n.int_type(32))
    failed = s.c_call("sched_getaffinity", [process, s.word(_CPU_SET_BYTES), cores], process.type)
    return n.if_(
        failed.ne(0),
        lambda: [s.word(limit)],  # The machine has more cores than a `cpu_set_t` has bits.
        lambda: n.for_(0, _CPU_SET_BYTES, s.WORD, add, [s.word(0)]),
        [n.i64()],
    )[0]


def _call_entry(buffers: Var, context: Var, scratch_bytes: int) -> Var:
    i32 = n.int_type(32)

    def call(arena: Var) -> list[Var]:
        fields = {
            abi.Context.ARENA: arena,
            abi.Context.POOL: _state(_State.POOL),
            abi.Context.RUN: n.function_address(pool.RUN),
            abi.Context.CANCEL: _state(_State.CANCEL),
        }
        for field, value in fields.items():
            s.put(context, field * s.WORD, value)
        n.call(ENTRY, [buffers, context], i32)
        return [s.c_int(Status.OK)]

    if not scratch_bytes:
        return call(s.null())[0]
    # With huge pages, the arena starts on one, and its last is whole.
    is_huge = scratch_bytes >= _HUGE_PAGE
    size = min(_PAGE_OFFSET + scratch_bytes + is_huge * 2 * _HUGE_PAGE, _MAX_BYTES)
    mapping = _take_mapping(size, is_huge)

    def call_in_mapping() -> list[Var]:
        start = mapping + (-mapping & (_HUGE_PAGE - 1)) if is_huge else mapping
        status = call(s.to_pointer(start + _PAGE_OFFSET))
        _keep_mapping(mapping, size)
        return status

    return n.if_(mapping.eq(-1), lambda: [s.c_int(Status.OUT_OF_MEMORY)], call_in_mapping, [i32])[0]


def _take_mapping(size: int, is_huge: bool) -> Var:
    """The address of an idle mapping or else of a new one, which is -1 if there is no memory."""

    def look(field: Var, _: Var) -> list[Var]:
        return [field + s.WORD, s.exchange(n.offset(_state(_State.ARENAS), field), 0, 0)]

    def map_() -> list[Var]:
        flags = [s.c_int(number) for number in (_PROT_READ_WRITE, _MAP_PRIVATE_ANONYMOUS, -1)]
        memory = s.c_call("mmap", [s.null(), s.word(size), *flags, s.word(0)], n.ptr())
        if is_huge:
            advice = memory, s.word(size), s.c_int(_MADV_HUGEPAGE)
            n.if_(~s.same(memory, -1), lambda: s.c_do("madvise", *advice))
        return [s.to_word(memory)]

    _, idle = n.while_(_is_unfinished, look, [s.word(0), s.word(0)])
    return n.if_(idle.eq(0), map_, lambda: [idle], [n.i64()])[0]


def _keep_mapping(mapping: Var, size: int) -> None:
    def offer(field: Var, _: Var) -> list[Var]:
        slot = n.offset(_state(_State.ARENAS), field)
        kept = s.compare_and_swap(slot, 0, s.word(0), mapping)
        return [field + s.WORD, kept.resize(64, signed=False)]

    _, kept = n.while_(_is_unfinished, offer, [s.word(0), s.word(0)])
    n.if_(kept.eq(0), lambda: s.c_do("munmap", s.to_pointer(mapping), s.word(size)))


def _is_unfinished(field: Var, found: Var) -> Var:
    return found.eq(0) & (field < _KEPT_ARENAS * s.WORD)
