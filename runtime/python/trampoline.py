"""The native function behind every call from Python, compiled once and driven by a `Table`.

It takes arrays that compiled code can use as they are, allocates the results and executes the plan
without the GIL. Any other call it hands, unchanged, to a Python fallback.

    i32 EXECUTE(ptr plan, ptr buffers, ptr constants, ptr host)

is for native callers, which do not hold the GIL. It is `native.execute`'s, and heeds Ctrl-C.
"""

import ctypes
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.bindings import llvm
from hloom.dialect.native import Var
from hloom.runtime import plan, resident
from hloom.runtime.native import execute
from hloom.runtime.native import system as s
from hloom.runtime.python import cpython as py
from hloom.runtime.python import interrupts
from hloom.runtime.python.cpython import Array, ArrayFlag, NumPyFunction, Object
from hloom.runtime.python.table import Cache, Header, Table, Tensor

EXECUTE = "hloom.python.execute"
# A custom call whose data is a Python function, which gets the addresses `buffers` and `host`.
CALL_BACK = "hloom.python.call_back"
# Built-in functions: of arrays, and of one buffer that holds their addresses.
CALL, CALL_AT = "hloom.python.call", "hloom.python.call_at"

_BIND, _TAKE_BLOCK, _RUN = "bind", "take_block", "run"
_READABLE = ArrayFlag.C_CONTIGUOUS
_WRITABLE = _READABLE | ArrayFlag.ALIGNED | ArrayFlag.WRITEABLE
_NEW_FUNCTION = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


@cache
def functions() -> Mapping[str, int]:
    """The addresses of this file's functions and of `native.execute`'s."""
    symbols = {**plan.functions(), **py.symbols(), **interrupts.symbols()}
    return {**plan.functions(), **resident.load("trampoline", _build, symbols)}


def built_in(
    name: str, table: Table, fallback: Callable[..., Any], fail: Callable[[int], None]
) -> Callable[..., Any]:
    """`CALL` or `CALL_AT` for `table`, which it keeps alive. `fail` raises a status's exception."""
    return _new_function(name, (table.words, fallback, fail, table))


def with_fallback(call: Any, fallback: Callable[..., Any]) -> Callable[..., Any]:
    """A `CALL` that hands to `fallback` whatever it does not take."""
    words, _, fail, table = call.__self__
    return _new_function(CALL, (words, fallback, fail, table))


def _new_function(name: str, owner: tuple[object, ...]) -> Callable[..., Any]:
    function: Callable[..., Any] = _NEW_FUNCTION(ctypes.addressof(_definition(name)), owner, None)
    return function


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("documentation", ctypes.c_char_p),
    )


@cache
def _definition(name: str) -> _MethodDefinition:
    definition = _MethodDefinition(b"call", functions()[name], py.METH_FASTCALL_WITH_KEYWORDS)
    resident.keep_forever(definition)
    return definition


def _build() -> None:
    ptr, i64, i32 = n.ptr(), n.i64(), n.int_type(32)
    interrupts.build()
    with n.function(_BIND, [ptr, ptr, i64, ptr, i64], n.int_type(1), no_inline=True) as arguments:
        s.return_(_bind(*arguments))
    with n.function(_TAKE_BLOCK, [ptr], ptr, no_inline=True) as arguments:
        s.return_(_take_block(*arguments))
    with n.function(_RUN, [ptr, ptr], n.int_type(1), no_inline=True) as arguments:
        s.return_(_run(*arguments))
    for name, build in ((CALL, _call), (CALL_AT, _call_at)):
        with n.function(name, [ptr, ptr, i64, ptr], ptr, public=True) as arguments:
            s.return_(build(*arguments))
    with n.function(EXECUTE, [ptr] * 4, i32, public=True) as (record, buffers, constants, host):
        with interrupts.watching(record) as watch:
            status = s.c_call(execute.EXECUTE, [record, buffers, constants, watch, host], i32)
        s.return_(status)
    with n.function(CALL_BACK, [ptr] * 3, i32, public=True) as (function, *addresses):
        with py.holding_gil():
            has_returned = py.call(function, *map(s.to_word, addresses))
        s.return_((~has_returned).resize(32, signed=False))


def _parts(owner: Var) -> tuple[Var, Var, Var]:
    """The table, the fallback and the function that raises."""
    words, fallback, fail = (py.item(py.tuple_items(owner), index) for index in range(3))
    return s.get_pointer(words, Array.DATA), fallback, fail


def _run(owner: Var, buffers: Var) -> Var:
    """Execute the plan. False on an exception."""
    table, _, fail = _parts(owner)
    record, constants = (s.get_pointer(table, field) for field in (Header.PLAN, Header.CONSTANTS))
    i32 = n.int_type(32)
    with interrupts.watching(record) as watch:

        def enter() -> Var:
            thread = s.c_call("PyEval_SaveThread", [], n.ptr())
            status = s.c_call(execute.EXECUTE, [record, buffers, constants, watch, s.null()], i32)
            s.c_do("PyEval_RestoreThread", thread)
            return status

        # A signal from just before the watch began has not set the flag.
        go_on = s.either(s.same(watch, 0), lambda: s.c_call("PyErr_CheckSignals", [], i32).eq(0))
        status = s.choose(go_on, enter, lambda: s.c_int(abi.Status.CANCELLED), i32)

    def explain() -> Var:
        is_unexplained = s.same(s.c_call("PyErr_Occurred", [], n.ptr()), 0)
        return s.both(is_unexplained, lambda: py.call(fail, status.resize(64)))

    return s.either(status.eq(abi.Status.OK), explain)


