"""The layers of SPDNet, with spd_learn's arguments, defaults, shapes and state_dict keys.

With `autograd=True` a layer computes with PyTorch's operations instead of the kernels, as in
spd_learn. Either way it has derivatives of every order, which are right at repeated eigenvalues.
"""

import math

import torch
from torch import Tensor, nn

from poseseek._checks import one_of, whole_number
from poseseek.nn import functional
from poseseek.nn._bilinear import cayley, householder
from poseseek.nn._modes import is_transformed, parametrisations

_Device = torch.device | str | None


class ReEig(nn.Module):
    """Raises eigenvalues to `threshold`: by default, 10,000 times the machine epsilon.

    A threshold that is a Parameter is learned.
    """

    threshold_: Tensor

    def __init__(
        self,
        threshold: functional.Number | None = None,
        autograd: bool = False,
        device: _Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        value = threshold.item() if isinstance(threshold, Tensor) else threshold
        is_learned = isinstance(threshold, Tensor) and threshold.requires_grad
        self.threshold, self.autograd_ = threshold if is_learned else value, autograd
        stored = torch.tensor(float(value or 0), device=device, dtype=dtype)
        self.register_buffer("threshold_", stored)

    def forward(self, X: Tensor) -> Tensor:
        threshold = self.threshold
        if threshold is None:
            threshold = 100 * functional._log_floor(X)
        elif not isinstance(threshold, Tensor) and not X.is_meta:
            threshold = self.threshold_
        return functional._spectral(X, "reeig", threshold, autograd=self.autograd_)

    def extra_repr(self) -> str:
        return f"threshold={self.threshold}"


class _Vectorising(nn.Module):
    def __init__(
        self, upper: bool, flatten: bool, autograd: bool, device: _Device, dtype: torch.dtype | None
    ) -> None:
        super().__init__()
        self.upper, self.flatten, self.autograd = upper, flatten, autograd
        # Only for spd_learn's state_dict: reading it at each call would wait for the device.
        self.register_buffer("autograd_", torch.tensor(autograd, device=device, dtype=dtype))

    def extra_repr(self) -> str:
        return f"upper={self.upper}, flatten={self.flatten}"


class LogEig(_Vectorising):
    """The matrix logarithm, as (..., n(n + 1)/2) if `upper`, else as (..., n²) if `flatten`.

    Eigenvalues are first raised to `eps`, by default 100 times the machine epsilon. So
    LogEig(eps=t) is ReEig(t) and then LogEig(), with one decomposition instead of two.
    """

    def __init__(
        self,
        upper: bool = True,
        flatten: bool = True,
        autograd: bool = False,
        device: _Device = None,
        dtype: torch.dtype | None = None,
        *,
        eps: functional.Number | None = None,
    ) -> None:
        super().__init__(upper, flatten, autograd, device, dtype)
        self.eps = eps

    def forward(self, X: Tensor) -> Tensor:
        eps = functional._log_floor(X) if self.eps is None else self.eps
        result = functional._spectral(X, "logm", eps, as_vector=self.upper, autograd=self.autograd)
        return result.flatten(-2) if self.flatten and not self.upper else result


class ExpEig(_Vectorising):
    """The matrix exponential: the inverse of a LogEig with the same `upper` and `flatten`."""

    def __init__(
        self,
        upper: bool = False,
        flatten: bool = False,
        autograd: bool = False,
        device: _Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(upper, flatten, autograd, device, dtype)

    def forward(self, X: Tensor) -> Tensor:
        if self.upper:
            X = functional.unupper(X)
        elif self.flatten:
            n = math.isqrt(X.shape[-1])
            if n * n != X.shape[-1]:
                raise ValueError(f"flattened matrices must have n² entries, got {X.shape[-1]}")
            X = X.reshape(*X.shape[:-1], n, n)
        return functional._spectral(X, "expm", autograd=self.autograd)


class BiMap(nn.Module):
    """Wᵀ X W, with a weight (depthwise, in_features, out_features) of orthonormal columns.

    If `out_features` is the larger, X is first padded to that order with the identity.
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        depthwise: int = 1,
        parametrized: bool = True,
        orthogonal_map: str | None = None,
        init_method: str = "kaiming_uniform",
        seed: int | None = None,
        device: _Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in_features = whole_number(in_features, "in_features", 1)
        self.out_features = whole_number(out_features, "out_features", 1)
        one_of(init_method, "init_method", ("kaiming_uniform", "orthogonal", "stiefel"))
        if orthogonal_map is not None and not parametrized:
            raise ValueError("orthogonal_map needs parametrized=True")
        rows = max(in_features, out_features)
        weight = torch.empty(
            whole_number(depthwise, "depthwise", 1), rows, out_features, dtype=dtype
        )
        generator = None if seed is None else torch.Generator().manual_seed(seed)
        if init_method == "kaiming_uniform":
            nn.init.kaiming_uniform_(weight, a=0.01, generator=generator)
        elif init_method == "orthogonal":
            nn.init.orthogonal_(weight, generator=generator)
        else:
            weight.copy_(torch.linalg.qr(weight.normal_(generator=generator)).Q)
        self.weight = nn.Parameter(weight.to(device))
        self._map = (orthogonal_map or "cayley") if parametrized else None
        if parametrized:
            nn.utils.parametrizations.orthogonal(self, orthogonal_map=self._map)

    def forward(self, X: Tensor) -> Tensor:
        added = self.out_features - self.in_features
        if added > 0 and X.shape[-1] == self.in_features:
            ones = nn.functional.pad(X.new_ones(added), (self.in_features, 0))
            X = nn.functional.pad(X, (0, added, 0, added)) + torch.diag(ones)
        return functional.bimap(X, self._weight())

    def _weight(self) -> Tensor:
        """self.weight, by our own route while the orthogonal map is its only parametrisation."""
        steps = parametrisations(self, "weight")
        if steps is not None and len(steps) == 1:
            if self._map == "cayley":
                return cayley(steps.original, steps[0].base)
            if self._map == "householder" and is_transformed():
                return householder(steps.original, steps[0].base)
        return self.weight

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}"
