"""Fast autograd nodes for spectral functions: on the kernels for the CPU, on PyTorch elsewhere.

They keep the decomposition for a plain backward pass, and hand any other to `derivative`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from poseseek.nn._derivatives import composed, derivative, from_lower, of_eigenvalues, symmetric
from poseseek.nn._layout import unupper
from poseseek.nn._modes import is_plain_backward
from poseseek.nn._threads import threads_for
from poseseek.spd.spectral import Spectral


def gradients_through(
    compute: Callable[..., Tensor], inputs: Sequence[Tensor], grad: Tensor
) -> list[Tensor | None]:
    """A node's backward pass, from an equal computation that autograd can differentiate."""
    is_differentiated = torch.is_grad_enabled()
    with torch.enable_grad():
        # The views keep out the paths from one input to another, which the caller's pass follows.
        views = [each.view_as(each) for each in inputs]
        result = compute(*views)
    needed = [view for view in views if view.requires_grad]
    found = iter(torch.autograd.grad(result, needed, grad, create_graph=is_differentiated))
    return [next(found) if view.requires_grad else None for view in views]


class OnKernels(torch.autograd.Function):
    """NumPy views carry tensors in and out: nothing is copied or compiled against PyTorch."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, f: Spectral, as_vector: bool, recorded: bool) -> Tensor:
        ctx.f, ctx.threads = f, threads_for(x)
        result, values, vectors = f.apply(x.numpy(force=True), as_vector, recorded, ctx.threads)
        if recorded:
            ctx.save_for_backward(x, torch.from_numpy(values), torch.from_numpy(vectors))
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        x, values, vectors = ctx.saved_tensors
        if not is_plain_backward(grad):
            direction = grad if grad.ndim == x.ndim else unupper(grad)
            x = from_lower(x) if ctx.f.reads_lower else x
            return derivative(ctx.f, True, x, direction), None, None, None
        result = ctx.f.pull_back(
            values.numpy(),
            vectors.numpy(),
            grad.numpy(force=True),
            tuple(x.shape[:-2]),
            ctx.threads,
        )
        return torch.from_numpy(result), None, None, None


def _slope(f: Spectral, values: Tensor) -> Tensor:
    if f.name in ("logm", "expm"):
        return values.reciprocal() if f.name == "logm" else values.exp()
    return f.power * values ** (f.power - 1 if f.power else 0)


class OnDevice(torch.autograd.Function):
    """PyTorch's eigh, with divided differences in place of its gradient, which fails at ties."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, f: Spectral) -> Tensor:
        values, vectors = torch.linalg.eigh(symmetric(x))
        ctx.f = f
        ctx.save_for_backward(x, values, vectors)
        return composed(f, values, vectors)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        f, (matrices, values, vectors) = ctx.f, ctx.saved_tensors
        if not is_plain_backward(grad):
            return derivative(f, False, matrices, grad), None
        x, y = values.unsqueeze(-1), values.unsqueeze(-2)
        a, b = x.clamp(min=f.floor), y.clamp(min=f.floor)
        # This gap balances the quotient's cancellation against the midpoint's truncation error.
        scale = 1 if f.name == "expm" else a.abs()
        close = (a - b).abs() <= torch.finfo(grad.dtype).eps ** (1 / 3) * scale
        quotients = (of_eigenvalues(f, a) - of_eigenvalues(f, b)) / (a - b)
        slopes = torch.where(close, _slope(f, (a + b) / 2), quotients)
        slopes = slopes * torch.where(x == y, 1, (a - b) / (x - y))
        # A root without `eps` is steep at 0, and not flat as it is under a floor.
        slopes = torch.where(torch.maximum(x, y) > f.eps, slopes, 0)
        return vectors @ (slopes * (vectors.mT @ symmetric(grad) @ vectors)) @ vectors.mT, None
