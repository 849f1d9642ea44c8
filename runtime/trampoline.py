"""The native function behind every call from Python, compiled once and driven by a `Plan`.

It takes arrays that compiled code can use as they are, allocates the results and calls the entry
function without the GIL. Any other call it hands, unchanged, to a Python fallback.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.bindings import llvm
from hloom.dialect.native import Var
from hloom.runtime import cpython as py
from hloom.runtime import interrupts, pool
from hloom.runtime import system as s
from hloom.runtime.cpython import Array, ArrayFlag, NumPyFunction, Object
from hloom.runtime.engine import compile_permanently, keep_forever
from hloom.runtime.plan import Cache, Header, Plan, Tensor

_CALL, _BIND, _TAKE_BLOCK, _RUN_SERIALLY = "call", "bind", "take_block", "run_serially"
_OUT = sys.intern("out")
_READABLE = ArrayFlag.C_CONTIGUOUS
_WRITABLE = _READABLE | ArrayFlag.ALIGNED | ArrayFlag.WRITEABLE


def native_callable(plan: Plan, code: object, fallback: Callable[..., Any]) -> Callable[..., Any]:
    """A built-in function that calls by `plan`. It keeps the plan and its `code` alive."""
    new_function = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )(("PyCFunction_NewEx", ctypes.pythonapi))
    owner = (plan.table, fallback, plan, code)
    function: Callable[..., Any] = new_function(ctypes.addressof(_definition()), owner, None)
    return function


def serial_run() -> int:
    """The address of a `run` that needs no pool."""
    return _functions()[_RUN_SERIALLY]


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("documentation", ctypes.c_char_p),
    )


@cache
def _definition() -> _MethodDefinition:
    definition = _MethodDefinition(b"call", _functions()[_CALL], py.METH_FASTCALL_WITH_KEYWORDS)
    keep_forever(definition)
    return definition


@cache
def _functions() -> dict[str, int]:
    return compile_permanently(_build, [_CALL, _RUN_SERIALLY])


def _build() -> None:
    ptr, i64 = n.ptr(), n.i64()
    interrupts.build_handler()
    with n.function(_RUN_SERIALLY, [ptr, ptr, ptr, i64]) as (_, task, closure, count):
        pool.run_serially(task, closure, count)
    with n.function(_BIND, [ptr, ptr, i64, ptr, i64], n.int_type(1), no_inline=True) as arguments:
        s.return_(_bind(*arguments))
    with n.function(_TAKE_BLOCK, [ptr], ptr, no_inline=True) as arguments:
        s.return_(_take_block(*arguments))
    with n.function(_CALL, [ptr, ptr, i64, ptr], ptr) as arguments:
        s.return_(_call(*arguments))


def _truth(value: bool) -> Var:
    return n.const(value, n.int_type(1))


def _choose(condition: Var, then: Callable[[], Var], otherwise: Callable[[], Var]) -> Var:
    """One of two pointers."""
    return n.if_(condition, lambda: [then()], lambda: [otherwise()], [n.ptr()])[0]


def _and(first: Var, second: Callable[[], Var]) -> Var:
    return n.if_(first, lambda: [second()], lambda: [first], [first.type])[0]


def _or(first: Var, second: Callable[[], Var]) -> Var:
    return n.if_(first, lambda: [first], lambda: [second()], [first.type])[0]


def _all(count: Var, holds: Callable[[Var], Var]) -> Var:
    """Whether `holds(i)` for each `i` below `count`. It stops at the first that fails."""
    carries = [s.word(0), _truth(True)]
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
            return _or(
                s.same(*dtypes),
                lambda: py.numpy_call(NumPyFunction.EQUIV_TYPES, dtypes, n.int_type(8)).ne(0),
            )

        return _and(_and(_and(py.has_type(array, np.ndarray), has_layout), has_shape), has_dtype)

    return _all(count, fits)


def _take_block(cache: Var) -> Var:
    """A new reference to a block that nothing else uses, or null with an exception set."""
    blocks = s.get_pointer(cache, Cache.BLOCKS)
    items, length = s.get_pointer(blocks, Object.LIST_ITEMS), s.get(blocks, Object.LENGTH)

    def is_taken(index: Var) -> Var:
        return _and(index < length, lambda: s.get_int(py.item(items, index), Object.REFERENCES) > 1)

    (free,) = n.while_(is_taken, lambda index: [index + 1], [s.word(0)])
    return _choose(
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
        arguments = [py.constant(np.ndarray), dtype, rank, shape, s.null(), data, s.c_int(flags)]
        return py.numpy_call(NumPyFunction.NEW_FROM_DESCR, [*arguments, s.null()], n.ptr())

    def over_block(block: Var) -> Var:
        array = over(s.get_pointer(block, Array.DATA), _WRITABLE)

        def give_block() -> None:
            py.numpy_call(NumPyFunction.SET_BASE_OBJECT, [array, block], n.int_type(32))

        n.if_(s.same(array, 0), lambda: py.drop(block), give_block)
        return array

    def recycled() -> Var:
        (block,) = n.call(_TAKE_BLOCK, [cache], n.ptr())
        return _choose(s.same(block, 0), s.null, lambda: over_block(block))

    return _choose(s.get(cache, Cache.BLOCKS).eq(0), lambda: over(s.null(), 0), recycled)


class _Frame:
    """The values of one call, and the steps that use them."""

    def __init__(self, table: Var) -> None:
        self.table = table
        self.arguments = s.get(table, Header.ARGUMENT_COUNT)
        self.results = s.get(table, Header.RESULT_COUNT)
        self.tensors = n.offset(table, Header.TENSORS)
        self.context = n.alloca(len(abi.Context) * s.WORD, s.WORD)
        self.never_cancelled = n.alloca(s.WORD, s.WORD)
        self.watch = interrupts.Watch()
        count = self.arguments + self.results + s.get(table, Header.CONSTANT_COUNT)
        self.buffers = Var(llvm.AllocaOp(n.ptr(), count.value, n.ptr()).result)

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
            array = _choose(
                s.same(out, 0),
                lambda: _new_array(_tensor(self.tensors, place)),
                lambda: py.retain(py.item(out, index)),
            )
            s.put(items, index * s.WORD, array)
            exists = ~s.same(array, 0)
            n.if_(exists, lambda: s.put(self.buffers, place * s.WORD, s.get(array, Array.DATA)))
            return exists

        return _all(self.results, fill)

    def execute(self) -> Var:
        """Run the entry function on an arena of its own. False on an exception."""
        table = self.table
        (arena,) = n.call(_TAKE_BLOCK, [n.offset(table, Header.ARENAS)], n.ptr())

        def with_arena() -> Var:
            n.memcpy(
                n.offset(self.buffers, self.arguments + self.results, n.ptr()),
                s.get_pointer(table, Header.CONSTANTS),
                s.get(table, Header.CONSTANT_COUNT) * s.WORD,
            )
            s.put(self.context, abi.Context.ARENA * s.WORD, s.get(arena, Array.DATA))
            s.put(self.context, abi.Context.POOL * s.WORD, s.get(table, Header.POOL))
            s.put(self.context, abi.Context.RUN * s.WORD, s.get(table, Header.RUN))
            watched = _and(s.get(table, Header.POLLS).ne(0), interrupts.on_main_thread)
            (ok,) = n.if_(watched, self._enter_watched, self._enter_unwatched, [n.int_type(1)])
            py.drop(arena)
            return ok

        return _and(~s.same(arena, 0), with_arena)

    def _enter(self, cancel: Var) -> Var:
        s.put(self.context, abi.Context.CANCEL * s.WORD, cancel)
        thread = s.c_call("PyEval_SaveThread", [], n.ptr())
        entry = s.get_pointer(self.table, Header.ENTRY)
        (status,) = n.call(entry, [self.buffers, self.context], n.int_type(32))
        s.c_do("PyEval_RestoreThread", thread)
        return status

    def _enter_unwatched(self) -> list[Var]:
        s.put(self.never_cancelled, 0, 0)
        self._enter(self.never_cancelled)
        return [_truth(True)]

    def _enter_watched(self) -> list[Var]:
        """Start again after each Ctrl-C whose Python handler raises nothing."""

        def handle_signals() -> Var:
            return s.c_call("PyErr_CheckSignals", [], n.int_type(32)).eq(0)

        def attempt(*_: Var) -> list[Var]:
            installed = self.watch.begin()
            # A signal from just before the watch began has not set the flag.
            ok = handle_signals()
            finished = _and(ok, lambda: self._enter(interrupts.cancel_flag()).eq(abi.Status.OK))
            self.watch.end(installed)
            return [_and(ok, handle_signals), finished]

        carries = [_truth(True), _truth(False)]
        return n.while_(lambda ok, finished: ok & ~finished, attempt, carries)[:1]


def _call(owner: Var, values: Var, count: Var, keywords: Var) -> Var:
    table, fallback = (py.item(py.tuple_items(owner), index) for index in range(2))
    frame = _Frame(s.get_pointer(table, Array.DATA))
    keyword_values = n.offset(values, count, n.ptr())

    def only_keyword_is_out() -> Var:
        is_out = s.same(py.item(py.tuple_items(keywords), 0), id(_OUT))
        return is_out & s.get(keywords, Object.LENGTH).eq(1)

    def find_out() -> list[Var]:
        """The arrays of `out=`, and whether they can be written directly."""
        out = py.item(keyword_values, 0)
        items, length = n.if_(
            py.has_type(out, tuple),
            lambda: [py.tuple_items(out), s.get(out, Object.LENGTH)],
            lambda: [keyword_values, s.word(1)],
            [n.ptr(), n.i64()],
        )
        fits = _and(
            length.eq(frame.results), lambda: frame.bind(frame.arguments, items, length, _WRITABLE)
        )
        return [items, _and(fits, frame.results_are_apart)]

    def launch(results: Var) -> Var:
        items = py.tuple_items(results)
        ok = _and(frame.fill_results(items, out), frame.execute)
        answer = _choose(frame.results.eq(1), lambda: py.item(items, 0), lambda: results)
        answer = py.retain(n.select(ok, answer, s.null()))
        py.drop(results)
        return answer

    def call_natively() -> Var:
        results = s.c_call("PyTuple_New", [frame.results], n.ptr())
        return _choose(s.same(results, 0), s.null, lambda: launch(results))

    def fall_back() -> Var:
        return s.c_call("PyObject_Vectorcall", [fallback, values, count, keywords], n.ptr())

    no_keywords = s.same(keywords, 0)
    fits = _and(count.eq(frame.arguments), lambda: frame.bind(s.word(0), values, count, _READABLE))
    fits = _and(fits, lambda: _or(no_keywords, only_keyword_is_out))
    has_out = _and(fits & ~no_keywords, lambda: ~s.same(py.item(keyword_values, 0), id(None)))
    out, fits = n.if_(has_out, find_out, lambda: [s.null(), fits], [n.ptr(), fits.type])
    return _choose(fits, call_natively, fall_back)
