"""Eigendecompositions, spectral functions and their backward passes."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, one_of
from poseseek.spd import _codes as codes
from poseseek.spd._engine import apply, function, pull_back, transform
from poseseek.spd._layout import matrices

_IDENTITY = function("reeig")


class EighResult(NamedTuple):
    eigenvalues: FloatArray
    eigenvectors: FloatArray


def _part(UPLO: str) -> int:
    return codes.LOWER if one_of(UPLO, "UPLO", ("L", "U", "l", "u")) in "Ll" else codes.UPPER


def eigh(a: ArrayLike, UPLO: str = "L", *, threads: int | None = None) -> EighResult:
    """Rising eigenvalues (..., n) and eigenvectors in columns (..., n, n), as NumPy gives them.

    Example:
        >>> values, vectors = eigh([[2, 1], [1, 2]])
        >>> values.round(6).tolist(), vectors.shape
        ([1.0, 3.0], (2, 2))
    """
    a = matrices(a, "a")
    wanted = codes.VALUES | codes.VECTORS | codes.SORTED
    _, values, vectors = transform(a, _IDENTITY, wanted, threads, part=_part(UPLO))
    return EighResult(values.reshape(a.shape[:-1]), vectors.reshape(a.shape))


def eigvalsh(a: ArrayLike, UPLO: str = "L", *, threads: int | None = None) -> FloatArray:
    """The rising eigenvalues (..., n) of symmetric matrices (..., n, n)."""
    a = matrices(a, "a")
    wanted = codes.VALUES | codes.SORTED
    values: FloatArray = transform(a, _IDENTITY, wanted, threads, part=_part(UPLO))[1]
    return values.reshape(a.shape[:-1])


def reeig(a: ArrayLike, eps: float = 1e-4, *, threads: int | None = None) -> FloatArray:
    """V max(Λ, eps) Vᵀ for each a = V Λ Vᵀ in (..., n, n): rectification, as in SPDNet.

    Example:
        >>> reeig([[4, 0], [0, -1]], eps=0.5).diagonal().round(6).tolist()
        [4.0, 0.5]
    """
    return apply(matrices(a, "a"), function("reeig", eps), threads)


def logm(a: ArrayLike, eps: float | None = None, *, threads: int | None = None) -> FloatArray:
    """V log(Λ) Vᵀ of positive definite matrices, or V log(max(Λ, eps)) Vᵀ of any symmetric ones.

    `a` is (..., n, n), and so is the result.

    Example:
        >>> import numpy as np
        >>> logm(np.diag([1, np.e])).round(6).diagonal().tolist()
        [0.0, 1.0]
    """
    return apply(matrices(a, "a"), function("logm", eps), threads)


def expm(a: ArrayLike, *, threads: int | None = None) -> FloatArray:
    """V exp(Λ) Vᵀ of symmetric matrices (..., n, n)."""
    return apply(matrices(a, "a"), function("expm"), threads)


def sqrtm(a: ArrayLike, eps: float | None = None, *, threads: int | None = None) -> FloatArray:
    """V √Λ Vᵀ of positive semidefinite matrices. `eps` is a floor under Λ.

    Example:
        >>> sqrtm([[5, 4], [4, 5]]).round(6).tolist()
        [[2.0, 1.0], [1.0, 2.0]]
    """
    return apply(matrices(a, "a"), function("sqrtm", eps), threads)


def invsqrtm(a: ArrayLike, eps: float | None = None, *, threads: int | None = None) -> FloatArray:
    """V Λ^(−1/2) Vᵀ of positive definite matrices. `eps` is a floor under Λ."""
    return apply(matrices(a, "a"), function("invsqrtm", eps), threads)


def powm(
    a: ArrayLike, alpha: float, eps: float | None = None, *, threads: int | None = None
) -> FloatArray:
    """V Λ^alpha Vᵀ. Only a whole `alpha` allows negative eigenvalues. `eps` is a floor under Λ."""
    return apply(matrices(a, "a"), function("powm", eps, alpha), threads)


def log_vector(a: ArrayLike, eps: float | None = 1e-4, *, threads: int | None = None) -> FloatArray:
    """upper(logm(reeig(a, eps))) from one decomposition: (..., n, n) to (..., n(n + 1)/2).

    Example:
        >>> import numpy as np
        >>> log_vector(np.tile(np.eye(10), (500, 1, 1))).shape
        (500, 55)
    """
    a = matrices(a, "a")
    result: FloatArray = transform(a, function("logm", eps), codes.VECTOR, threads)[0]
    return result.reshape(a.shape[:-2] + result.shape[1:])


_DIFFERENTIABLE = ("reeig", "logm", "expm", "sqrtm", "invsqrtm", "powm", "log_vector")


def backward(
    name: str,
    a: ArrayLike,
    grad: ArrayLike,
    *,
    eps: float | None = None,
    alpha: float | None = None,
    threads: int | None = None,
) -> FloatArray:
    """The symmetric gradient of sum(grad * f(a)) by `a`, for the spectral function f of this name.

    It is V (L ∘ Vᵀ G V) Vᵀ, with G the symmetric part of `grad` and L the divided differences of f,
    so it is right at repeated eigenvalues. `eps` and `alpha` are as f takes them, default included.

    Example:
        >>> import numpy as np
        >>> backward("logm", np.diag([2, 4]), np.eye(2)).diagonal().round(6).tolist()
        [0.5, 0.25]
    """
    as_vector = one_of(name, "name", _DIFFERENTIABLE) == "log_vector"
    if (alpha is None) == (name == "powm"):
        raise ValueError(f"alpha goes with 'powm' and nothing else, got {name!r} and {alpha=}")
    if eps is None and name in ("reeig", "log_vector"):
        eps = 1e-4
    spectral = function("logm" if as_vector else name, eps, 1.0 if alpha is None else alpha)
    a = matrices(a, "a")
    grad = float_array(grad, "grad").astype(a.dtype, copy=False)
    batch, n = a.shape[:-2], a.shape[-1]
    shape = (*batch, n * (n + 1) // 2) if as_vector else a.shape
    if grad.shape != shape:
        raise ValueError(f"grad must have the result's shape, {shape}, got {grad.shape}")
    _, values, vectors = transform(a, spectral, codes.VALUES | codes.VECTORS, threads)
    return pull_back(spectral, values, vectors, grad, batch, threads)
