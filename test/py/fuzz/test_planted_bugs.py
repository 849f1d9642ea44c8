"""The fuzzer finds a bug that is planted in each kind of kernel, and in each way to run one."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest

from fuzz import (
    callbacks,
    collectives,
    contractions,
    factorizations,
    fast_math,
    fourier,
    idioms,
    indexing,
    movement,
    random_bits,
    reconstructions,
    reductions,
    regions,
    sorting,
    special,
)
from fuzz.check import Configuration
from fuzz.worker import Case, Worker
from hloom.cache import entries
from hloom.dialect import graph, hlo
from hloom.lowering.anchors.scatter import Scatter
from hloom.lowering.buffers import donation, slots
from hloom.lowering.kernels import rows, scan, transposition
from hloom.lowering.kernels.attention.softmax import Softmax
from hloom.lowering.kernels.fft import butterfly
from hloom.lowering.kernels.lapack.library import Library
from hloom.lowering.kernels.linear_algebra import eigen, triangular
from hloom.lowering.kernels.sort import merge, networks, selection
from hloom.lowering.microkernels import table
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.to_linalg.reductions import _Accumulation
from hloom.runtime.python import callbacks as runtime_callbacks
from hloom.transforms.contractions import expansions
from hloom.transforms.normalize.decompositions import chlo_math
from hloom.transforms.normalize.shapes import collectives as collective_rules
from hloom.transforms.normalize.shapes import lapack_calls, rng
from hloom.transforms.simplify.rules import fast_math as fast_math_rules

# A worker is forked so that it inherits the planted bug. It never touches JAX's threads.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork")]

_MAX_SEEDS = 5000
_MAX_PROGRAMS = 200
_BUGS = []


def bug(*makers, having=lambda op: True, **options):
    """Lists a function that plants a bug, for programs of `makers` in one configuration.

    Only programs with an op that `having` accepts are compiled, which saves time.
    """

    def listed(plant):
        configuration = replace(Configuration(target="avx2"), **options)
        _BUGS.append(pytest.param(plant, makers, having, configuration, id=plant.__name__))
        return plant

    return listed


def wrap(patch, owner, name, wrong):
    """`wrong` takes the right function, and then its arguments."""
    right = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments: wrong(right, *arguments))


@bug(idioms.attention, target="small caches")
def attention_does_not_rescale_earlier_blocks(patch):
    patch.setattr(Softmax, "_rescale", lambda *_: None)


@bug(fourier.fft)
def fft_turns_the_wrong_way(patch):
    wrap(patch, butterfly, "_turned", lambda right, z, k, n: right(z, -k % n, n))


@bug(factorizations.triangular_solve, forced=(Choice.GENERATE_SMALL_ROUTINES,))
def small_solve_skips_a_row(patch):
    def wrong(right, a, x, row, height, start, stop):
        right(a, x, row, height, start + 1, stop)

    wrap(patch, triangular, "_eliminate", wrong)


@bug(
    factorizations.lu,
    having=lambda op: op.name == "custom_call" and op.results[0].shape[-1:] > (64,),
    forced=(Choice.FACTOR_IN_PANELS,),
    disable=(Choice.GENERATE_SMALL_ROUTINES,),
)
def blocked_lu_swaps_rows_only_in_the_panel(patch):
    def wrong(right, library, name, *arguments):
        return None if name == "laswp" else right(library, name, *arguments)

    wrap(patch, Library, "call", wrong)


@bug(reconstructions.hermitian_eigenvalues)
def eigenvectors_turn_the_wrong_way(patch):
    def wrong(right, self, i, cosine, sine, mask):
        right(self, i, cosine, -sine, mask)

    wrap(patch, eigen._Iteration, "_rotate", wrong)


@bug(reconstructions.eigenvectors)
def conjugate_eigenvectors_are_paired_wrongly(patch):
    wrap(patch, lapack_calls, "_eigenvectors", lambda right, x, signs: right(x, hlo.negate(signs)))


@bug(fast_math.identity)
def fast_math_gets_its_constants_wrong(patch):
    def full_like(x, number):
        return hlo.full_like(x, number + 0.01)

    patch.setattr(fast_math_rules, "hlo", SimpleNamespace(**vars(hlo) | {"full_like": full_like}))


@bug(random_bits.draw)
def rng_covers_half_of_its_range(patch):
    wrap(patch, rng, "_below_one", lambda right, shape, dtype: right(shape, dtype) * 0.4)


@bug(collectives.permute)
def device_gets_what_nobody_sent(patch):
    patch.setattr(collective_rules, "hlo", SimpleNamespace(full_like=lambda x, _: x))


@bug(sorting.sort)
def sorting_network_lacks_its_last_pair(patch):
    wrap(patch, networks, "odd_even_pairs", lambda right, count: list(right(count))[:-1])


@bug(
    sorting.top_k,
    having=lambda op: op.name == "chlo.top_k" and op.operands[0].shape[-1] > 500,
    forced=(Choice.SELECT_TOP_K,),
)
def top_k_sees_half_of_a_row(patch):
    along = selection.along

    def wrong(count, *arguments, **carries):
        return along(count // 2 if carries else count, *arguments, **carries)

    patch.setattr(selection, "along", wrong)


@bug(indexing.scatter)
def scatter_drops_the_last_window_that_fits(patch):
    def wrong(right, scatter, starts):
        return right(scatter, starts) & right(scatter, [x + 1 for x in starts])

    wrap(patch, Scatter, "fits", wrong)


@bug(reductions.cumulative)
def scan_forgets_the_tiles_before(patch):
    wrap(patch, scan._Scanner, "_spread", lambda _, self, tile, totals: self._inits())


@bug(contractions.narrow_product, target="small caches")
def dequantisation_shifts_by_the_weights(patch):
    def clone(op, copies):
        copy = graph.clone(op, copies)
        if op.name == "stablehlo.shift_right_logical":
            copy.operands[0], copy.operands[1] = copy.operands[1], copy.operands[0]
        return copy

    patch.setattr(expansions, "graph", SimpleNamespace(**vars(graph) | {"clone": clone}))


@bug(contractions.mixed_product)
def widening_microkernel_subtracts(patch):
    def wrong(a, b, total):
        return table.multiply_add(-a, b, total)

    for row in table.TABLE:
        if row.widens:
            patch.setitem(vars(row), "multiply_add", wrong)


@bug(
    contractions.matmul,
    having=lambda op: op.name == "dot_general" and op.operands[0].dtype.str[1:] in ("i1", "i2"),
)
def integer_microkernel_loses_the_sign(patch):
    wrap(patch, table, "_parts", lambda right, words, bits: right(words, bits) & 0x7F)


@bug(idioms.page_transposition, target="small caches", forced=(Choice.BLOCK_TRANSPOSES,))
def transposition_stages_the_mirrored_block(patch):
    wrap(patch, transposition, "_stage", lambda right, *given: right(*given[:-1], given[-1][::-1]))


@bug(idioms.row_chain, target="small caches")
def row_kernel_stops_half_way(patch):
    def wrong(right, schedule, frame, starts, count):
        right(schedule, frame, [*starts[:-1], starts[-1] // 2], count)

    wrap(patch, rows, "_run", wrong)


@bug(movement.update_and_original)
def update_overwrites_a_tensor_that_is_still_needed(patch):
    def wrong(right, self, function, liveness, aliases):
        for copy in liveness.copies:
            update = graph.producer(copy.destination, "func.call")
            if update is not None and copy.source in liveness.ranges:
                written = min(liveness.ranges[copy.destination])[0]
                lives = liveness.ranges[copy.source]
                liveness.ranges[copy.source] = [(a, min(b, max(a, written - 1))) for a, b in lives]
        right(self, function, liveness, aliases)

    wrap(patch, slots.Slots, "__init__", wrong)


@bug(movement.reverse, donates=True)
def donated_argument_is_taken_for_dead(patch):
    def wrong(right, function, liveness):
        found = right(function, liveness)
        for argument in found.values():
            liveness.ranges[graph.body(function).arguments[argument]] = [(0, 0)]
        return found

    wrap(patch, donation, "aliases", wrong)


@bug(regions.reduce)
def reducer_gets_its_arguments_swapped(patch):
    wrap(patch, _Accumulation, "step", lambda right, self, totals, new: right(self, new, totals))


@bug(regions.sort)
def merge_sort_asks_the_comparator_backwards(patch):
    wrap(
        patch, merge._Merger, "_precedes", lambda right, self, frame, a, b: right(self, frame, b, a)
    )


@bug(special.real_function, having=lambda op: op.name == "chlo.erfc")
def erfc_is_off_in_the_fifth_digit(patch):
    patch.setitem(chlo_math._REAL, "chlo.erfc", lambda x: chlo_math._erfc(x) * 1.00001)


@bug(callbacks.pure)
def callback_ignores_layouts(patch):
    def wrong(right, spec, layout, address):
        return right(spec, sorted(layout, reverse=True), address)

    wrap(patch, runtime_callbacks, "_view", wrong)


@bug(contractions.matmul, having=lambda op: op.name == "constant", cached=True)
def cache_reads_constants_backwards(patch):
    wrap(patch, entries, "_typed", lambda right, image, n, data: right(image, n, bytes(data)[::-1]))


@pytest.mark.parametrize(("plant", "makers", "having", "configuration"), _BUGS)
def test_it_finds(plant, makers, having, configuration):
    cases = (Case(seed, [configuration], favoured=makers) for seed in range(_MAX_SEEDS))
    likely = (case for case in cases if any(map(having, case.program().main.walk())))
    with pytest.MonkeyPatch.context() as patch, Worker() as child:
        plant(patch)
        faults = ((case, child.fault(case)) for case in itertools.islice(likely, _MAX_PROGRAMS))
        case, fault = next((pair for pair in faults if pair[1]), (None, "none found"))
    # An exception would show only that the bug is badly planted.
    assert fault.startswith(("wrong result", "crash"))
    with Worker() as child:
        assert child.fault(case) is None
