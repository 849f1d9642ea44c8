"""The runtime under code from the compiler."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hloom

TRANSPOSED_SUM = """
func.func @main(%x: tensor<515x515xf32>) -> tensor<515x515xf32> {
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<515x515xf32>) -> tensor<515x515xf32>
  %square = stablehlo.multiply %x, %x : tensor<515x515xf32>
  %y = stablehlo.add %square, %t : tensor<515x515xf32>
  return %y : tensor<515x515xf32>
}
"""

COLLATZ = """
func.func @main(%start: tensor<i64>) -> tensor<i64> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %three = stablehlo.constant dense<3> : tensor<i64>
  %end:2 = stablehlo.while(%x = %start, %steps = %zero) : tensor<i64>, tensor<i64>
  cond {
    %more = stablehlo.compare NE, %x, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %bit = stablehlo.and %x, %one : tensor<i64>
    %odd = stablehlo.compare EQ, %bit, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %triple = stablehlo.multiply %x, %three : tensor<i64>
    %up = stablehlo.add %triple, %one : tensor<i64>
    %down = stablehlo.shift_right_arithmetic %x, %one : tensor<i64>
    %next = stablehlo.select %odd, %up, %down : tensor<i1>, tensor<i64>
    %counted = stablehlo.add %steps, %one : tensor<i64>
    stablehlo.return %next, %counted : tensor<i64>, tensor<i64>
  }
  return %end#1 : tensor<i64>
}
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_concurrent_calls_some_in_place(threads):
    executable = hloom.compile(TRANSPOSED_SUM, threads=threads)

    def work(seed):
        x = np.random.default_rng(seed).integers(-99, 99, (515, 515)).astype(np.float32)
        expected = x * x + x.T
        for _ in range(5):
            assert_array_equal(executable(x), expected)
        assert_array_equal(executable(x, out=x), expected)

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(work, range(8)))


def test_ctrl_c_stops_an_endless_while():
    executable = hloom.compile(COLLATZ)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            # The timer's thread runs only if the call has released the GIL.
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
            executable(0)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert executable(27) == 111
