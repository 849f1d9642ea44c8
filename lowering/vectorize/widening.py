"""Widens vectors to a power of two lanes.

LLVM takes any other vector that is wider than a register apart into scalars wherever it crosses
from one block to another, as an accumulator or a hoisted value does. A widened vector repeats some
lanes: its last register overlaps the one before, so that each is one plain load or store.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Value, ir, llvm
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.vectorize import shuffles


def widen_vectors(root: Operation, target: Target) -> None:
    _Widener(target.lanes(4)).run(root)


@cache
def _starts(lanes: int, register: int) -> tuple[int, ...]:
    """The first lane that each register of a widened vector holds."""
    width = 1 << (lanes - 1).bit_length()
    return tuple(min(start, lanes - register) for start in range(0, width, register))


class _Widener:
    def __init__(self, register: int) -> None:
        self._register = register
        # The lanes that each widened value had.
        self._lanes: dict[Value, int] = {}

    def run(self, root: Operation) -> None:
        fixes: dict[str, Callable[[Operation], Var | None]] = {
            "arith.constant": self._constant,
            "llvm.bitcast": self._bitcast,
            "llvm.intr.masked.load": self._masked_load,
            "llvm.load": self._load,
            "llvm.store": self._store,
            "vector.extract": self._extract,
            "vector.from_elements": self._from_elements,
            "vector.shuffle": self._shuffle,
        }
        ops = graph.walk(root)
        types = {type_ for op in ops for type_ in op.results.types}
        if not (odd := set(filter(self._needs_widening, types))):
            return
        for op in ops:
            for result in op.results:
                if result.type in odd:
                    self._widen(result)
                    if op.name == "scf.for":
                        self._widen(graph.body(op).arguments[result.result_number + 1])
        # Every other op works lane by lane, or does not mind seeing a lane twice.
        for op in ops:
            if op.name in fixes and any(x in self._lanes for x in (*op.operands, *op.results)):
                with ir.InsertionPoint(op), op.location:
                    fixed = fixes[op.name](op)
                if fixed is not None and (lanes := self._lanes.pop(op.result, None)):
                    self._lanes[fixed.value] = lanes
                graph.replace(op, [] if fixed is None else [fixed.value])

    def _needs_widening(self, type_: ir.Type) -> bool:
        lanes = type_.shape[0] if isinstance(type_, ir.VectorType) else 1
        return lanes > self._register and lanes & (lanes - 1) != 0

    def _widen(self, value: Value) -> None:
        self._lanes[value] = value.type.shape[0]
        value.set_type(native.vector_of(value.type.element_type, len(self._held(value))))

    def _held(self, value: Value) -> list[int]:
        """Which of its former lanes each lane of `value` holds."""
        if value not in self._lanes:
            return list(range(value.type.shape[0]))
        starts = _starts(self._lanes[value], self._register)
        return [start + lane for start in starts for lane in range(self._register)]

    def _constant(self, op: Operation) -> Var:
        attribute, type_ = op.attributes["value"], op.result.type
        if attribute.is_splat:
            attribute = ir.DenseElementsAttr.get_splat(type_, attribute.get_splat_value())
        else:
            elements = np.array(attribute)[self._held(op.result)]
            attribute = ir.DenseElementsAttr.get(elements, type=type_)
        return Var(ir.Operation.create("arith.constant", [type_], [], {"value": attribute}).result)

    def _by_register(self, value: Value, pointer: Value, load: Callable[[Var, int], Var]) -> Var:
        starts, element = _starts(self._lanes[value], self._register), value.type.element_type
        parts = {
            start: load(native.offset(Var(pointer), start, element), starts.index(start))
            for start in dict.fromkeys(starts)
        }
        return shuffles.concatenate([parts[start] for start in starts])

    def _part(self, value: Value, number: int) -> Var:
        return Var(value).shuffle(range(number * self._register, (number + 1) * self._register))

    def _load(self, op: Operation) -> Var:
        type_ = native.vector_of(op.result.type.element_type, self._register)
        return self._by_register(op.result, op.operands[0], lambda at, _: native.load(at, type_))

    def _masked_load(self, op: Operation) -> Var:
        def load(at: Var, number: int) -> Var:
            mask, rest = (self._part(x, number).value for x in list(op.operands)[1:])
            return Var(llvm.MaskedLoadOp(rest.type, at.value, mask, 1, pass_thru=rest).result)

        return self._by_register(op.result, op.operands[0], load)

    def _store(self, op: Operation) -> None:
        value, pointer = op.operands
        starts = _starts(self._lanes[value], self._register)
        for start in dict.fromkeys(starts):
            address = native.offset(Var(pointer), start, value.type.element_type)
            native.store(self._part(value, starts.index(start)), address)

    def _bitcast(self, op: Operation) -> Var:
        """It regroups lanes, so it runs on the vectors as they were."""
        (source,), x, type_ = op.operands, Var(op.operands[0]), op.result.type
        if source in self._lanes:
            held = self._held(source)
            x = x.shuffle([held.index(lane) for lane in range(self._lanes[source])])
        if op.result not in self._lanes:
            return Var(llvm.bitcast(type_, x.value))
        former = native.vector_of(type_.element_type, self._lanes[op.result])
        return Var(llvm.bitcast(former, x.value)).shuffle(self._held(op.result))

    def _extract(self, op: Operation) -> Var:
        (lane,), source = graph.integers(op, "static_position"), op.operands[0]
        return Var(source).lane(self._held(source).index(lane))

    def _from_elements(self, op: Operation) -> Var:
        return shuffles.from_scalars([Var(op.operands[lane]) for lane in self._held(op.result)])

    def _shuffle(self, op: Operation) -> Var:
        first, second = op.operands
        held = self._held(first)
        held += [max(held) + 1 + lane for lane in self._held(second)]
        place = {-1: -1} | {lane: n for n, lane in reversed(list(enumerate(held)))}
        mask, size = graph.integers(op, "mask"), self._register
        wanted = [mask[lane] for lane in self._held(op.result)]
        registers = {tuple(held[at : at + size]): at for at in range(0, len(held), size)}
        picks: list[int] = []
        for part in (wanted[at : at + size] for at in range(0, len(wanted), size)):
            # Of the copies of a lane, prefer those that make up a whole register.
            start = registers.get(tuple(part))
            picks += (
                map(place.__getitem__, part) if start is None else range(start, start + len(part))
            )
        return native.build(
            "vector.shuffle",
            op.result.type,
            [first, second],
            {"mask": graph.array_attribute(picks)},
        )
