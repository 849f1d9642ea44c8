"""The C function of a library, which hands its pointers and its one plan to the runtime."""

from hloom.aot import cores, features
from hloom.dialect import image
from hloom.dialect import native as n
from hloom.dialect.abi import Status
from hloom.dialect.image import Image
from hloom.dialect.native import Var
from hloom.runtime.native import execute
from hloom.runtime.native import system as s
from hloom.runtime.native.execute import Field

# The array of the addresses of the large constants, which the linker supplies.
CONSTANTS = "hloom.library.constants"

_PLAN, _FORK_IS_WATCHED, _AFTER_FORK = (
    f"hloom.library.{name}" for name in ("plan", "fork_is_watched", "after_fork")
)


def build(name: str, built: Image) -> None:
    """Add the C function `name` and the runtime. The plan has no threads until the first call."""
    execute.build()
    s.zeros(_PLAN, len(execute.plan_words(built)) * s.WORD)
    s.zeros(_FORK_IS_WATCHED, s.WORD)
    with n.function(_AFTER_FORK, []):
        s.put(n.function_address(_PLAN), Field.THREADS, 0)
    cores.build()

    specs = [*built.signature.arguments, *built.signature.results]
    i32 = n.int_type(32)
    with n.function(name, [n.ptr()] * len(specs), i32, public=True) as pointers:
        plan, buffers = n.function_address(_PLAN), n.alloca(len(specs) * s.WORD)
        has_null = s.truth(False)
        for index, (spec, pointer) in enumerate(zip(specs, pointers, strict=True)):
            s.put(buffers, index * s.WORD, pointer)
            if spec.bytes:
                has_null |= s.same(pointer, 0)

        def run() -> Var:
            arguments = [plan, buffers, n.external(CONSTANTS), s.null(), s.null()]
            return n.call(execute.EXECUTE, arguments, i32)[0]

        def call() -> Var:
            is_ready = s.either(s.acquire(plan, Field.THREADS).ne(0), lambda: _start(plan, built))
            return s.choose(is_ready, run, lambda: s.c_int(Status.UNSUPPORTED_CPU), i32)

        s.return_(s.choose(has_null, lambda: s.c_int(Status.NULL_POINTER), call, i32))


def _start(plan: Var, built: Image) -> Var:
    """Fill in the plan, if the CPU can run the code. Threads that race here store the same."""

    def fill() -> None:
        for index, word in enumerate(execute.plan_words(built)):
            if word and index * s.WORD != Field.THREADS:
                s.put(plan, index * s.WORD, word)
        s.put(plan, Field.MAIN, n.external(image.MAIN))
        if built.prepared_bytes:
            s.put(plan, Field.PREPARE, n.external(image.PREPARE))
        is_first = s.exchange(n.function_address(_FORK_IS_WATCHED), 0, 1).eq(0)
        n.if_(is_first, lambda: s.after_fork(_AFTER_FORK))
        s.compare_and_swap(plan, Field.THREADS, s.word(0), cores.threads(built.threads))

    is_supported = features.are_present(built.features)
    n.if_(is_supported, fill)
    return is_supported
