"""Functions, calls, loops and branches. A body is a Python function that builds its ops."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from hloom.dialect.bindings import Block, Module, Type, ir, llvm, scf
from hloom.dialect.context import run_upstream
from hloom.dialect.native.hoisting import hoist_invariants
from hloom.dialect.native.symbols import define_once, linkage
from hloom.dialect.native.values import Var, const, i64

# Takes the arguments of its block, and returns the values that the block yields, if any.
Body: TypeAlias = Callable[..., Sequence[Var] | None]

# Loops arrive vectorised and unrolled. Where LLVM's passes run, they must not do it again.
_AS_WRITTEN = "#llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>"
_UNROLLED_TRIPS = 4

_TO_LLVM = (
    "convert-scf-to-cf{allow-pattern-rollback=false},"
    "convert-to-llvm{allow-pattern-rollback=false},reconcile-unrealized-casts"
)


@contextmanager
def function(
    name: str,
    inputs: Sequence[Type],
    output: Type | None = None,
    *,
    public: bool = False,
    **attributes: object,
) -> Iterator[list[Var]]:
    """Build an `llvm.func`, whose other `attributes` are those of that op.

    A function with an output ends with the caller's own `llvm.ReturnOp`.
    """
    result = ir.Type.parse("!llvm.void") if output is None else output
    op = llvm.LLVMFuncOp(
        name,
        ir.TypeAttr.get(llvm.FunctionType.get(result, list(inputs))),
        linkage=None if public else linkage("internal"),
        no_unwind=True,
        **attributes,
    )
    block = op.body.blocks.append(*inputs)
    with ir.InsertionPoint(block):
        yield [Var(argument) for argument in block.arguments]
        if output is None:
            llvm.ReturnOp()


def call(callee: str | Var, arguments: Sequence[Var], output: Type | None = None) -> list[Var]:
    """Call a function by name or through a pointer, and return its result, if any."""
    values = [argument.value for argument in arguments]
    if isinstance(callee, str):
        op = llvm.CallOp(output, values, [], [], callee=callee)
    else:
        op = llvm.CallOp(output, [callee.value, *values], [], [])
    return [Var(result) for result in op.operation.results]


def c_call(name: str, arguments: Sequence[Var], output: Type) -> Var:
    """Call a function from outside the module, declaring it on first use."""
    _declare(name, arguments, output)
    return call(name, arguments, output)[0]


def c_do(name: str, *arguments: Var) -> None:
    """Call a function from outside the module, and ignore what it returns."""
    _declare(name, arguments, ir.Type.parse("!llvm.void"))
    call(name, arguments)


def _declare(name: str, arguments: Sequence[Var], output: Type) -> None:
    type_ = llvm.FunctionType.get(output, [argument.type for argument in arguments])
    define_once(name, lambda: llvm.LLVMFuncOp(name, ir.TypeAttr.get(type_), no_unwind=True))


def intrinsic(name: str, arguments: Sequence[Var], output: Type | None = None) -> list[Var]:
    op = llvm.CallIntrinsicOp(output, name, [argument.value for argument in arguments], [], [])
    return [Var(result) for result in op.operation.results]


def _fill(block: Block, body: Body) -> list[Var]:
    with ir.InsertionPoint(block):
        values = list(body(*map(Var, block.arguments)) or [])
        ir.Operation.create("scf.yield", [], [value.value for value in values])
    return values


def for_(
    start: Var | int, stop: Var | int, step: Var | int, body: Body, carries: Sequence[Var] = ()
) -> list[Var]:
    """`body(i, *carries)` for i64 `i` in `range(start, stop, step)`; returns the last carries."""
    bounds = [const(x, i64()) if isinstance(x, int) else x for x in (start, stop, step)]
    types, operands = [x.type for x in carries], [x.value for x in (*bounds, *carries)]
    op = ir.Operation.create("scf.for", types, operands, regions=1)
    is_short = all(isinstance(x, int) for x in (start, stop, step)) and (
        len(range(start, stop, step)) <= _UNROLLED_TRIPS  # type: ignore[arg-type]
    )
    if not is_short:
        op.attributes["loop_annotation"] = ir.Attribute.parse(_AS_WRITTEN)
    _fill(op.regions[0].blocks.append(bounds[0].type, *types), body)
    return [Var(result) for result in op.results]


def while_(condition: Callable[..., Var], body: Body, carries: Sequence[Var] = ()) -> list[Var]:
    types = [carry.type for carry in carries]
    op = scf.WhileOp(types, [carry.value for carry in carries])
    before = op.before.blocks.append(*types)
    with ir.InsertionPoint(before):
        scf.ConditionOp(condition(*map(Var, before.arguments)).value, list(before.arguments))
    _fill(op.after.blocks.append(*types), body)
    return [Var(result) for result in op.results]


def if_(
    condition: Var, then: Body, otherwise: Body | None = None, types: Sequence[Type] = ()
) -> list[Var]:
    """Branch on a scalar. With `types`, both bodies yield values of them."""
    op = ir.Operation.create("scf.if", list(types), [condition.value], regions=2)
    _fill(op.regions[0].blocks.append(), then)
    if otherwise is not None:
        _fill(op.regions[1].blocks.append(), otherwise)
    return [Var(result) for result in op.results]


def lower_to_llvm(module: Module) -> None:
    """Convert the scf, vector, arith and math ops that these builders make to the LLVM dialect."""
    hoist_invariants(module.operation)
    run_upstream(module.operation, _TO_LLVM)
