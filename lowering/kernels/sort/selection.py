"""The first k of a long row, in linear time.

Candidates collect in a small buffer. Whenever it fills it is sorted, and its k-th key becomes the
threshold that later elements must beat. Most vectors have no such element, and cost one compare.
"""

from hloom.dialect import native
from hloom.dialect.bindings import llvm
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.sort.bitonic import Bitonic
from hloom.lowering.kernels.sort.by_keys import store_row
from hloom.lowering.kernels.sort.records import Records, in_row
from hloom.lowering.kernels.sort.rows import along
from hloom.lowering.schedule.sort import Selection
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Evaluator


@emit.register
def _selection(schedule: Selection, kernel: Kernel) -> None:
    records = Records(kernel.fusion.anchor)
    rows, bitonic = records.rows, Bitonic(kernel, records.words, schedule.network)
    with kernel.phase() as frame:
        frame.each(
            rows.count, lambda n: _select(schedule, frame, records, bitonic, rows.numbered(n))
        )


def _select(
    schedule: Selection, frame: Frame, records: Records, bitonic: Bitonic, row: list[Index]
) -> None:
    """Past the candidates, the buffer holds records that lost. They serve as its padding."""
    rows, lanes, capacity = records.rows, bitonic.lanes, schedule.network.length
    memory, step = bitonic.memory(frame), schedule.tested
    tested = frame.scratch("tested", Layout.of(native.int_type(records.words.key_bits[0]), [step]))

    def key_at(at: list[Index]) -> Var:
        (key,) = records.keys(Evaluator(frame.sources), at)
        return key

    def fill(position: Index) -> None:
        records.load(frame, memory, in_row(position, lanes), rows.at(row, position))

    def prune() -> list[Var]:
        bitonic.sort(frame, memory)
        last = records.source(memory, in_row(Index(rows.kept - 1), lanes), row)
        return [native.const(rows.kept, native.i64()), key_at(last)]

    def scan(offsets: Index, count: Var, threshold: Var) -> list[Var]:
        position, width = offsets + capacity, offsets.width or 1
        keys = native.splat(key_at(rows.at(row, position)), width)
        # An equal key comes later in the row than the threshold's, so it loses.
        wins = keys < native.splat(threshold, width)
        types = [count.type, threshold.type]

        def append(pending: Var, count: Var) -> list[Var]:
            lane = Index.of(pending.apply("math.cttz").resize(64), 0, width - 1)
            place = in_row(Index.of(count, 0, capacity - 1), lanes)
            records.write(memory, place, [tested.load(lane)], position.uniform_part + lane)
            return [pending & (pending - 1), count + 1]

        def collect() -> list[Var]:
            tested.store(Index(lanes=range(width)), keys if width > 1 else keys.lane(0))
            mask = Var(llvm.bitcast(native.int_type(width), wins.value)).resize(step, signed=False)
            _, total = native.while_(lambda pending, _: pending.ne(0), append, [mask, count])
            return native.if_(total > capacity - step, prune, lambda: [total, threshold], types)

        return native.if_(wins.any(), collect, lambda: [count, threshold], types)

    along(capacity, lanes, fill)
    along(rows.length - capacity, step, scan, carries=prune())
    bitonic.sort(frame, memory)
    store_row(frame, records, memory, row, schedule.step)
