"""Filters and covariances of signals (batch, channels, times), as autograd nodes for the CPU.

Any backward pass but a plain one uses PyTorch's operations instead of the kernels.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from poseseek._checks import FloatArray
from poseseek._core import signals as _core
from poseseek.nn._modes import is_plain_backward, is_recorded
from poseseek.nn._threads import threads_for


def _arrays(*tensors: Tensor) -> list[FloatArray]:
    return [np.ascontiguousarray(tensor.numpy(force=True)) for tensor in tensors]


def covariance(x: Tensor, ddof: int) -> Tensor:
    """The covariances of signals (..., channels, times), divided by times − ddof."""
    signals, divisor = x.flatten(0, -3), x.shape[-1] - ddof
    compute = _Covariance.apply if is_recorded(x) else _covariance
    result: Tensor = compute(signals, divisor)
    return result if x.ndim == 3 else result.view(*x.shape[:-1], -1)


def _covariance(x: Tensor, divisor: int) -> Tensor:
    result = _core.scatter(_arrays(x)[0], threads_for(x, x.shape[1] // 2))
    result /= divisor
    return torch.from_numpy(result)


class _Covariance(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, divisor: int) -> Tensor:
        ctx.save_for_backward(x)
        ctx.divisor = divisor
        return _covariance(x, divisor)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        x: Tensor = ctx.saved_tensors[0]
        both = (grad + grad.mT) / ctx.divisor
        if not is_plain_backward(grad):
            shifted = x - x[..., :1]  # as in the kernel, for signals far from 0
            return both @ (shifted - shifted.mean(-1, keepdim=True)), None
        signals, weights = _arrays(x, both)
        result = _core.mix_centred(signals, weights, threads_for(x, x.shape[1]))
        return torch.from_numpy(result), None


class FilterAndMix(torch.autograd.Function):
    """Filters each channel with each row of `taps`, and takes weighted sums of the results.

    `taps` is (filters, length), `mix` (outputs, filters, channels) and `bias` (outputs,). Signals
    are reflected at their ends, so the result is (batch, outputs, times). x gets no gradient.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, taps: Tensor, mix: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, taps, mix)
        ctx.threads = threads_for(x, len(taps) * (taps.shape[1] + len(mix)))
        signals, filters, weights, offsets = _arrays(x, taps, mix, bias)
        return torch.from_numpy(
            _core.filter_and_mix(signals, filters, weights, offsets, ctx.threads)
        )

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        x, taps, mix = ctx.saved_tensors
        if is_plain_backward(grad):
            signals, filters, weights, gradients = _arrays(x, taps, mix, grad)
            each = _core.filter_gradients(signals, filters, weights, gradients, ctx.threads)
            by_taps, by_mix = (torch.from_numpy(terms).sum(0) for terms in each)
        else:
            length, times = taps.shape[1], x.shape[2]
            x = torch.nn.functional.pad(x, ((length - 1) // 2, length // 2), mode="reflect")
            # (length, outputs, channels): the gradient's products with the shifted signals.
            shifted = torch.stack([(grad @ x[..., k : k + times].mT).sum(0) for k in range(length)])
            by_taps = (mix.transpose(0, 1)[:, None] * shifted).sum((2, 3))
            by_mix = (taps[:, :, None, None] * shifted).sum(1).transpose(0, 1)
        return None, by_taps, by_mix, grad.sum((0, 2))
