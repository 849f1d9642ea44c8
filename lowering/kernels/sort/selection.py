"""The first k of a long row, in linear time.

Candidates collect in a small buffer. Whenever it fills it is sorted, and its k-th key becomes the
threshold that later elements must beat. Most vectors have no such element, and cost one compare.
"""

from hloom.dialect import native
from hloom.dialect.bindings import llvm
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.kernels.sort.bitonic import Bitonic
from hloom.lowering.kernels.sort.by_keys import store_row
from hloom.lowering.kernels.sort.records import Records, in_row
from hloom.lowering.kernels.sort.rows import Rows, along, part
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator

# Elements that one branch tests.
_STEP = 32


def _capacity(rows: Rows) -> int:
    return 1 << (2 * rows.kept + _STEP - 1).bit_length()


def pays(rows: Rows) -> bool:
    """The buffer is sorted a few times, so it must be several times shorter than the row."""
    return rows.length >= 3 * _capacity(rows)


def build(kernel: Kernel, records: Records) -> None:
    rows, tasks = records.rows, min(kernel.tasks, records.rows.count)
    bitonic = Bitonic(kernel, records.words, _capacity(rows), across_rows=False)

    def phase(frame: Frame) -> None:
        memory = frame.allocate(records.words.type, bitonic.shape)
        nest.loop(
            *part(rows.count, tasks, frame.task),
            (0, rows.count),
            lambda number: _select(frame, records, bitonic, memory, rows.numbered(number)),
        )

    kernel.phase(tasks, phase)


def _select(
    frame: Frame, records: Records, bitonic: Bitonic, memory: Buffer, row: list[Index]
) -> None:
    """Past the candidates, the buffer holds records that lost. They serve as its padding."""
    rows, lanes, capacity = records.rows, bitonic.lanes, _capacity(records.rows)
    tested = frame.allocate(native.int_type(records.words.key_bits[0]), [_STEP])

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
            mask = Var(llvm.bitcast(native.int_type(width), wins.value)).resize(_STEP, signed=False)
            _, total = native.while_(lambda pending, _: pending.ne(0), append, [mask, count])
            return native.if_(total > capacity - _STEP, prune, lambda: [total, threshold], types)

        return native.if_(wins.any(), collect, lambda: [count, threshold], types)

    along(capacity, lanes, fill)
    along(rows.length - capacity, _STEP, scan, carries=prune())
    bitonic.sort(frame, memory)
    store_row(frame, records, memory, row, None)
