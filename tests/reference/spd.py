"""Plain NumPy versions of the functions of symmetric matrices, and matrices to try them on."""

import numpy as np

# name: (options, f, f')
FUNCTIONS = {
    "reeig": ({"eps": 0.7}, lambda x: np.maximum(x, 0.7), lambda x: 1.0 * (x > 0.7)),
    "logm": ({}, np.log, lambda x: 1 / x),
    "expm": ({}, np.exp, np.exp),
    "sqrtm": ({}, np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "invsqrtm": ({}, lambda x: x**-0.5, lambda x: -0.5 * x**-1.5),
    "powm": ({"alpha": 0.3}, lambda x: x**0.3, lambda x: 0.3 * x**-0.7),
}

SPECTRA = {
    "random": lambda rng, n: rng.normal(size=n),
    "repeated": lambda rng, n: rng.choice([1.0, 2.0, 3.0], n),
    "clustered": lambda rng, n: 1 + 1e-7 * rng.normal(size=n) * rng.choice([1, 1e-7], n),
    "graded": lambda rng, n: np.logspace(0, -15, n),
    "rank-deficient": lambda rng, n: rng.uniform(0.5, 2, n) * (np.arange(n) <= n // 4),
}


def transpose(a):
    return np.swapaxes(a, -1, -2)


def symmetric(a):
    return (a + transpose(a)) / 2


def with_spectrum(rng, values):
    values = np.asarray(values, float)
    basis = np.linalg.qr(rng.normal(size=(*values.shape, values.shape[-1])))[0]
    return symmetric(basis * values[..., None, :] @ transpose(basis))


def positive(rng, *shape):
    """Positive definite matrices of shape (*shape, shape[-1])."""
    return with_spectrum(rng, rng.uniform(0.2, 3, shape))


def spectral(a, f):
    values, vectors = np.linalg.eigh(np.asarray(a, float))
    return vectors * f(values)[..., None, :] @ transpose(vectors)


def backward(a, grad, f, derivative):
    values, vectors = np.linalg.eigh(np.asarray(a, float))
    x, y = values[..., :, None], values[..., None, :]
    close = np.abs(x - y) < 1e-6
    slopes = np.where(close, derivative((x + y) / 2), (f(x) - f(y)) / np.where(close, 1, x - y))
    inner = slopes * (transpose(vectors) @ symmetric(grad) @ vectors)
    return vectors @ inner @ transpose(vectors)


def upper(a):
    rows, columns = np.triu_indices(a.shape[-1])
    return a[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def log_map(a, reference):
    whitener = spectral(reference, lambda x: x**-0.5)
    return spectral(whitener @ a @ whitener, np.log)


def distance_riemann(a, b):
    return np.linalg.norm(log_map(a, b), axis=(-2, -1))


def distance_logeuclid(a, b):
    return np.linalg.norm(spectral(a, np.log) - spectral(b, np.log), axis=(-2, -1))


def errors(a, values, vectors):
    """The worst residual, relative to the norm, and the worst loss of orthogonality."""
    scale = np.abs(a).max(axis=(-2, -1), keepdims=True).astype(np.longdouble)
    a, values, vectors = a / scale, values[..., None, :] / scale, vectors.astype(np.longdouble)

    def norm(x):
        return np.sqrt(np.square(x).sum(axis=(-2, -1)))

    residual = norm(a @ vectors - vectors * values) / norm(a)
    orthogonality = norm(transpose(vectors) @ vectors - np.eye(a.shape[-1]))
    return np.array([residual.max(), orthogonality.max()], float)


def assert_close(actual, expected, dtype=np.float64):
    assert actual.dtype == dtype
    assert actual.shape == expected.shape
    tolerance = (1e-4 if dtype == np.float32 else 1e-10) * max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def centred(signals):
    return signals - signals.mean(-1, keepdims=True)


def reflected_windows(signals, length):
    """(..., times, length): the samples that a filter reads for each of its results."""
    ends = [(0, 0), (0, 0), ((length - 1) // 2, length // 2)]
    return np.lib.stride_tricks.sliding_window_view(np.pad(signals, ends, "reflect"), length, -1)
