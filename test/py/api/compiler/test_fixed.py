import pickle

import numpy as np
import pytest

import hloom
from hloom.runtime.python import memory

LAYER = """
func.func @main(%w: tensor<160x96xf32>, %x: tensor<ROWSx96xf32>, %b: tensor<96xf32>)
    -> (tensor<ROWSx160xf32>, tensor<96xf32>) {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
      : (tensor<ROWSx96xf32>, tensor<160x96xf32>) -> tensor<ROWSx160xf32>
  %s = stablehlo.multiply %b, %b : tensor<96xf32>
  return %y, %s : tensor<ROWSx160xf32>, tensor<96xf32>
}"""
STATIC = LAYER.replace("ROWS", "20")
W, X, B = (
    np.random.default_rng(0).integers(-4, 5, shape).astype("f4")
    for shape in [(160, 96), (50, 96), (96,)]
)


def check(results, x, w=W):
    np.testing.assert_array_equal(results[0], x @ w.T)
    np.testing.assert_array_equal(results[1], B * B)


def test_calls_leave_out_fixed_arguments():
    layer = hloom.compile(STATIC, fixed={2: B, 0: np.asfortranarray(W)})
    assert "@main(tensor<20x96xf32>)" in repr(layer)
    results = layer(X[:20])
    check(results, X[:20])
    results[1][...] = 0
    layer(X[20:40], out=results)
    check(results, X[20:40])
    check(pickle.loads(pickle.dumps(layer))(X[:20]), X[:20])
    with pytest.raises(hloom.ArgumentError, match="takes 1 argument, but got 3"):
        layer(W, X[:20], B)


def test_all_shapes_share_one_packed_copy(monkeypatch):
    sizes = []

    def allocate(size, purpose, real=memory.allocate):
        sizes.extend([size] * ("derived" in purpose))
        return real(size, purpose)

    monkeypatch.setattr(memory, "allocate", allocate)
    layer = hloom.compile(LAYER.replace("ROWS", "?"), fixed={0: W, 2: B})
    for rows in (50, 17, 1, 0):
        check(layer(X[:rows]), X[:rows])
    assert len(sizes) == 2 and W.nbytes <= max(sizes) <= W.nbytes * 1.25


def test_cached_code_serves_other_weights(cache):
    check(hloom.compile(STATIC, fixed={0: W})(X[:20], B), X[:20])
    entries = set(cache.iterdir())
    check(hloom.compile(STATIC, fixed={0: W + 1})(X[:20], B), X[:20], W + 1)
    assert set(cache.iterdir()) == entries


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ([W], "fixed must map the positions"),
        ({-1: B}, "fixed must map the positions"),
        ({3: B}, "@main has no argument 3 to fix"),
        ({0: B}, "argument 0 of @main expects tensor<160x96xf32>"),
    ],
)
def test_wrong_fixed_arguments(fixed, message):
    with pytest.raises(hloom.Error, match=message):
        hloom.compile(STATIC, fixed=fixed)
