import numpy as np
import pytest
from traced import run

UNPACKINGS = {
    "low": lambda w, k: w & 15,
    "high": lambda w, k: w >> 4,
    "sign_extended": lambda w, k: (w << 4) >> 4,
    "wrapping": lambda w, k: (w ^ 5) + 100,
    "centred": lambda w, k: ((w >> 2) & 3) - 2,
    "by_data": lambda w, k: ((w << k) >> (k + 1)) | 1,
}


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("name", UNPACKINGS)
def test_every_byte_is_unpacked_as_a_byte(name, dtype):
    def program(w, k, x):
        return UNPACKINGS[name](w, k).astype(np.float32) @ x

    # Each row has one byte throughout, so that its result is that byte's.
    w, k = (np.repeat(np.arange(256) % n, 32).reshape(256, 32).astype(dtype) for n in (256, 11))
    x = np.ones(32, np.float32)
    np.testing.assert_array_equal(run(program, w, k, x), program(w, k, x))
