"""The kernels between signals and their covariances, against NumPy."""

import numpy as np
import pytest

from poseseek._core import signals
from tests.reference.spd import assert_close, centred, reflected_windows, transpose


@pytest.mark.parametrize(("channels", "times"), [(1, 1), (3, 7), (5, 16), (22, 33), (9, 203)])
def test_scatter_and_its_gradient(isa, dtype, rng, channels, times):
    x = rng.normal(3, size=(3, channels, times)).astype(dtype)
    weights, deviations = rng.normal(size=(3, channels, channels)), centred(x.astype(float))
    result = signals.scatter(x, 1)
    assert result.dtype == dtype
    assert np.array_equal(result, transpose(result))
    assert_close(result, deviations @ transpose(deviations), dtype)
    assert_close(signals.mix_centred(x, weights, 1), weights @ deviations, dtype)


@pytest.mark.parametrize(
    ("channels", "times", "filters", "length", "outputs"),
    [(1, 1, 1, 1, 1), (2, 3, 3, 4, 2), (3, 13, 4, 25, 7), (5, 64, 5, 6, 3), (7, 131, 2, 9, 11)],
)
def test_filters_and_their_gradients(isa, dtype, rng, channels, times, filters, length, outputs):
    x, taps = (
        rng.normal(size=(3, channels, times)).astype(dtype),
        rng.normal(size=(filters, length)),
    )
    mix, bias = rng.normal(size=(outputs, filters, channels)), rng.normal(size=outputs)
    grad, windows = rng.normal(size=(3, outputs, times)), reflected_windows(x, length)
    expected = np.einsum("bctk,fk,ofc->bot", windows, taps, mix) + bias[:, None]
    assert_close(signals.filter_and_mix(x, taps, mix, bias, 1), expected, dtype)
    by_taps, by_mix = signals.filter_gradients(x, taps, mix, grad, 1)
    assert_close(by_taps, np.einsum("bctk,bot,ofc->bfk", windows, grad, mix), dtype)
    assert_close(by_mix, np.einsum("bctk,bot,fk->bofc", windows, grad, taps), dtype)


def test_a_result_depends_on_neither_the_threads_nor_another_signal(rng):
    x, taps, mix = (rng.normal(size=shape) for shape in [(40, 20, 300), (4, 25), (20, 4, 20)])

    def results(threads):
        filtered = signals.filter_and_mix(x, taps, mix, np.zeros(20), threads)
        gradients = signals.filter_gradients(x, taps, mix, x, threads)
        return filtered, *gradients, signals.scatter(x, threads)

    expected = results(1)
    x[0] = np.nan
    for found, wanted in zip(results(3), expected, strict=True):
        assert np.isnan(found[0]).all()
        assert np.array_equal(found[1:], wanted[1:])


def test_shapes_that_do_not_fit_are_refused():
    x, taps, mix = np.ones((2, 3, 4)), np.ones((2, 5)), np.ones((6, 2, 3))
    with pytest.raises(ValueError, match="too short"):
        signals.filter_and_mix(x, np.ones((2, 8)), mix, np.ones(6), 1)
    with pytest.raises(ValueError, match="do not match"):
        signals.filter_gradients(x, taps, mix, x, 1)
    with pytest.raises(ValueError, match="do not match"):
        signals.scatter(np.ones((2, 3, 0)), 1)


def test_a_large_offset_is_taken_off_whole(isa, rng):
    x = rng.normal(1e4, size=(3, 2, 203)).astype(np.float32)
    deviations = signals.mix_centred(x, np.tile(np.eye(2), (3, 1, 1)), 1)
    np.testing.assert_allclose(deviations, centred(x.astype(float)), atol=1e-6)
