import jax
import jax.extend.backend
import numpy as np
import pytest
from single_op import module, run

import hloom

# The counter is about to carry out of its lower 64 bits.
STATE = np.array([0x0123456789ABCDEF, 2**64 - 3, 0xFEDCBA9876543210], np.uint64)


def algorithm(name):
    return f"rng_algorithm = #stablehlo<rng_algorithm {name}>"


def check_against_xla(name, state_size, shape, dtype):
    state, output = STATE[:state_size], np.empty(shape, dtype)
    got = run("rng_bit_generator", [state], [state, output], algorithm(name))
    bits = output.view(f"u{output.itemsize}")
    text = module("rng_bit_generator", [state], [state, bits], algorithm(name))
    with jax.enable_x64():
        client = jax.extend.backend.get_backend("cpu")
        options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
        executable = client.compile_and_load(text, client.devices()[:1], options)
        want = executable.execute([jax.device_put(state)])
    np.testing.assert_array_equal(got[0], want[0])
    np.testing.assert_array_equal(got[1].view(bits.dtype), want[1])


@pytest.mark.parametrize(
    "case",
    [
        ("THREE_FRY", 2, (3, 4, 5), np.uint32),
        ("THREE_FRY", 2, (3, 7, 5), np.int8),
        ("THREE_FRY", 2, (), np.float64),
        ("THREE_FRY", 2, (3, 0), np.uint32),
        ("PHILOX", 3, (3, 7), np.uint32),
        ("PHILOX", 2, (9,), np.uint64),
        ("DEFAULT", 2, (), np.uint16),
    ],
)
def test_bits_and_state_are_those_of_xla(case):
    check_against_xla(*case)


@pytest.mark.slow
@pytest.mark.parametrize("generator", [("THREE_FRY", 2), ("PHILOX", 2), ("DEFAULT", 3)])
@pytest.mark.parametrize("shape", [(), (0,), (5, 1, 5), (33, 70)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int32, np.uint64])
def test_every_width(generator, shape, dtype):
    check_against_xla(*generator, shape, dtype)


def test_a_state_of_the_wrong_size_is_refused():
    with pytest.raises(hloom.Error, match="takes a state of tensor<2xui64>, not tensor<3xui64>"):
        run("rng_bit_generator", [STATE], [STATE, STATE], algorithm("THREE_FRY"))
