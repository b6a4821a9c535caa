import numpy as np
import pytest

from poseseek import spd
from tests.reference import spd as reference
from tests.reference.spd import FUNCTIONS, assert_close, positive, with_spectrum

SIZES = [1, 2, 3, 4, 5, 7, 10, 11, 22, 33]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_and_gradients_match_numpy(isa, dtype, rng, name):
    options, f, derivative = FUNCTIONS[name]
    for n in SIZES:
        a = positive(rng, 35, n).astype(dtype)
        grad = rng.normal(size=a.shape)
        result = getattr(spd, name)(a, **options)
        assert_close(result, reference.spectral(a, f), dtype)
        assert np.array_equal(result, reference.transpose(result))
        expected = reference.backward(a, grad, f, derivative)
        assert_close(spd.backward(name, a, grad, **options), expected, dtype)


@pytest.mark.parametrize(("count", "n"), [(35, 3), (9, 10), (3, 56), (16, 65), (1, 90), (2, 260)])
def test_log_vector_is_rectify_log_upper(dtype, rng, count, n):
    a = with_spectrum(rng, rng.choice([-1, 0, 0, 0.5, 2], (count, n))).astype(dtype)
    floored = lambda x: np.log(np.maximum(x, 0.1))  # noqa: E731
    expected = reference.spectral(a, floored)
    assert_close(spd.logm(a, eps=0.1), expected, dtype)
    assert_close(spd.log_vector(a, 0.1), reference.upper(expected), dtype)
    grad = rng.normal(size=(count, n * (n + 1) // 2))
    slope = lambda x: (x > 0.1) / np.maximum(x, 0.1)  # noqa: E731
    expected = reference.backward(a, spd.unupper(grad), floored, slope)
    assert_close(spd.backward("log_vector", a, grad, eps=0.1), expected, dtype)


@pytest.mark.parametrize("alpha", [-2, -1, 0, 1, 2, 3])
def test_whole_powers_take_indefinite_matrices(isa, rng, alpha):
    a = with_spectrum(rng, [[-2, -2, -1, 1, 3], [-1, 0.5, 0.5, 2, 2]])
    assert_close(spd.powm(a, alpha), np.linalg.matrix_power(a, alpha))
    grad = rng.normal(size=a.shape)
    slope = lambda x: alpha * np.where(x == 0, 1, x) ** (alpha - 1.0)  # noqa: E731
    expected = reference.backward(a, grad, lambda x: x**alpha, slope)
    assert_close(spd.backward("powm", a, grad, alpha=alpha), expected)


@pytest.mark.parametrize("gap", [1e-15, 1e-12, 1e-9])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_do_not_cancel_at_close_eigenvalues(isa, name, gap):
    options, _, derivative = FUNCTIONS[name]
    gradient = spd.backward(name, np.diag([2, 2 + gap]), np.ones((2, 2)), **options)
    assert gradient[0, 1] == pytest.approx(derivative(2 + gap / 2), rel=1e-14)


def test_reeig_returns_matrices_above_the_floor_unchanged(isa, dtype, rng):
    for n in SIZES:
        a = positive(rng, 40, n).astype(dtype)
        assert np.array_equal(spd.reeig(a), a)
        a[5] *= -1
        result = spd.reeig(a)
        assert_close(result[5], 1e-4 * np.eye(n), dtype)
        assert np.array_equal(np.delete(result, 5, 0), np.delete(a, 5, 0))


def test_any_strides_and_batch_axes(isa, dtype, rng):
    a = positive(rng, 4, 6, 5).astype(dtype)
    expected = spd.logm(a.reshape(24, 5, 5)).reshape(a.shape)
    assert np.array_equal(spd.logm(np.asfortranarray(a)), expected)
    assert np.array_equal(spd.logm(a[0, ::-2]), expected[0, ::-2])
    assert np.array_equal(spd.logm(np.broadcast_to(a[1, 1], (20, 5, 5)))[19], expected[1, 1])
    assert np.array_equal(spd.logm(a[2, 3]), expected[2, 3])
    assert_close(spd.sqrtm([[4, 0], [0, 9]]), np.diag([2.0, 3.0]))


def test_logarithm_of_subnormal_eigenvalues(isa, dtype):
    values = np.array([np.finfo(dtype).smallest_subnormal * 8, 1], dtype)
    assert_close(spd.logm(np.diag(values)), np.diag(np.log(values.astype(float))), dtype)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spd.logm(np.ones(3)), r"square matrices.*\(3,\)"),
        (lambda: spd.eigh(np.ones((2, 3))), r"square matrices.*\(2, 3\)"),
        (lambda: spd.eigh(np.eye(2), "X"), "UPLO"),
        (lambda: spd.logm(np.eye(2), eps=0), "eps must be"),
        (lambda: spd.logm(np.eye(2, dtype="f4"), eps=1e-60), "rounds to 0"),
        (lambda: spd.reeig(np.eye(2), np.nan), "eps must be"),
        (lambda: spd.powm(np.eye(2), np.inf), "alpha must be"),
        (lambda: spd.powm(np.diag([1, 0]), -1), "least eigenvalue is 0"),
        (lambda: spd.sqrtm(np.diag([1, -1e-3])), "least eigenvalue is -0.001"),
        (lambda: spd.expm(1e3 * np.eye(2)), "too large for float64"),
        (lambda: spd.logm(-np.eye(300)), "least eigenvalue is -1"),
        (lambda: spd.backward("sqrtm", np.diag([1, 0]), np.eye(2)), "no finite gradient"),
        (lambda: spd.backward("logm", np.eye(2), np.eye(3)), "result's shape"),
        (lambda: spd.backward("powm", np.eye(2), np.eye(2)), "alpha goes with"),
        (lambda: spd.unupper(np.ones(4)), "entries for some n, got 4"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_complex_input_is_refused():
    with pytest.raises(TypeError, match="real numbers"):
        spd.logm(np.eye(2, dtype=complex))
