"""What happens to the signals in `work`, between their loads and their stores.

Every transform is built from a forward complex one, in place. That leaves its frequencies in an
order of its own, and an inverse has them backwards besides. A table tells the stores where each is.
"""

import math

import numpy as np

from hloom.dialect import native
from hloom.dialect.constants import Array
from hloom.dialect.native import Var
from hloom.lowering.kernels.fft.routines import Routines
from hloom.lowering.schedule.fft import Passes
from hloom.transforms.fourier import Form, Transform, roots


class Algorithm:
    """
    Attributes:
        step: How many rows of `work` lie from one input to the next.
        rows: The first row of each output.
        scale: What is left to multiply the outputs by.
    """

    def __init__(self, transform: Transform, passes: Passes, routines: Routines) -> None:
        self._transform, self._passes, self._routines = transform, passes, routines
        form, length = transform.form, transform.length
        self._points = points = transform.points if passes.is_halved else length
        self._size = math.prod(passes.radices)
        self._inputs, self._outputs = (
            min(n, points) for n in (transform.inputs, transform.outputs)
        )
        self.step = 1 if form is Form.RFFT and passes.is_halved else 2
        self.scale = {Form.IFFT: 1 / length, Form.IRFFT: 2 / length}.get(form, 1.0)
        rows = 2 * (self._places() if self._size == points else np.arange(points))
        if passes.is_halved:
            rows = np.append(rows, 2 * points) if form is Form.RFFT else np.add.outer(rows, [0, 1])
        rows = rows.ravel()
        self.rows: Array = (
            rows[-np.arange(length)] if transform.is_inverse else rows[: transform.outputs]
        )

    def run(self, work: Var) -> None:
        transform, routines, points = self._transform, self._routines, self._points
        length, is_halved = transform.length, self._passes.is_halved
        twiddles = 1j * roots(np.arange(points // 2 + 1), length)
        # The frequencies that are their own mirror images, and so are real.
        ends = [0, length // 2][: 2 - length % 2]
        if transform.form is Form.IRFFT:
            for k in ends:
                routines.clear(work, range(2 * k + 1, 2 * k + 2))
                if not is_halved:
                    # Each other frequency stands for its mirror image too.
                    place = routines.row(work, 2 * k)
                    native.store(native.load(place, routines.vector) * 0.5, place)
            if is_halved:
                routines.untangle(work, 2 * np.arange(points + 1), twiddles)
        elif transform.form is Form.RFFT and not is_halved:
            routines.clear(work, range(1, 2 * points, 2))
        routines.clear(work, range(2 * self._inputs, 2 * self._size))
        if self._size == points:
            self._sweep(work, None)
        else:
            self._bluestein(work)
        if transform.form is Form.RFFT:
            if is_halved:
                copy = routines.row(work, 2 * points)
                native.memcpy(copy, work, 2 * routines.lanes * routines.dtype.bytes)
                routines.untangle(work, self.rows, -twiddles)
            for row in map(int, self.rows[ends]):
                routines.clear(work, range(row + 1, row + 2))

    def _places(self) -> Array:
        """The point at which the passes leave each frequency: its digits in reverse."""
        radices = self._passes.radices
        return np.arange(self._size).reshape(radices).T.ravel()

    def _bluestein(self, work: Var) -> None:
        """A circular convolution with a chirp. Undoing the passes restores the order."""
        chirp = roots(np.arange(self._points) ** 2, 2 * self._points)
        lags, gains = np.zeros((2, self._size), np.complex128)
        distances = np.arange(1 - self._inputs, self._outputs)
        lags[distances] = chirp[abs(distances)].conj()
        gains[self._places()] = np.fft.fft(lags) / self._size
        self._routines.multiply(work, chirp[: self._inputs])
        self._sweep(work, self._routines.factors(gains))
        self._routines.multiply(work, chirp[: self._outputs])

    def _sweep(self, work: Var, gains: Var | None) -> None:
        """All passes. With `gains` for the frequencies, all are then undone."""
        routines, radices, whole = self._routines, self._passes.radices, self._passes.whole
        if not radices:
            return
        span = math.prod(radices[whole:])

        def run(start: Var, points: int, numbers: range, undoes: bool = False) -> None:
            for n in numbers[::-1] if undoes else numbers:
                radix, stride = radices[n], math.prod(radices[n + 1 :])
                twiddles = roots(np.outer(np.arange(stride), np.arange(1, radix)), radix * stride)
                blocks = points // (radix * stride)
                routines.butterflies(start, radix, stride, blocks, twiddles, undoes)

        def block(first: Var) -> None:
            start, inner = routines.row(work, first), range(whole, len(radices) - 1)
            own = None if gains is None else native.offset(gains, first, routines.dtype.mlir)
            run(start, span, inner)
            routines.last_butterflies(start, radices[-1], span // radices[-1], own)
            if gains is not None:
                run(start, span, inner, undoes=True)

        run(work, self._size, range(whole))
        native.for_(0, 2 * self._size, 2 * span, block)
        if gains is not None:
            run(work, self._size, range(whole), undoes=True)
