"""BiMap's two steps as single autograd nodes, for small CPU tensors.

At these sizes PyTorch's time goes into its graph of small operations, and NumPy's BLAS has kernels
for small matrices. Any backward pass but a plain one uses PyTorch's operations instead.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from poseseek.nn._modes import is_plain_backward, is_transformed


def serves(x: Tensor, weight: Tensor) -> bool:
    same = x.is_cpu and weight.is_cpu and x.dtype == weight.dtype and not is_transformed()
    return same and x.dtype in (torch.float32, torch.float64) and 0 < weight.shape[-2] <= 64


class Congruence(torch.autograd.Function):
    """Wᵀ x W for one W."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        w = np.ascontiguousarray(weight.numpy(force=True))
        with np.errstate(all="ignore"):
            half = x.numpy(force=True) @ w
            ctx.save_for_backward(x, weight, torch.from_numpy(half))
            return torch.from_numpy(w.T @ half)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        if not is_plain_backward(grad):
            matrices, weight, _ = ctx.saved_tensors
            both = matrices @ weight @ grad.mT + matrices.mT @ weight @ grad
            return weight @ grad @ weight.mT, both.sum_to_size(weight.shape)
        x, w, half = (saved.numpy(force=True) for saved in ctx.saved_tensors)
        g, by_x, by_weight = np.ascontiguousarray(grad.numpy(force=True)), None, None
        with np.errstate(all="ignore"):
            lifted = w @ g
            if ctx.needs_input_grad[0]:
                by_x = torch.from_numpy(lifted @ np.ascontiguousarray(w.T))
            if ctx.needs_input_grad[1]:
                terms = half @ g.swapaxes(-1, -2)
                terms += x.swapaxes(-1, -2) @ lifted
                by_weight = torch.from_numpy(terms.reshape(-1, *w.shape).sum(axis=0))
        return by_x, by_weight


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


class _Cayley(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, base: Tensor) -> Tensor:
        ctx.save_for_backward(weight, base)
        w, ctx.base = weight.numpy(force=True), base.numpy(force=True)
        n, m = w.shape[-2:]
        ctx.below = np.tri(n, m, -1, dtype=w.dtype)
        lower, identity = np.zeros_like(ctx.base), np.eye(n, dtype=w.dtype)
        lower[..., :m] = w * ctx.below / 2
        ctx.inverse = np.linalg.inv(identity - lower + lower.swapaxes(-1, -2))
        return torch.from_numpy(ctx.base @ (2 * ctx.inverse[..., :m] - identity[:, :m]))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        if not is_plain_backward(grad):
            weight, base = ctx.saved_tensors
            m, inverse = weight.shape[-1], _cayley_inverse(weight)
            full = inverse.mT @ base.mT @ grad @ inverse.mT[..., :m, :]
            return (full - full.mT).narrow(-1, 0, m) * torch.from_numpy(ctx.below), None
        m, transposed = grad.shape[-1], ctx.inverse.swapaxes(-1, -2)
        pulled = transposed @ (ctx.base.swapaxes(-1, -2) @ grad.numpy(force=True))
        by_skew = pulled @ transposed[..., :m, :]
        return torch.from_numpy((by_skew - by_skew.swapaxes(-1, -2))[..., :m] * ctx.below), None
