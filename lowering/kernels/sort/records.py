"""From the operands of a sort by keys to records, and from sorted records to its results.

A record ends with the element's position, which makes the sort stable and leads back to the
operands. Where a key alone gives its element back, the position is left out.
"""

from collections.abc import Sequence

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors import sort
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator

# A slot and a lane in it.
Place = tuple[Index, Index]


class Records:
    def __init__(self, op: Operation) -> None:
        self.rows = sort.Rows(op)
        self._encode, *inverse = graph.blocks(op)
        self._decode = inverse[0] if inverse else None
        self.shared_keys = graph.integers(op, "shared_keys")
        self.words = sort.words(self.rows)

    def keys(self, evaluator: Evaluator, at: Sequence[Index]) -> list[Var]:
        return evaluator.call(self._encode, [evaluator.read(x, at) for x in self.rows.operands])

    def write(self, memory: Buffer, place: Place, keys: Sequence[Var], position: Index) -> None:
        lanes = place[0].width or place[1].width
        record = self.words.pack(
            [native.splat(key, lanes) for key in keys],
            native.splat(position.build(self.words.bits), lanes),
        )
        for n, word in enumerate(record):
            memory.write([place[0], Index(n), place[1]], word)

    def source(self, memory: Buffer, place: Place, row: Sequence[Index]) -> list[Index]:
        """Where in the operands the records at `place` came from."""
        return self.rows.at(row, self.rows.position(self.words.position(_last(memory, place))))

    def load(self, frame: Frame, memory: Buffer, place: Place, at: Sequence[Index]) -> Var:
        """Make records of the elements `at`. Returns whether `restore_ties` is needed for them."""
        evaluator = Evaluator(frame.sources)
        keys = self.keys(evaluator, at)
        self.write(memory, place, keys, at[self.rows.dimension])
        if not self.shared_keys or self._decode is None:
            return native.const(0, native.int_type(1))
        (decoded,) = evaluator.call(self._decode, keys)
        return decoded.to_bits().ne(evaluator.read(self.rows.operands[0], at).to_bits()).any()

    def store(self, frame: Frame, memory: Buffer, place: Place, at: Sequence[Index]) -> None:
        """Write the results `at` from the records at `place`."""
        evaluator = Evaluator(frame.sources)
        if self._decode is None:
            source = self.source(memory, place, at)
            values = [evaluator.read(x, source) for x in self.rows.operands]
        else:
            key = _last(memory, place).resize(self.words.key_bits[0])
            values = evaluator.call(self._decode, [key])
        for output, x in zip(frame.outputs, values, strict=True):
            output.write(at, x)

    def restore_ties(self, frame: Frame, row: Sequence[Index]) -> None:
        """Write the elements that share a key, the zeros and the NaNs, over their sorted runs."""
        rows, (output,) = self.rows, frame.outputs
        elsewhere = frame.scratch("discarded", Layout.of(output.element, [])).pointer

        def count(position: Index, *counts: Var) -> list[Var]:
            (key,) = self.keys(Evaluator(frame.sources), rows.at(row, position))
            pairs = zip(counts, self.shared_keys, strict=True)
            return [n + (key < shared).resize(n.bits, signed=False) for n, shared in pairs]

        def place(position: Index, *cursors: Var) -> list[Var]:
            evaluator, at = Evaluator(frame.sources), rows.at(row, position)
            (key,), pointer, advanced = self.keys(evaluator, at), elsewhere, []
            for cursor, shared in zip(cursors, self.shared_keys, strict=True):
                address = output.address(output.offset(rows.at(row, rows.position(cursor))))
                pointer = native.select(key.eq(shared), address, pointer)
                advanced.append(cursor + key.eq(shared).resize(64, signed=False))
            native.store(evaluator.read(rows.operands[0], at), pointer)
            return advanced

        zeros = [native.const(0, rows.position_type)] * len(self.shared_keys)
        starts = nest.repeat(rows.length, count, zeros)
        nest.repeat(rows.length, place, [start.resize(64) for start in starts])


def _last(memory: Buffer, place: Place) -> Var:
    words = memory.strides[0] // memory.strides[1]
    return memory.read([place[0], Index(words - 1), place[1]])


def in_row(position: Index, lanes: int) -> Place:
    """The place of a record when one row runs through the lanes."""
    return position // lanes, position % lanes
