"""BiMap's two steps as single autograd nodes, for small CPU tensors.

At these sizes PyTorch's time goes into its graph of small operations, and NumPy's BLAS has kernels
for small matrices. Any backward pass but a plain one uses PyTorch's operations instead.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from poseseek._checks import FloatArray
from poseseek.nn._modes import is_plain_backward, is_transformed

# For larger matrices, PyTorch's products are as fast as NumPy's.
MOST_ROWS = 64


def serves(x: Tensor, weight: Tensor) -> bool:
    """Whether these nodes take such tensors."""
    same = x.is_cpu and weight.is_cpu and x.dtype == weight.dtype and not is_transformed()
    return same and x.dtype in (torch.float32, torch.float64) and 0 < weight.shape[-2] <= MOST_ROWS


def congruence(x: FloatArray, w: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Wᵀ x W for one W, and the half x W that its gradients need."""
    w = np.ascontiguousarray(w)
    half = x @ w
    return w.T @ half, half


def congruence_gradients(
    x: FloatArray, w: FloatArray, half: FloatArray, grad: FloatArray, wanted: Sequence[bool]
) -> tuple[FloatArray | None, FloatArray | None]:
    """Those by x and by W, if they are wanted."""
    grad, by_x, by_w = np.ascontiguousarray(grad), None, None
    lifted = w @ grad
    if wanted[0]:
        by_x = lifted @ np.ascontiguousarray(w.T)
    if wanted[1]:
        terms = half @ grad.swapaxes(-1, -2)
        terms += x.swapaxes(-1, -2) @ lifted
        by_w = terms.reshape(-1, *w.shape).sum(axis=0)
    return by_x, by_w


class Congruence(torch.autograd.Function):
    """Wᵀ x W for one W."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        with np.errstate(all="ignore"):
            result, half = congruence(x.numpy(force=True), weight.numpy(force=True))
        ctx.save_for_backward(x, weight, torch.from_numpy(half))
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        if not is_plain_backward(grad):
            matrices, weight, _ = ctx.saved_tensors
            both = matrices @ weight @ grad.mT + matrices.mT @ weight @ grad
            return weight @ grad @ weight.mT, both.sum_to_size(weight.shape)
        x, w, half, g = (each.numpy(force=True) for each in (*ctx.saved_tensors, grad))
        with np.errstate(all="ignore"):
            gradients = congruence_gradients(x, w, half, g, ctx.needs_input_grad)
        return tuple(None if each is None else torch.from_numpy(each) for each in gradients)


def _cayley_inverse(weight: Tensor) -> Tensor:
    """M = (I − A/2)⁻¹, where A is the skew matrix of the weight's lower triangle."""
    n, m = weight.shape[-2:]
    lower = torch.nn.functional.pad(weight.tril(-1), (0, n - m)) / 2
    # PyTorch's own map calls linalg.solve, whose second derivative in forward mode is wrong.
    inverse: Tensor = torch.linalg.inv(torch.eye(n).to(weight) - lower + lower.mT)
    return inverse


def cayley(weight: Tensor, base: Tensor) -> Tensor:
    """PyTorch's orthogonal parametrisation by the Cayley map, for a tall weight (..., n, m).

    It is the first m columns of base (2M − I).
    """
    if serves(base, weight) and not base.requires_grad:
        result: Tensor = _Cayley.apply(weight, base)  # type: ignore[no-untyped-call]
        return result
    m = weight.shape[-1]
    return 2 * base @ _cayley_inverse(weight)[..., :m] - base[..., :m]


def householder(weight: Tensor, base: Tensor) -> Tensor:
    """PyTorch's Householder map, whose own second derivative in forward mode is wrong."""
    n, m = weight.shape[-2:]
    result = torch.eye(n, m).to(weight)
    for normal in reversed(torch.split(weight.tril(-1) + result, 1, -1)):
        result = result - 2 * normal @ (normal.mT @ result) / (normal.mT @ normal)
    return base @ result * weight.diagonal(0, -2, -1).int().unsqueeze(-2)


@lru_cache(maxsize=16)
def _identity_and_mask(n: int, m: int, dtype: np.dtype[Any]) -> tuple[FloatArray, FloatArray]:
    """I of order n, and (n, m) ones below the diagonal."""
    return np.eye(n, dtype=dtype), np.tri(n, m, -1, dtype=dtype)


class CayleyMap:
    """`cayley` of arrays, as `result`."""

    def __init__(self, weight: FloatArray, base: FloatArray) -> None:
        n, m = weight.shape[-2:]
        identity, self._below = _identity_and_mask(n, m, weight.dtype)
        lower = np.zeros(base.shape, base.dtype)
        lower[..., :m] = weight * self._below / 2
        self._base, self._inverse = base, np.linalg.inv(identity - lower + lower.swapaxes(-1, -2))
        self.result = base @ (2 * self._inverse[..., :m] - identity[:, :m])

    def pull_back(self, grad: FloatArray) -> FloatArray:
        """The gradient by the weight, from that by the result."""
        m, transposed = grad.shape[-1], self._inverse.swapaxes(-1, -2)
        by_skew = transposed @ (self._base.swapaxes(-1, -2) @ grad) @ transposed[..., :m, :]
        return np.asarray((by_skew - by_skew.swapaxes(-1, -2))[..., :m] * self._below)


class _Cayley(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, base: Tensor) -> Tensor:
        ctx.save_for_backward(weight, base)
        with np.errstate(all="ignore"):
            ctx.map = CayleyMap(weight.numpy(force=True), base.numpy(force=True))
        return torch.from_numpy(ctx.map.result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        if is_plain_backward(grad):
            with np.errstate(all="ignore"):
                return torch.from_numpy(ctx.map.pull_back(grad.numpy(force=True))), None
        weight, base = ctx.saved_tensors
        m, inverse = weight.shape[-1], _cayley_inverse(weight)
        full = inverse.mT @ base.mT @ grad @ inverse.mT[..., :m, :]
        return (full - full.mT).narrow(-1, 0, m) * torch.ones_like(weight).tril(-1), None
