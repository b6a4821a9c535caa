"""The length of vectors, whose second derivative at 0 is an error, and not PyTorch's 0 or NaN."""

from typing import Any

import torch
from numpy.linalg import LinAlgError
from torch import Tensor

from poseseek.nn._modes import in_torch_func


def norm(vectors: Tensor) -> Tensor:
    """Over the last axis. The gradient at 0 is 0."""
    is_zero = (vectors == 0).all(-1, keepdim=True)
    has_kink = in_torch_func() or bool(is_zero.any())  # vmap allows no look at a value
    lengths: Tensor = torch.linalg.vector_norm(
        torch.where(is_zero, 1, vectors) if has_kink else vectors, dim=-1
    )
    return torch.where(is_zero[..., 0], _kink(vectors, 0).sum(-1), lengths) if has_kink else lengths


def _kink(vectors: Tensor, order: int) -> Tensor:
    result: Tensor = _Kink.apply(vectors, order)  # type: ignore[no-untyped-call]
    return result


class _Kink(torch.autograd.Function):
    """Zeros that count how often they have been differentiated."""

    @staticmethod
    def forward(vectors: Tensor, order: int) -> Tensor:
        if order > 1 and (vectors == 0).all(-1).any():
            raise LinAlgError(
                "the distance has no second derivative between equal matrices: use squared=True "
                "in place of squaring it, or leave such pairs out"
            )
        return torch.zeros_like(vectors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, int], output: Tensor) -> None:
        vectors, ctx.order = inputs
        ctx.save_for_backward(vectors)
        ctx.save_for_forward(vectors)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _kink(ctx.saved_tensors[0], ctx.order + 1), None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Tensor:
        return _kink(ctx.saved_tensors[0], ctx.order + 1)

    @staticmethod
    def vmap(info: Any, axes: Any, vectors: Tensor, order: int) -> tuple[Tensor, int]:
        return _kink(vectors.movedim(axes[0], 0), order), 0
