"""The C function of a library, which hands its pointers and its one plan to the runtime."""

from collections.abc import Callable, Mapping, Sequence

from hloom.aot import cores, features
from hloom.aot.sizes import Sizes
from hloom.dialect import image
from hloom.dialect import native as n
from hloom.dialect.abi import Status
from hloom.dialect.image import Image
from hloom.dialect.native import Var
from hloom.dialect.sizes import CONSTANT, ON_INTEGERS
from hloom.runtime.native import execute
from hloom.runtime.native import system as s
from hloom.runtime.native.execute import Field

# The array of the addresses of the large constants, which the linker supplies.
CONSTANTS = "hloom.library.constants"

_PLAN, _FORK_IS_WATCHED, _AFTER_FORK = (
    f"hloom.library.{name}" for name in ("plan", "fork_is_watched", "after_fork")
)

_ON_WORDS: Mapping[str, Callable[..., Var]] = {
    **ON_INTEGERS,
    CONSTANT: s.word,
    "minimum": Var.min,
    "maximum": Var.max,
    "less": lambda a, b: n.select(a < b, s.word(1), s.word(0)),
    "equal": lambda a, b: n.select(a.eq(b), s.word(1), s.word(0)),
}


def build(name: str, built: Image, sizes: Sizes | None) -> None:
    """Add the C function `name` and the runtime. The plan has no threads until the first call."""
    execute.build()
    s.zeros(_PLAN, len(execute.plan_words(built)) * s.WORD)
    s.zeros(_FORK_IS_WATCHED, s.WORD)
    with n.function(_AFTER_FORK, []):
        s.put(n.function_address(_PLAN), Field.THREADS, 0)
    cores.build()

    free, given = sizes.free if sizes else [], len(built.signature.arguments) - bool(sizes)
    specs = [*built.signature.arguments, *built.signature.results]
    # The extents come between the caller's arguments and the results.
    places = [*range(given), *range(len(built.signature.arguments), len(specs))]
    i32, types = n.int_type(32), [n.ptr()] * len(places) + [n.i64()] * len(free)
    with n.function(name, types, i32, public=True) as parameters:
        plan, buffers = n.function_address(_PLAN), n.alloca(len(specs) * s.WORD)
        has_null, fits = s.truth(False), s.truth(True)
        for index, pointer in zip(places, parameters, strict=False):
            s.put(buffers, index * s.WORD, pointer)
            if specs[index].bytes:
                has_null |= s.same(pointer, 0)
        if sizes:
            extents = n.alloca(max(specs[given].bytes, s.WORD), s.WORD)
            s.put(buffers, given * s.WORD, extents)
            fits = _fill_extents(extents, sizes, parameters[len(places) :])

        def run() -> Var:
            arguments = [plan, buffers, n.external(CONSTANTS), s.null(), s.null()]
            return n.call(execute.EXECUTE, arguments, i32)[0]

        def call() -> Var:
            is_ready = s.either(s.acquire(plan, Field.THREADS).ne(0), lambda: _start(plan, built))
            return s.choose(is_ready, run, lambda: s.c_int(Status.UNSUPPORTED_CPU), i32)

        def check() -> Var:
            return s.choose(has_null, lambda: s.c_int(Status.NULL_POINTER), call, i32)

        s.return_(s.choose(fits, check, lambda: s.c_int(Status.BAD_SIZE), i32))


def _fill_extents(extents: Var, sizes: Sizes, given: Sequence[Var]) -> Var:
    """Whether the code is right for the `given` sizes."""
    fits, inputs = s.truth(True), {}
    for size, value in zip(sizes.free, given, strict=True):
        # Clamped, so that the rule cannot overflow.
        inputs[size.number] = value.max(s.word(1)).min(s.word(size.bound))
        fits &= value.eq(inputs[size.number])
    values = sizes.rule.run(inputs, _ON_WORDS)
    for guard in sizes.rule.guards:
        fits &= values[guard].ne(0)
    for index, step in enumerate(sizes.rule.extents):
        s.put(extents, index * s.WORD, values[step])
    return fits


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
