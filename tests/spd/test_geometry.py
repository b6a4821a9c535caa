import numpy as np
import pytest

from poseseek import spd
from tests.reference import spd as reference
from tests.reference.spd import assert_close, positive, with_spectrum

METRICS = ["riemann", "logeuclid"]


def test_upper_is_row_major_and_keeps_the_norm(dtype):
    a = np.array([[1, 2, 3], [2, 4, 5], [3, 5, 6]], dtype)
    root = np.sqrt(2)
    assert_close(spd.upper(a), np.array([1, 2 * root, 3 * root, 4, 5 * root, 6]), dtype)
    assert_close(spd.unupper(spd.upper(a[None])), a[None], dtype)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "batches", [((), ()), ((19,), ()), ((), (19,)), ((3, 1), (7,)), ((0,), ())]
)
def test_distances_broadcast(isa, dtype, rng, metric, batches):
    a, b = (positive(rng, *batch, 6).astype(dtype) for batch in batches)
    expected = getattr(reference, f"distance_{metric}")(a, b)
    assert_close(getattr(spd, f"distance_{metric}")(a, b), expected, dtype)
    assert_close(getattr(spd, f"distance_{metric}")(a, b, True), expected**2, dtype)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("count", "n"), [(37, 4), (3, 70)])
def test_pairwise_distances(isa, dtype, rng, metric, count, n):
    x, y = positive(rng, count, n).astype(dtype), positive(rng, 2, n).astype(dtype)
    expected = getattr(reference, f"distance_{metric}")
    assert_close(spd.pairwise_distance(x, y, metric), expected(x[:, None], y), dtype)
    assert_close(spd.pairwise_distance(y, x, metric), expected(y[:, None], x), dtype)
    within = spd.pairwise_distance(x, metric=metric)
    assert_close(within, expected(x[:, None], x), dtype)
    assert np.array_equal(within, within.T)
    assert not within.diagonal().any()
    assert spd.pairwise_distance(x[:0], y, metric).shape == (0, 2)


@pytest.mark.parametrize("metric", METRICS)
def test_close_pairs_do_not_cancel(rng, metric):
    x = positive(rng, 5, 4)
    close = spd.pairwise_distance(x, x * (1 + 1e-9), metric).diagonal()
    np.testing.assert_allclose(close, 2e-9, rtol=1e-4)


@pytest.mark.parametrize("n", [1, 5, 70])
def test_tangent_space_and_back(isa, dtype, rng, n):
    x, origin = positive(rng, 2, 3, n).astype(dtype), positive(rng, n).astype(dtype)
    vectors = spd.tangent_space(x, origin)
    assert_close(vectors, reference.upper(reference.log_map(x, origin)), dtype)
    assert_close(spd.untangent_space(vectors, origin), x, dtype)


@pytest.mark.parametrize("spread", [0.5, 2])
def test_the_riemannian_mean_balances_its_matrices(isa, dtype, rng, spread):
    x = with_spectrum(rng, np.exp(spread * rng.normal(size=(2, 9, 6)))).astype(dtype)
    weights = rng.uniform(size=9)
    means = spd.mean_riemann(x, sample_weight=weights)
    assert (means.shape, means.dtype) == ((2, 6, 6), dtype)
    gradient = np.average(reference.log_map(x, means[:, None]), axis=1, weights=weights)
    assert np.abs(gradient).max() < (1e-3 if dtype == np.float32 else 1e-8)


def test_the_riemannian_mean_of_far_apart_matrices_is_their_midpoint(rng):
    for _ in range(20):
        a, b = with_spectrum(rng, 10 ** rng.uniform(-3, 3, size=(2, 4)))
        mean = spd.mean_riemann([a, b])
        half = spd.distance_riemann(a, b) / 2
        np.testing.assert_allclose(spd.distance_riemann([a, b], mean), half, rtol=1e-5)


def test_the_log_euclidean_mean(isa, dtype, rng):
    x = positive(rng, 9, 6).astype(dtype)
    expected = reference.spectral(reference.spectral(x, np.log).mean(axis=0), np.exp)
    assert_close(spd.mean_logeuclid(x), expected, dtype)


def test_too_few_steps_warn(rng):
    with pytest.warns(UserWarning, match="Convergence not reached"):
        spd.mean_riemann(positive(rng, 9, 6), maxiter=1)


BAD = np.stack([np.eye(2), np.diag([1.0, -0.5])])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spd.distance_riemann(np.eye(2), np.eye(3)), "do not match"),
        (lambda: spd.distance_riemann(np.eye(2), BAD), r"matrix B\[1\] is not positive"),
        (lambda: spd.pairwise_distance(BAD, BAD[:1]), r"matrix X\[1\] is not positive"),
        (lambda: spd.pairwise_distance(BAD, metric="other"), "metric must be one of"),
        (lambda: spd.mean_riemann(BAD), r"matrix X\[1\] is not positive"),
        (lambda: spd.mean_riemann(BAD * [[[1]], [[np.nan]]]), r"matrix X\[1\] holds a NaN"),
        (lambda: spd.mean_riemann(BAD[:0]), "count >= 1"),
        (lambda: spd.mean_logeuclid(BAD, [0, 0]), "not all zero"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("tol", [float("nan"), "1e-8", -1])
def test_the_mean_refuses_a_bad_tolerance(tol):
    with pytest.raises(ValueError, match="tol must be a number"):
        spd.mean_riemann(np.eye(2)[None], tol=tol)
