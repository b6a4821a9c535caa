import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from poseseek import spd
from tests.reference.spd import SPECTRA, assert_close, errors, symmetric, with_spectrum


@pytest.mark.parametrize("n", [*range(1, 24), 31, 57, 64, 65, 100])
def test_eigh_follows_numpy(isa, dtype, rng, n):
    a = rng.normal(size=(17, n, n)).astype(dtype)
    for triangle in "LU":
        result = spd.eigh(a, triangle)
        expected = np.linalg.eigh(a, triangle)
        assert_close(result.eigenvalues, expected.eigenvalues, dtype)
        assert_close(spd.eigvalsh(a, triangle), expected.eigenvalues, dtype)
        rebuilt = [
            vectors * values[:, None] @ vectors.swapaxes(1, 2)
            for values, vectors in (result, expected)
        ]
        assert_close(*rebuilt, dtype)


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_errors_are_within_four_times_lapacks(isa, dtype, rng, spectrum):
    # NumPy would solve float32 in double precision.
    lapack = pytest.importorskip("scipy.linalg").eigh
    extreme = 1e200 if dtype == np.float64 else 1e30
    for n, scale in [(3, 1), (10, 1), (10, extreme), (20, 1 / extreme), (56, 1)]:
        spectra = [SPECTRA[spectrum](rng, n) for _ in range(256 // n)]
        a = (with_spectrum(rng, spectra) * scale).astype(dtype)
        theirs = map(np.array, zip(*(lapack(matrix, driver="evd") for matrix in a), strict=True))
        assert (errors(a, *spd.eigh(a)) <= 4 * errors(a, *theirs)).all()


ENTRIES = st.sampled_from([0, 0, 0, 1, -1, 2, 1 + 2**-52, 1e-8, 1e-16, 1e-160, 5e-324, 1e150])


@given(st.integers(1, 9).flatmap(lambda n: arrays(float, (9, n, n), elements=ENTRIES)))
def test_awkward_entries(a):
    a = symmetric(a) + 1e-300 * np.eye(a.shape[-1])
    values, vectors = spd.eigh(a)
    assert errors(a, values, vectors).max() < 1e-14
    alone = spd.eigh(a[4])
    assert alone.eigenvalues.tobytes() == values[4].tobytes()
    assert alone.eigenvectors.tobytes() == vectors[4].tobytes()


@pytest.mark.parametrize("n", [12, 16, 17, 41, 64])
def test_a_matrix_alone_has_the_bits_that_it_has_in_a_batch(isa, dtype, rng, n):
    """Alone, its rows are shared out among the lanes."""
    a = rng.normal(size=(65, n, n)).astype(dtype)
    together = spd.eigh(a)
    for index in 0, 64:
        for ours, theirs in zip(spd.eigh(a[index]), together, strict=True):
            assert ours.tobytes() == theirs[index].tobytes()