def _call_at(owner: Var, values: Var, count: Var, keywords: Var) -> Var:
    table, fallback, _ = _parts(owner)
    view, i32 = n.alloca(py.Buffer.END, s.WORD), n.int_type(32)
    size = (s.get(table, Header.ARGUMENT_COUNT) + s.get(table, Header.RESULT_COUNT)) * s.WORD

    def fall_back() -> Var:
        return s.c_call("PyObject_Vectorcall", [fallback, values, count, keywords], n.ptr())

    def run() -> Var:
        (ok,) = n.call(_RUN, [owner, s.get_pointer(view, py.Buffer.DATA)], n.int_type(1))
        return py.retain(n.select(ok, py.constant("None"), s.null()))

    def with_view() -> Var:
        answer = s.choose(s.get(view, py.Buffer.BYTES).eq(size), run, fall_back)
        s.c_do("PyBuffer_Release", view)
        return answer

    def open_view() -> Var:
        failed = s.c_call("PyObject_GetBuffer", [py.item(values, 0), view, s.c_int(0)], i32)
        return s.choose(failed.eq(0), with_view, s.null)

    return s.choose(count.eq(1) & s.same(keywords, 0), open_view, fall_back)


def _all(count: Var, holds: Callable[[Var], Var]) -> Var:
    """Whether `holds(i)` for each `i` below `count`. It stops at the first that fails."""
    carries = [s.word(0), s.truth(True)]
    return n.while_(lambda i, ok: ok & (i < count), lambda i, _: [i + 1, holds(i)], carries)[1]


def _tensor(tensors: Var, index: Var) -> Var:
    return n.offset(tensors, index * Tensor.END)


def _bind(tensors: Var, objects: Var, count: Var, buffers: Var, flags: Var) -> Var:
    """Whether all `objects` are arrays that fit `tensors`. Their addresses go to `buffers`."""

    def fits(index: Var) -> Var:
        array, tensor = py.item(objects, index), _tensor(tensors, index)
        rank = s.get(tensor, Tensor.RANK)

        def has_layout() -> Var:
            s.put(buffers, index * s.WORD, s.get_pointer(array, Array.DATA))
            has_flags = (s.get_int(array, Array.FLAGS) & flags).eq(flags)
            return has_flags & s.get_int(array, Array.RANK).eq(rank)

        def has_shape() -> Var:
            given, wanted = s.get_pointer(array, Array.SHAPE), s.get_pointer(tensor, Tensor.SHAPE)
            return _all(rank, lambda i: s.get(given, i * s.WORD).eq(s.get(wanted, i * s.WORD)))

        def has_dtype() -> Var:
            dtypes = [s.get_pointer(array, Array.DTYPE), s.get_pointer(tensor, Tensor.DTYPE)]
            return s.either(
                s.same(*dtypes),
                lambda: py.numpy_call(NumPyFunction.EQUIV_TYPES, dtypes, n.int_type(8)).ne(0),
            )

        return s.both(
            s.both(s.both(py.has_type(array, "ndarray"), has_layout), has_shape), has_dtype
        )

    return _all(count, fits)


def _take_block(cache: Var) -> Var:
    """A new reference to a block that nothing else uses, or null with an exception set."""
    blocks = s.get_pointer(cache, Cache.BLOCKS)
    items, length = s.get_pointer(blocks, Object.LIST_ITEMS), s.get(blocks, Object.LENGTH)

    def is_taken(index: Var) -> Var:
        return s.both(
            index < length, lambda: s.get_int(py.item(items, index), Object.REFERENCES) > 1
        )

    (free,) = n.while_(is_taken, lambda index: [index + 1], [s.word(0)])
    return s.choose(
        free < length,
        lambda: py.retain(py.item(items, free)),
        lambda: s.c_call("PyObject_CallNoArgs", [s.get_pointer(cache, Cache.GROW)], n.ptr()),
    )


def _new_array(tensor: Var) -> Var:
    """A new result, or null with an exception set."""
    cache = n.offset(tensor, Tensor.CACHE)

    def over(data: Var, flags: int) -> Var:
        dtype = py.retain(s.get_pointer(tensor, Tensor.DTYPE))
        rank, shape = s.get(tensor, Tensor.RANK).resize(32), s.get_pointer(tensor, Tensor.SHAPE)
        arguments = [py.constant("ndarray"), dtype, rank, shape, s.null(), data, s.c_int(flags)]
        return py.numpy_call(NumPyFunction.NEW_FROM_DESCR, [*arguments, s.null()], n.ptr())

    def over_block(block: Var) -> Var:
        array = over(s.get_pointer(block, Array.DATA), _WRITABLE)

        def give_block() -> None:
            py.numpy_call(NumPyFunction.SET_BASE_OBJECT, [array, block], n.int_type(32))

        n.if_(s.same(array, 0), lambda: py.drop(block), give_block)
        return array

    def recycled() -> Var:
        (block,) = n.call(_TAKE_BLOCK, [cache], n.ptr())
        return s.choose(s.same(block, 0), s.null, lambda: over_block(block))

    return s.choose(s.get(cache, Cache.BLOCKS).eq(0), lambda: over(s.null(), 0), recycled)


