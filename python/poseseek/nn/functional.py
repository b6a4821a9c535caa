"""Differentiable functions of tensors of shape (..., n, n). Each reads the symmetric part.

`eps` and `alpha` are numbers or tensors of one element, and can be learned.
"""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from poseseek._checks import positive_number
from poseseek.nn._autograd import OnDevice, OnKernels
from poseseek.nn._bilinear import Congruence, serves
from poseseek.nn._derivatives import derivative
from poseseek.nn._layout import check_square, unupper, upper
from poseseek.nn._modes import in_torch_func, is_recorded, is_transformed
from poseseek.nn._norm import norm
from poseseek.spd.spectral import Spectral

__all__ = [
    "bimap",
    "bimap_transform",
    "clamp_eigvals",
    "distance_logeuclid",
    "distance_riemann",
    "expm",
    "invsqrtm",
    "log_vector",
    "logm",
    "matrix_exp",
    "matrix_log",
    "powm",
    "reeig",
    "sqrtm",
    "unupper",
    "upper",
]

Number = float | Tensor


def _setting(value: Any, name: str) -> Any:
    """A plain number, unless it is a tensor that may carry a derivative or vmap's axis."""
    if not isinstance(value, Tensor):
        return value
    if value.numel() != 1:
        raise ValueError(f"{name} must be one number, got a tensor of shape {tuple(value.shape)}")
    is_variable = is_recorded(value) or is_transformed()
    return value.reshape(()) if is_variable else value.item()


def _spectral(
    x: Tensor,
    name: str,
    eps: Number | None = None,
    alpha: Number = 1.0,
    *,
    as_vector: bool = False,
    autograd: bool = False,
) -> Tensor:
    check_square(x)
    if x.dtype not in (torch.float32, torch.float64):
        wide = _spectral(x.float(), name, eps, alpha, as_vector=as_vector, autograd=autograd)
        return wide.to(x.dtype)
    floor, exponent = _setting(eps, "eps"), _setting(alpha, "alpha")
    on_kernels = x.is_cpu and not autograd
    result: Tensor
    if isinstance(exponent, Tensor):
        result = expm(exponent.to(x) * logm(x, floor))
    elif isinstance(floor, Tensor):
        result = _with_variable_floor(x, name, floor.to(x), exponent, autograd)
    elif is_transformed():
        result = derivative(Spectral(name, floor, exponent), on_kernels, x)
    elif on_kernels:
        result = OnKernels.apply(x, Spectral(name, floor, exponent), as_vector, is_recorded(x))  # type: ignore[no-untyped-call]
        return result
    else:
        result = OnDevice.apply(x, Spectral(name, floor, exponent))  # type: ignore[no-untyped-call]
    return upper(result) if as_vector else result


def _with_variable_floor(x: Tensor, name: str, eps: Tensor, alpha: float, autograd: bool) -> Tensor:
    """Shifts or scales x so that the floor is a constant, and autograd finds the rest."""
    identity = torch.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    if name == "reeig":
        return _spectral(x - eps * identity, name, 0.0, autograd=autograd) + eps * identity
    if not in_torch_func():  # vmap allows no look at a value; there, a bad one gives NaN below
        positive_number(eps.item(), "eps")
    scaled = _spectral(x / eps, name, 1.0, alpha, autograd=autograd)
    if name == "logm":
        return scaled + eps.log() * identity
    return scaled * (Spectral(name, None, alpha).power * eps.log()).exp()


def reeig(x: Tensor, eps: Number = 1e-4) -> Tensor:
    """V max(Λ, eps) Vᵀ for each x = V Λ Vᵀ."""
    return _spectral(x, "reeig", eps)


def logm(x: Tensor, eps: Number | None = None) -> Tensor:
    """V log(Λ) Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, "logm", eps)


def expm(x: Tensor) -> Tensor:
    """V exp(Λ) Vᵀ."""
    return _spectral(x, "expm")


def sqrtm(x: Tensor, eps: Number | None = None) -> Tensor:
    """V √Λ Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, "sqrtm", eps)


def invsqrtm(x: Tensor, eps: Number | None = None) -> Tensor:
    """V Λ^(−1/2) Vᵀ. `eps` is a floor under Λ."""
    return _spectral(x, "invsqrtm", eps)


def powm(x: Tensor, alpha: Number, eps: Number | None = None) -> Tensor:
    """V Λ^alpha Vᵀ. `eps` is a floor under Λ. To learn `alpha`, Λ must be positive."""
    return _spectral(x, "powm", eps, alpha)


def log_vector(x: Tensor, eps: Number | None = 1e-4) -> Tensor:
    """upper(logm(reeig(x, eps))) from one decomposition."""
    return _spectral(x, "logm", eps, as_vector=True)


def bimap(x: Tensor, weight: Tensor) -> Tensor:
    """Wᵀ x W for a weight of shape (..., n, m). Batch axes broadcast."""
    check_square(x)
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
    """Between equal matrices only rounding error is left, which must not steer the gradient.

    It is taken off as a constant, so that the squared distance keeps its second derivative.
    """
    vectors = vectors - vectors.detach() * (a == b).flatten(-2).all(-1, keepdim=True)
    return vectors.square().sum(-1) if squared else norm(vectors)


def distance_riemann(a: Tensor, b: Tensor, squared: bool = False) -> Tensor:
    """The affine-invariant distance ‖log(b^(−1/2) a b^(−1/2))‖. Batch axes broadcast."""
    return _norm(log_vector(bimap(a, invsqrtm(b)), None), a, b, squared)


def distance_logeuclid(a: Tensor, b: Tensor, squared: bool = False) -> Tensor:
    """The log-Euclidean distance ‖log a − log b‖. Batch axes broadcast."""
    return _norm(log_vector(a, None) - log_vector(b, None), a, b, squared)


def _log_floor(x: Tensor) -> float:
    """The floor that spd_learn puts under a logarithm."""
    check_square(x)
    return 1e2 * torch.finfo(torch.promote_types(x.dtype, torch.float32)).eps


# spd_learn.functional's spellings, as in matrix_log.apply(x).
clamp_eigvals = SimpleNamespace(apply=reeig)
matrix_log = SimpleNamespace(apply=lambda x: logm(x, _log_floor(x)))
matrix_exp = SimpleNamespace(apply=expm)
bimap_transform = bimap
