import numpy as np
import pytest

from poseseek import spd
from tests.reference.spd import assert_close


def embed(frames):
    extended = np.column_stack([frames, np.ones(len(frames))])
    return extended.T @ extended / len(frames)


@pytest.mark.parametrize("width", [1, 3, 9, 16, 17, 55])
def test_windows_match_numpy(isa, dtype, rng, width):
    x = rng.normal(size=(2, 20, width)).astype(dtype)
    expected = [[np.atleast_2d(np.cov(s[t : t + 6].T)) for t in range(0, 15, 2)] for s in x]
    result = spd.sliding_covariance(x, 6, 2)
    assert_close(result, np.array(expected), dtype)
    assert np.array_equal(result, result.swapaxes(-1, -2))
    expected = [[embed(s[max(t - 3, 0) : t + 1]) for t in range(0, 20, 3)] for s in x]
    assert_close(spd.gaussian_embedding(x, 4, 3, partial=True), np.array(expected), dtype)
    assert_close(spd.gaussian_embedding(x[0, ::2]), embed(x[0, ::2]), dtype)


def test_a_large_offset_does_not_cancel(isa, rng):
    x = (1e4 + rng.normal(size=(30, 4))).astype(np.float32)
    assert_close(spd.sliding_covariance(x, 30, ddof=0)[0], np.cov(x.T, ddof=0), np.float32)


def test_a_long_series_keeps_single_precision(isa, rng):
    x = rng.normal(size=(1_000_000, 2)).astype(np.float32)
    np.testing.assert_allclose(spd.gaussian_embedding(x), embed(x), atol=1e-5)


def test_short_series():
    assert spd.sliding_covariance(np.ones((3, 2)), 5).shape == (0, 2, 2)
    assert not spd.sliding_covariance([[1.0, 2.0]], 5, partial=True).any()
    with pytest.raises(ValueError, match="at least one frame"):
        spd.gaussian_embedding(np.ones((0, 2)))
    with pytest.raises(ValueError, match="window must be a whole number of at least 2"):
        spd.sliding_covariance(np.ones((3, 2)), 1)


def test_a_missing_value_is_located(isa):
    x = np.ones((3, 10, 2))
    x[1, 6, 0] = np.nan
    with pytest.raises(ValueError, match=r"frames 3 to 6 of x\[1\]"):
        spd.sliding_covariance(x, 4)