class _Frame:
    """The values of one call, and the steps that use them."""

    def __init__(self, table: Var) -> None:
        self.arguments = s.get(table, Header.ARGUMENT_COUNT)
        self.results = s.get(table, Header.RESULT_COUNT)
        self.tensors = n.offset(table, Header.TENSORS)
        count = self.arguments + self.results
        self.buffers = Var(llvm.AllocaOp(n.ptr(), count.value, n.ptr()).result)
        self.given = s.get(table, Header.GIVEN_COUNT)

        def supply(index: Var) -> None:
            address = s.get(_tensor(self.tensors, index), Tensor.ADDRESS)
            s.put(self.buffers, index * s.WORD, address)

        n.for_(self.given, self.arguments, 1, supply)

    def bind(self, first: Var, objects: Var, count: Var, flags: int) -> Var:
        tensors, buffers = _tensor(self.tensors, first), n.offset(self.buffers, first, n.ptr())
        return n.call(_BIND, [tensors, objects, count, buffers, s.word(flags)], n.int_type(1))[0]

    def results_are_apart(self) -> Var:
        def extent(index: Var) -> tuple[Var, Var]:
            start = s.get(self.buffers, index * s.WORD)
            return start, start + s.get(_tensor(self.tensors, index), Tensor.BYTES)

        def is_apart(result: Var) -> Var:
            start, end = extent(self.arguments + result)

            def misses(other: Var) -> Var:
                other_start, other_end = extent(other)
                return end.ule(other_start) | other_end.ule(start)

            return _all(self.arguments + result, misses)

        return _all(self.results, is_apart)

    def fill_results(self, items: Var, out: Var) -> Var:
        """Put the arrays of `out`, or new ones if it is null, in `items`. False on an exception."""

        def fill(index: Var) -> Var:
            place = self.arguments + index
            array = s.choose(
                s.same(out, 0),
                lambda: _new_array(_tensor(self.tensors, place)),
                lambda: py.retain(py.item(out, index)),
            )
            s.put(items, index * s.WORD, array)
            exists = ~s.same(array, 0)
            n.if_(exists, lambda: s.put(self.buffers, place * s.WORD, s.get(array, Array.DATA)))
            return exists

        return _all(self.results, fill)


def _call(owner: Var, values: Var, count: Var, keywords: Var) -> Var:
    table, fallback, _ = _parts(owner)
    frame = _Frame(table)
    keyword_values = n.offset(values, count, n.ptr())

    def only_keyword_is_out() -> Var:
        is_out = s.same(py.item(py.tuple_items(keywords), 0), py.constant("out"))
        return is_out & s.get(keywords, Object.LENGTH).eq(1)

    def find_out() -> list[Var]:
        """The arrays of `out=`, and whether they can be written directly."""
        out = py.item(keyword_values, 0)
        items, length = n.if_(
            py.has_type(out, "tuple"),
            lambda: [py.tuple_items(out), s.get(out, Object.LENGTH)],
            lambda: [keyword_values, s.word(1)],
            [n.ptr(), n.i64()],
        )
        fits = s.both(
            length.eq(frame.results), lambda: frame.bind(frame.arguments, items, length, _WRITABLE)
        )
        return [items, s.both(fits, frame.results_are_apart)]

    def launch(results: Var) -> Var:
        items = py.tuple_items(results)
        is_filled = frame.fill_results(items, out)
        ok = s.both(is_filled, lambda: n.call(_RUN, [owner, frame.buffers], is_filled.type)[0])
        answer = s.choose(frame.results.eq(1), lambda: py.item(items, 0), lambda: results)
        answer = py.retain(n.select(ok, answer, s.null()))
        py.drop(results)
        return answer

    def call_natively() -> Var:
        results = s.c_call("PyTuple_New", [frame.results], n.ptr())
        return s.choose(s.same(results, 0), s.null, lambda: launch(results))

    def fall_back() -> Var:
        return s.c_call("PyObject_Vectorcall", [fallback, values, count, keywords], n.ptr())

    no_keywords = s.same(keywords, 0)
    fits = s.both(count.eq(frame.given), lambda: frame.bind(s.word(0), values, count, _READABLE))
    fits = s.both(fits, lambda: s.either(no_keywords, only_keyword_is_out))
    has_out = s.both(
        fits & ~no_keywords, lambda: ~s.same(py.item(keyword_values, 0), py.constant("None"))
    )
    out, fits = n.if_(has_out, find_out, lambda: [s.null(), fits], [n.ptr(), fits.type])
    return s.choose(fits, call_natively, fall_back)
