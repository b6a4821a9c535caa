"""Large matrices, for which LAPACK is faster than giving each matrix a SIMD lane.

`transform` and `pull_back` have the same arguments as the extension's functions of those names.
They still call the extension to apply a function to the eigenvalues.
"""

from typing import Any

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core import spd as _core
from poseseek.spd import _codes as codes
from poseseek.spd._layout import unupper, upper

# Matrices up to this size always go to the extension, so their results do not depend on the batch.
ALWAYS_BATCHED = 64
# Larger ones than this always go to LAPACK.
NEVER_BATCHED = 256


def is_faster(matrices: FloatArray) -> bool:
    """Whether LAPACK is faster than the extension for this stack."""
    count, n, _ = matrices.shape
    if count == 0:
        return False
    # The extension works on packs, with a matrix in each SIMD lane. A pack costs about as much
    # as n / 45 LAPACK calls, however few of its lanes are filled.
    lanes = _core.lanes() * 8 // matrices.itemsize
    per_pack = count / -(-count // lanes)
    return bool(n > NEVER_BATCHED or per_pack < n / 45)


def _symmetric(matrices: FloatArray, part: int) -> FloatArray:
    transposed = matrices.swapaxes(-1, -2)
    if part == codes.MEAN:
        return matrices / 2 + transposed / 2
    below = np.tri(matrices.shape[-1], dtype=bool)
    return np.where(below if part == codes.LOWER else below.T, matrices, transposed)


def transform(
    matrices: FloatArray,
    function: codes.Function,
    part: int,
    wanted: int,
    whiteners: FloatArray | None,
    pairing: int,
    threads: int,
) -> tuple[Any, Any, Any]:
    if whiteners is not None and pairing != codes.MATCHED and len(whiteners) > 1:
        rows = [
            transform(matrices, function, part, wanted, whitener[None], pairing, threads)[0]
            for whitener in whiteners
        ]
        return np.concatenate(rows), None, None
    finite = np.isfinite(matrices).all(axis=(1, 2))
    if not finite.all():
        raise _core.MatrixError(codes.NOT_FINITE, int(finite.argmin()), 0.0, 0.0)
    if whiteners is not None:
        matrices = whiteners @ _symmetric(matrices, part) @ whiteners.swapaxes(1, 2)
    elif part != codes.LOWER:
        matrices = _symmetric(matrices, part)

    if wanted & (codes.MATRIX | codes.VECTOR | codes.VECTORS):
        values, vectors = np.linalg.eigh(matrices)
    else:
        values, vectors = np.linalg.eigvalsh(matrices), None
    if wanted & codes.SORTED:
        return None, values, vectors

    # The extension expects each row of eigenvalues to end with their rounding error. That is 0 for
    # a diagonal matrix.
    exact = (np.sort(matrices.diagonal(0, 1, 2)) == values).all(axis=1, keepdims=True)
    error = np.abs(values).max(axis=1, keepdims=True) * (2 * np.finfo(values.dtype).eps)
    spectra = np.concatenate([values, error * ~exact], axis=1)
    mapped, _ = _core.map_spectra(function, spectra, False)
    if wanted & codes.NORMS:
        return np.square(mapped).sum(axis=1), spectra, vectors
    if vectors is None or not wanted & (codes.MATRIX | codes.VECTOR):
        return None, spectra, vectors
    # As F Fᵀ + shift I, the product takes half the work and is exactly symmetric.
    shift = mapped.min(axis=1, keepdims=True).clip(max=0)
    factor = vectors * np.sqrt(mapped - shift)[:, None]
    result = factor @ factor.swapaxes(1, 2)
    np.einsum("kii->ki", result)[...] += shift
    return upper(result) if wanted & codes.VECTOR else result, spectra, vectors


def pull_back(
    function: codes.Function,
    values: FloatArray,
    vectors: FloatArray,
    gradients: FloatArray,
    threads: int,
) -> FloatArray:
    if gradients.ndim == 2:
        gradients = unupper(gradients)
    _, slopes = _core.map_spectra(function, values, True)
    transposed = vectors.swapaxes(1, 2)
    inner = slopes * (transposed @ gradients @ vectors)
    return _symmetric(vectors @ inner @ transposed, codes.MEAN)
