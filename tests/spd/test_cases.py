"""Inputs on which users of similar libraries have reported wrong answers."""

import numpy as np
import pytest

from poseseek import spd
from tests.reference import spd as reference
from tests.reference.spd import FUNCTIONS, assert_close, errors, positive, with_spectrum


def test_the_gradient_of_sqrtm_at_the_identity(isa, dtype):
    gradient = spd.backward("sqrtm", np.eye(2, dtype=dtype), [[0, 1], [0, 0]])
    assert gradient.tolist() == [[0, 0.25], [0.25, 0]]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_at_repeated_eigenvalues_agree_with_finite_differences(isa, rng, name):
    options = FUNCTIONS[name][0]
    a, grad = with_spectrum(rng, [0.5, 1, 1, 2, 2]), rng.normal(size=(5, 5))
    steps = 1e-6 * reference.symmetric(np.eye(25).reshape(5, 5, 5, 5))
    above, below = getattr(spd, name)([a + steps, a - steps], **options)
    expected = ((above - below) * grad).sum(axis=(2, 3)) / 2e-6
    np.testing.assert_allclose(spd.backward(name, a, grad, **options), expected, atol=1e-7)


def test_logm_of_a_covariance_from_too_few_samples(isa, dtype, rng):
    message = r"matrix a\[1\] is not positive definite.*least eigenvalue is .*eps="
    for samples in [2, 3] * 50:
        a = np.stack([np.eye(3), np.cov(rng.normal(size=(3, samples)))]).astype(dtype)
        with pytest.raises(ValueError, match=message):
            spd.logm(a)
        assert np.isfinite(spd.logm(a, eps=1e-4)).all()


def test_sqrtm_of_a_rank_one_matrix(isa, dtype):
    a = np.outer([1, 2, 3], [1, 2, 3]).astype(dtype)
    np.testing.assert_allclose(spd.sqrtm(a), a / np.sqrt(14), rtol=20 * np.finfo(dtype).eps)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("call", [spd.eigh, spd.eigvalsh, spd.reeig, spd.logm, spd.log_vector])
def test_a_non_finite_matrix_is_named(isa, dtype, call, value):
    for n, row, column in [(4, 0, 3), (4, 3, 0), (4, 2, 2), (70, 1, 0)]:
        a = np.tile(np.eye(n, dtype=dtype), (3, 7, 1, 1))
        a[2, 4, row, column] = value
        with pytest.raises(ValueError, match=r"matrix a\[2, 4\] holds a NaN or an infinity"):
            call(a)


@pytest.mark.parametrize(("n", "count"), [(2, 1025), (3, 1025), (10, 1025), (23, 70), (64, 18)])
def test_bits_depend_on_neither_the_batch_nor_the_threads(isa, dtype, rng, n, count):
    a = positive(rng, count, n).astype(dtype)
    a[1] = np.outer(a[1, 0], a[1, 0])
    a[2] = np.diag(a[2, 0])
    a[3] *= np.kron(np.eye(n), np.ones((2, 2), dtype))[:n, :n]
    calls = [
        lambda a, **options: spd.eigh(a, **options).eigenvectors,
        spd.eigvalsh,
        spd.reeig,
        spd.log_vector,
        lambda a, **options: spd.powm(a, 0.3, 0.1, **options),
        lambda a, **options: spd.backward("reeig", a, a, **options),
        lambda a, **options: spd.backward("expm", a / n, a, **options),
    ]
    for call in calls:
        together = call(a, threads=1)
        assert call(a, threads=3).tobytes() == together.tobytes()
        for index in (0, 1, 2, 3, count - 1):
            assert call(a[index]).tobytes() == together[index].tobytes()


def test_expm_takes_negative_eigenvalues(isa):
    np.testing.assert_allclose(spd.expm(np.diag([-1, 1])), np.diag([1 / np.e, np.e]), rtol=1e-15)


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_zero_rows_repeated_blocks_and_extreme_scales(isa, rng, scale):
    with_zero_rows = np.cov(rng.normal(size=(12, 30)) * (np.arange(12) % 3 > 0)[:, None])
    blocks = np.kron(np.eye(4), [[2, 1, 0], [1, 2, 1], [0, 1, 2]])
    swaps = np.kron([[0, 1], [1, 0]], np.eye(6))
    a = np.stack([with_zero_rows, blocks, swaps, np.ones((12, 12))])
    assert errors(a * scale, *spd.eigh(a * scale)).max() < 1e-14
    expected = reference.spectral(a, lambda x: np.log(np.maximum(x, 1e-3)) + np.log(scale))
    assert_close(spd.logm(a * scale, eps=1e-3 * scale), expected)
    assert not spd.sqrtm(np.zeros((12, 12))).any()


@pytest.mark.parametrize("mean", [spd.mean_riemann, spd.mean_logeuclid])
def test_means_are_exactly_symmetric(isa, dtype, rng, mean):
    result = mean(positive(rng, 4, 7).astype(dtype))
    assert np.array_equal(result, result.T)


@pytest.mark.parametrize("shape", [(2, 1, 1), (0, 4, 4), (0, 100, 100), (2, 0, 3, 3), (2, 0, 0)])
def test_degenerate_shapes_are_kept(isa, shape):
    a, n = np.ones(shape), shape[-1]
    for name, (options, f, _) in FUNCTIONS.items():
        assert_close(getattr(spd, name)(a, **options), f(a))
        assert spd.backward(name, a, a, **options).shape == shape
    assert [part.shape for part in spd.eigh(a)] == [shape[:-1], shape]
    assert spd.log_vector(a).shape == (*shape[:-2], n * (n + 1) // 2)
