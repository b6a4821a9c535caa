"""Spectral functions as autograd nodes: on the kernels for the CPU, and on PyTorch elsewhere."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from poseseek.runtime import default_threads
from poseseek.spd import _codes as codes
from poseseek.spd import _engine


def _threads(x: Tensor) -> int:
    """PyTorch's idle threads spin for some milliseconds, so ours would only slow a shorter job."""
    is_long = x.numel() * x.element_size() * (x.shape[-1] + 20) > 4e8
    return min(torch.get_num_threads(), default_threads()) if is_long else 1


class OnKernels(torch.autograd.Function):
    """NumPy views carry tensors in and out: nothing is copied or compiled against PyTorch."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, function: codes.Function, form: int, recorded: bool) -> Tensor:
        ctx.threads = _threads(x)
        wanted = form | (codes.VALUES | codes.VECTORS if recorded else 0)
        result, values, vectors = _engine.transform(
            x.numpy(force=True), function, wanted, ctx.threads, name="x", part=codes.MEAN
        )
        ctx.function, ctx.batch = function, tuple(x.shape[:-2])
        if recorded:
            ctx.save_for_backward(torch.from_numpy(values), torch.from_numpy(vectors))
        return torch.from_numpy(result.reshape(ctx.batch + result.shape[1:]))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        values, vectors = (saved.numpy() for saved in ctx.saved_tensors)
        result = _engine.pull_back(
            ctx.function, values, vectors, grad.numpy(force=True), ctx.batch, ctx.threads
        )
        return torch.from_numpy(result), None, None, None


_Elementwise = Callable[[Tensor], Tensor]


def _elementwise(function: codes.Function) -> tuple[_Elementwise, _Elementwise]:
    """The function of eigenvalues, apart from its floor, and its derivative."""
    kind, _, exponent = function
    if kind == codes.LOG:
        return torch.log, torch.reciprocal
    if kind == codes.EXP:
        return torch.exp, torch.exp
    power = {codes.IDENTITY: 1.0, codes.SQRT: 0.5, codes.INVSQRT: -0.5}.get(kind, exponent)
    return (lambda x: x**power), (lambda x: power * x ** (power - 1))


class OnDevice(torch.autograd.Function):
    """PyTorch's eigh, with divided differences in place of its gradient, which fails at ties."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, function: codes.Function) -> Tensor:
        kind, floor, exponent = function
        is_root = kind == codes.SQRT or (exponent > 0 and not exponent.is_integer())
        ctx.function, ctx.floor = function, max(floor, 0) if is_root else floor
        values, vectors = torch.linalg.eigh(x / 2 + x.mT / 2)
        ctx.save_for_backward(values, vectors)
        mapped = _elementwise(function)[0](values.clamp(min=ctx.floor))
        result: Tensor = vectors * mapped.unsqueeze(-2) @ vectors.mT
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        values, vectors = ctx.saved_tensors
        f, derivative = _elementwise(ctx.function)
        x, y = values.unsqueeze(-1), values.unsqueeze(-2)
        a, b = x.clamp(min=ctx.floor), y.clamp(min=ctx.floor)
        # This gap balances the quotient's cancellation against the midpoint's truncation error.
        scale = 1 if ctx.function[0] == codes.EXP else a.abs()
        close = (a - b).abs() <= torch.finfo(grad.dtype).eps ** (1 / 3) * scale
        slopes = torch.where(close, derivative((a + b) / 2), (f(a) - f(b)) / (a - b))
        slopes = slopes * torch.where(x == y, 1, (a - b) / (x - y))
        slopes = torch.where(torch.maximum(x, y) > ctx.floor, slopes, 0)
        inner = slopes * (vectors.mT @ (grad / 2 + grad.mT / 2) @ vectors)
        return vectors @ inner @ vectors.mT, None
