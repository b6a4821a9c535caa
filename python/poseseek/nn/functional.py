"""Differentiable functions of tensors of shape (..., n, n). Each reads the symmetric part."""

from types import SimpleNamespace

import torch
from torch import Tensor

from poseseek.nn._autograd import OnDevice, OnKernels
from poseseek.nn._bilinear import Congruence, serves
from poseseek.spd import _codes as codes
from poseseek.spd._engine import function
from poseseek.spd._layout import order_of, triangle


def _check_square(x: Tensor) -> None:
    if not isinstance(x, Tensor) or not x.is_floating_point():
        found = x.dtype if isinstance(x, Tensor) else type(x).__name__
        raise TypeError(f"x must be a tensor of real floating-point numbers, got {found}")
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"x must hold square matrices, of shape (..., n, n), got {tuple(x.shape)}")


def _spectral(x: Tensor, spectral: codes.Function, form: int = codes.MATRIX) -> Tensor:
    _check_square(x)
    if x.dtype not in (torch.float32, torch.float64):
        return _spectral(x.float(), spectral, form).to(x.dtype)
    result: Tensor
    if x.is_cpu:
        recorded = x.requires_grad and torch.is_grad_enabled()
        result = OnKernels.apply(x, spectral, form, recorded)  # type: ignore[no-untyped-call]
        return result
    result = OnDevice.apply(x, spectral)  # type: ignore[no-untyped-call]
    return upper(result) if form == codes.VECTOR else result


def reeig(x: Tensor, eps: float = 1e-4) -> Tensor:
    """V max(Λ, eps) Vᵀ for each x = V Λ Vᵀ."""
    return _spectral(x, function("reeig", eps))


def logm(x: Tensor, eps: float | None = None) -> Tensor:
    """V log(Λ) Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, function("logm", eps))


def expm(x: Tensor) -> Tensor:
    """V exp(Λ) Vᵀ."""
    return _spectral(x, function("expm"))


def sqrtm(x: Tensor, eps: float | None = None) -> Tensor:
    """V √Λ Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, function("sqrtm", eps))


def invsqrtm(x: Tensor, eps: float | None = None) -> Tensor:
    """V Λ^(−1/2) Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, function("invsqrtm", eps))


def powm(x: Tensor, alpha: float, eps: float | None = None) -> Tensor:
    """V Λ^alpha Vᵀ for a constant `alpha`. `eps` is a floor under Λ."""
    return _spectral(x, function("powm", eps, alpha))


def log_vector(x: Tensor, eps: float | None = 1e-4) -> Tensor:
    """upper(logm(reeig(x, eps))) from one decomposition."""
    return _spectral(x, function("logm", eps), codes.VECTOR)


def upper(x: Tensor) -> Tensor:
    """The upper triangles, row by row, with the off-diagonal entries times √2."""
    _check_square(x)
    places, _, weights = triangle(x.shape[-1])
    return x.flatten(-2)[..., torch.tensor(places, device=x.device)] * x.new_tensor(weights)


def unupper(vectors: Tensor) -> Tensor:
    """The symmetric matrices whose `upper` is `vectors`."""
    _, entries, weights = triangle(order_of(vectors.shape[-1]))
    return (vectors / vectors.new_tensor(weights))[
        ..., torch.tensor(entries, device=vectors.device)
    ]


def bimap(x: Tensor, weight: Tensor) -> Tensor:
    """Wᵀ x W for a weight of shape (..., n, m). Batch axes broadcast."""
    _check_square(x)
    if weight.ndim < 2 or weight.shape[-2] != x.shape[-1]:
        raise ValueError(
            f"matrices of order {x.shape[-1]} need a weight of shape (..., {x.shape[-1]}, m), "
            f"got {tuple(weight.shape)}"
        )
    shared = weight.ndim <= x.ndim and weight.shape[:-2].numel() == 1
    if not (shared and serves(x, weight)):
        return weight.mT @ x @ weight
    result: Tensor = Congruence.apply(x, weight.reshape(weight.shape[-2:]))  # type: ignore[no-untyped-call]
    return result


def _norm(vectors: Tensor, a: Tensor, b: Tensor, squared: bool) -> Tensor:
    """Between equal matrices only rounding error is left, which must not steer the gradient."""
    vectors = vectors * (a != b).flatten(-2).any(-1, keepdim=True)
    norm: Tensor = (
        vectors.square().sum(-1) if squared else torch.linalg.vector_norm(vectors, dim=-1)
    )
    return norm


def distance_riemann(a: Tensor, b: Tensor, squared: bool = False) -> Tensor:
    """The affine-invariant distance ‖log(b^(−1/2) a b^(−1/2))‖. Batch axes broadcast."""
    return _norm(log_vector(bimap(a, invsqrtm(b)), None), a, b, squared)


def distance_logeuclid(a: Tensor, b: Tensor, squared: bool = False) -> Tensor:
    """The log-Euclidean distance ‖log a − log b‖. Batch axes broadcast."""
    return _norm(log_vector(a, None) - log_vector(b, None), a, b, squared)


def _log_floor(x: Tensor) -> float:
    """The floor that spd_learn puts under a logarithm."""
    _check_square(x)
    return 1e2 * torch.finfo(torch.promote_types(x.dtype, torch.float32)).eps


# spd_learn.functional's spellings, as in matrix_log.apply(x).
clamp_eigvals = SimpleNamespace(apply=lambda x, threshold: reeig(x, float(threshold)))
matrix_log = SimpleNamespace(apply=lambda x: logm(x, _log_floor(x)))
matrix_exp = SimpleNamespace(apply=expm)
bimap_transform = bimap
