"""BiMap's two steps as single autograd nodes, for small CPU tensors.

At these sizes PyTorch's time goes into its graph of small operations, and NumPy's BLAS has kernels
for small matrices.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


def serves(x: Tensor, weight: Tensor) -> bool:
    same = x.is_cpu and weight.is_cpu and x.dtype == weight.dtype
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
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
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


class Cayley(torch.autograd.Function):
    """PyTorch's orthogonal parametrisation by the Cayley map, for a tall weight (..., n, m).

    With A the skew matrix of the weight's lower triangle and M = (I − A/2)⁻¹, it is the first m
    columns of base (2M − I).
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, base: Tensor) -> Tensor:
        w, ctx.base = weight.numpy(force=True), base.numpy(force=True)
        n, m = w.shape[-2:]
        ctx.below = np.tri(n, m, -1, dtype=w.dtype)
        lower, identity = np.zeros_like(ctx.base), np.eye(n, dtype=w.dtype)
        lower[..., :m] = w * ctx.below / 2
        ctx.inverse = np.linalg.inv(identity - lower + lower.swapaxes(-1, -2))
        return torch.from_numpy(ctx.base @ (2 * ctx.inverse[..., :m] - identity[:, :m]))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        m, transposed = grad.shape[-1], ctx.inverse.swapaxes(-1, -2)
        pulled = transposed @ (ctx.base.swapaxes(-1, -2) @ grad.numpy(force=True))
        by_skew = pulled @ transposed[..., :m, :]
        return torch.from_numpy((by_skew - by_skew.swapaxes(-1, -2))[..., :m] * ctx.below), None
