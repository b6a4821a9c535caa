"""BiMap, ReEig and LogEig as one autograd node. For small matrices, the nodes take most time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from poseseek.nn import functional
from poseseek.nn._autograd import gradients_through
from poseseek.nn._bilinear import CayleyMap, cayley, congruence, congruence_gradients
from poseseek.nn._derivatives import from_lower
from poseseek.nn._modes import is_plain_backward
from poseseek.nn._threads import threads_for
from poseseek.spd.spectral import Spectral


class TangentFeatures(torch.autograd.Function):
    """upper(f(Wᵀ x W)), where f is a floored logarithm and W `cayley` of a weight (1, n, m)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, base: Tensor, f: Spectral) -> Tensor:
        ctx.f, ctx.threads = f, threads_for(x)
        with np.errstate(all="ignore"):
            ctx.map = CayleyMap(weight.numpy(force=True)[0], base.numpy(force=True)[0])
            reduced, half = congruence(x.numpy(force=True), ctx.map.result)
        result, values, vectors = f.apply(reduced, True, True, ctx.threads)
        ctx.save_for_backward(x, weight, base, *map(torch.from_numpy, (half, values, vectors)))
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, base, *arrays = ctx.saved_tensors
        if not is_plain_backward(grad):

            def features(x: Tensor, weight: Tensor) -> Tensor:
                reduced = functional.bimap(x, cayley(weight, base))
                return functional.log_vector(from_lower(reduced), ctx.f.eps)

            return *gradients_through(features, (x, weight), grad), None, None
        half, values, vectors = (each.numpy() for each in arrays)
        g = ctx.f.pull_back(values, vectors, grad.numpy(force=True), half.shape[:-2], ctx.threads)
        with np.errstate(all="ignore"):
            by_x, by_w = congruence_gradients(
                x.numpy(force=True), ctx.map.result, half, g, ctx.needs_input_grad
            )
            by_weight = None if by_w is None else ctx.map.pull_back(by_w)[None]
        return (
            *(None if by is None else torch.from_numpy(by) for by in (by_x, by_weight)),
            None,
            None,
        )
