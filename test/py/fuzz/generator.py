"""The program of a seed."""

from functools import partial

import numpy as np

from fuzz import (
    batch_norm,
    bit_widths,
    callbacks,
    chlo,
    collectives,
    contractions,
    control,
    deprecated,
    elementwise,
    factorizations,
    fast_math,
    fourier,
    idioms,
    indexing,
    movement,
    quantization,
    random_bits,
    reconstructions,
    reductions,
    regions,
    sorting,
    special,
    structure,
    updates,
)
from fuzz.builder import Builder
from fuzz.program import Program
from fuzz.values import UNKNOWN

_ELEMENTWISE = [
    *[elementwise.binary] * 5,
    *[elementwise.unary, elementwise.convert, elementwise.function] * 2,
    *[elementwise.compare, elementwise.select, elementwise.clamp],
]
_CONTROL = [control.loop, control.loop, control.recurrence, control.branch, structure.call]
# Only these go with `fast_math`, since the oracle does not see what it does to decomposed ops.
_PLAIN_FAMILIES = [
    _ELEMENTWISE,
    [movement.broadcast, movement.reshape, movement.transpose, movement.transpose],
    [movement.slice_, movement.pad, movement.concatenate, movement.reverse, movement.transpose],
    [movement.dynamic_slice, movement.dynamic_update_slice, indexing.gather, indexing.scatter],
    [*[reductions.reduce, reductions.normalize] * 2, reductions.argmax, reductions.variadic],
    [reductions.reduce_window, reductions.cumulative, reductions.normalize, sorting.sort],
    [contractions.dot_general, contractions.dot_general, contractions.matmul],
    [*[contractions.narrow_product] * 2, contractions.mixed_product, contractions.dot_general],
    [contractions.convolution, contractions.convolution, reductions.reduce_window],
    [idioms.page_transposition, idioms.long_axis, *[idioms.row_chain, idioms.network] * 2],
    [idioms.attention, reductions.normalize, contractions.matmul],
    [*[updates.conditional_updates] * 2, movement.dynamic_slice, movement.update_and_original],
    _CONTROL,
]
# A program draws on a few families, so that their ops meet each other often.
_FAMILIES = [
    *_PLAIN_FAMILIES,
    [fourier.fft, fourier.fft, movement.transpose, movement.pad],
    [
        *[factorizations.cholesky, factorizations.triangular_solve] * 3,
        *[factorizations.lu, factorizations.qr, reconstructions.qr] * 2,
        *[reconstructions.hermitian_eigenvalues, reconstructions.tridiagonal_solve] * 2,
        *[reconstructions.singular_values, reconstructions.eigenvectors],
        *[reconstructions.schur, reconstructions.hessenberg],
    ],
    [*[collectives.within_group] * 4, collectives.permute, collectives.device_number],
    [regions.map_, regions.reduce, regions.reduce_window, regions.cumulative, regions.scan],
    [regions.scatter, regions.select_and_scatter, regions.sort, sorting.top_k],
    [*[special.real_function] * 3, special.complex_function, chlo.broadcasting, chlo.exact],
    [
        *[batch_norm.batch_norm, chlo.ragged_dot, movement.barrier, structure.tupled] * 2,
        *[quantization.round_trip, bit_widths.sub_byte, bit_widths.repacked] * 2,
        *[deprecated.broadcast, deprecated.einsum, random_bits.generate, random_bits.draw],
    ],
    [*[callbacks.pure] * 2, callbacks.counted, control.loop, control.branch],
]
_MIN_OPS = 5
_MAX_DEPTH = 3
_MAX_RESULTS = 5


def generate(seed, favoured=()):
    """With `favoured` makers of ops, the program is short and mostly has theirs."""
    b = Builder(seed)
    b.is_fast = fast_math.identity in favoured if favoured else b.chance(1 / 15)
    pool = _PLAIN_FAMILIES if b.is_fast else _FAMILIES
    families = [_ELEMENTWISE, *(b.choose(pool) for _ in range(b.between(1, 4)))]
    families += [[fast_math.identity]] * b.is_fast
    # Compiling takes nearly all the time, so most programs are short.
    length = _MIN_OPS + int(55 * b.random.random() ** 5)
    if favoured:
        families, length = [_ELEMENTWISE, *[favoured] * 3], _MIN_OPS
    largest = max(5 * b.elements, 300_000)

    def grow(count):
        for _ in range(count):
            make = b.choose(b.choose(families if b.chance(0.9) else pool))
            if make in _CONTROL:
                if b.depth == _MAX_DEPTH or (b.depth and b.count > length):
                    continue
                make = partial(make, grow=grow)
            made = make(b, b.pick())
            made = made if isinstance(made, list) else [made]
            b.visible += [x for x in made if x.size <= largest and _is_known(x)]

    with np.errstate(all="ignore"):
        b.visible.append(b.argument(b.data(b.shape(), b.dtypes[0])))
        while b.count < length:
            grow(1)
        while len(list((program := _finished(b)).main.walk())) < _MIN_OPS:
            grow(1)
    return program


def _finished(b):
    """The program that returns what nothing uses, and at times something that is used."""
    used = {x for op in b.main.walk() for x in op.operands}
    results = [x for x in dict.fromkeys(b.visible[1:]) if x not in used][-_MAX_RESULTS:]
    results += [b.pick() for _ in range(b.choose([0, 0, 1]) if results else 1)]
    return Program(b.main, b.is_fast).edited(results)


def _is_known(x):
    """Whether the oracle can vouch for most of `x`, without which later ops would go unchecked."""
    return x.is_exact or (x.sample.error == UNKNOWN).mean() < 0.3
