import ml_dtypes
import numpy as np
import pytest
from single_op import normal, run

EPSILON = 2.0**-7
cases = pytest.mark.parametrize(
    ("shape", "feature", "dtype"),
    [
        ((3, 5, 7), 1, np.float32),
        ((600, 3), 1, ml_dtypes.bfloat16),
        ((4,), 0, np.float64),
        ((0, 3), 0, np.float32),
    ],
)


def check(name, operands, feature, wants):
    dtype = operands[0].dtype
    attributes = f"epsilon = {EPSILON} : f32, feature_index = {feature} : i64"
    results = run(name, operands, [want.astype(dtype) for want in wants], attributes)
    for got, want in zip(results if len(wants) > 1 else [results], wants, strict=True):
        tolerance = 4 * float(ml_dtypes.finfo(dtype).eps) * abs(want).max(initial=1)
        np.testing.assert_allclose(got.astype(np.float64), want, rtol=0, atol=tolerance)


def inputs(shape, feature, dtype):
    """An operand, four positive feature vectors, those five in f64, and the axes to sum over."""
    x = normal(shape, dtype)
    vectors = [abs(normal((shape[feature],), dtype, seed)) for seed in range(1, 5)]
    axes = tuple(d for d in range(len(shape)) if d != feature)
    spread = [np.expand_dims(vector.astype(np.float64), axes) for vector in vectors]
    return [x, *vectors], [x.astype(np.float64), *spread], axes


@cases
def test_inference(shape, feature, dtype):
    operands, (x, scale, offset, mean, variance), _ = inputs(shape, feature, dtype)
    want = (x - mean) / np.sqrt(variance + EPSILON) * scale + offset
    check("batch_norm_inference", operands, feature, [want])


@cases
def test_training(shape, feature, dtype):
    operands, (x, scale, offset, *_), axes = inputs(shape, feature, dtype)
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    want = (x - mean) / np.sqrt(variance + EPSILON) * scale + offset
    check("batch_norm_training", operands[:3], feature, [want, mean.ravel(), variance.ravel()])


def test_variance_survives_a_large_mean():
    x, one = np.array([[9999], [10001]], np.float32), np.ones(1, np.float32)
    want = np.array([[-1], [1]]) / np.sqrt(1 + EPSILON) + 1
    check("batch_norm_training", [x, one, one], 1, [want, np.array([1e4]), np.ones(1)])


@cases
def test_grad(shape, feature, dtype):
    operands, (x, scale, mean, variance, _), axes = inputs(shape, feature, dtype)
    grad_output = normal(shape, dtype, seed=5)
    grad, deviation = grad_output.astype(np.float64), np.sqrt(variance + EPSILON)
    unit = (x - mean) / deviation
    along = grad.mean(axes, keepdims=True) + unit * (grad * unit).mean(axes, keepdims=True)
    wants = [scale / deviation * (grad - along), (grad * unit).sum(axes), grad.sum(axes)]
    check("batch_norm_grad", [*operands[:4], grad_output], feature, wants)
