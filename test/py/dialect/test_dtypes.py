import ml_dtypes

from hloom.dialect import dtypes


def test_limits():
    assert dtypes.BOOL.limits == (0, 1)
    for dtype in dtypes.ALL.values():
        if dtype.is_integer:
            info = ml_dtypes.iinfo(dtype.numpy)
            assert dtype.limits == (info.min, info.max)
