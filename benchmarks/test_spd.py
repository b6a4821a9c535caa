"""The functions of symmetric matrices beside NumPy and PyTorch, on synthetic covariances."""

import numpy as np
import pytest

from poseseek import spd

torch = pytest.importorskip("torch")

DTYPES = ["float64", "float32"]


def covariances(count, n, dtype="float64", rank=None):
    """Eigenvalues spread over about [0.1, 3] or, with a `rank`, that many and then zeros."""
    samples = np.random.default_rng(n).normal(size=(count, n, rank or 2 * n))
    return (samples @ samples.swapaxes(1, 2) / samples.shape[-1]).astype(dtype)


def peers(a, floor, log):
    def with_library(library, matrices):
        values, vectors = library.linalg.eigh(matrices)
        values = values.clip(min=floor)
        mapped = library.log(values) if log else values
        return vectors * mapped[:, None] @ vectors.swapaxes(1, 2)

    tensor = torch.from_numpy(a)
    return {"numpy": lambda: with_library(np, a), "torch": lambda: with_library(torch, tensor)}


def compare(race, report, table, ours, rivals, count, /, **columns):
    result = ours()
    tolerance = 2e-2 if result.dtype == np.float32 else 1e-9
    np.testing.assert_allclose(result, next(iter(rivals.values()))(), atol=tolerance)
    times = {name: seconds * 1e6 / count for name, seconds in race(ours, **rivals).items()}
    fastest = min(times[name] for name in rivals)
    report(f"{table}, µs a matrix", **columns, **times, ratio=fastest / times["ours"])


@pytest.mark.parametrize("case", ["reeig", "logm", "logm, half rank"])
@pytest.mark.parametrize("n", [3, 10, 20, 32, 56, 128])
@pytest.mark.parametrize("dtype", DTYPES)
def test_spectral(race, report, threads, dtype, n, case):
    a = covariances(256, n, dtype, rank=n // 2 if "rank" in case else None)
    # ReEig's floor lies inside the spectra, so that its shortcut does not apply.
    function, floor = (spd.reeig, 1.0) if case == "reeig" else (spd.logm, 1e-3)
    rivals = peers(a, floor, log=case != "reeig")
    columns = {"threads": threads, "dtype": dtype, "n": n, "case": case}
    compare(race, report, "256 matrices", lambda: function(a, floor), rivals, len(a), **columns)


@pytest.mark.parametrize("n", [2, 4, 6, 8, 14, 26, 44, 64, 96])
@pytest.mark.parametrize("dtype", DTYPES)
def test_between(race, report, threads, dtype, n):
    a = covariances(256, n, dtype)
    columns = {"threads": threads, "dtype": dtype, "n": n}
    rivals = peers(a, 1e-3, log=True)
    compare(race, report, "logm at other sizes", lambda: spd.logm(a), rivals, len(a), **columns)


@pytest.mark.parametrize(
    ("count", "n"), [(1, 3), (1, 10), (1, 32), (1, 64), (4, 32), (1, 65), (16, 256), (1, 512)]
)
@pytest.mark.parametrize("dtype", DTYPES)
def test_few_or_large(race, report, threads, dtype, count, n):
    a = covariances(count, n, dtype)
    columns = {"threads": threads, "dtype": dtype, "count": count, "n": n}
    rivals = {"numpy": peers(a, 1e-3, log=True)["numpy"]}
    compare(race, report, "logm of few or large", lambda: spd.logm(a), rivals, count, **columns)


@pytest.mark.parametrize("n", [10, 56])
def test_reeig_shortcut(race, report, threads, n):
    a = covariances(256, n)
    table, rivals = "ReEig with nothing to rectify", peers(a, 1e-4, log=False)
    compare(race, report, table, lambda: spd.reeig(a), rivals, len(a), threads=threads, n=n)


@pytest.mark.parametrize(("width", "window"), [(9, 4), (55, 16)])
def test_sliding_covariance(race, report, threads, width, window):
    x = np.random.default_rng(0).normal(size=(499 + window, width))

    def with_numpy():
        windows = np.lib.stride_tricks.sliding_window_view(x, window, axis=0)
        centred = windows - windows.mean(axis=2, keepdims=True)
        return centred @ centred.swapaxes(1, 2) / (window - 1)

    def ours():
        return spd.sliding_covariance(x, window)

    columns = {"threads": threads, "features": width, "window": window}
    compare(race, report, "Sliding covariance", ours, {"numpy": with_numpy}, 500, **columns)
