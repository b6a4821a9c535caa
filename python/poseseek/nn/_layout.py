"""Stacks of square matrices, and symmetric ones as vectors of the same norm."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from poseseek.spd.spectral import order_of, triangle


def check_square(x: Tensor) -> None:
    if not isinstance(x, Tensor) or not x.is_floating_point():
        found = x.dtype if isinstance(x, Tensor) else type(x).__name__
        raise TypeError(f"x must be a tensor of real floating-point numbers, got {found}")
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"x must hold square matrices, of shape (..., n, n), got {tuple(x.shape)}")


def _take(rows: Tensor, places: NDArray[np.intp]) -> Tensor:
    """`rows[..., places]`, whose backward pass would fail under `vectorize=True`."""
    return rows.gather(-1, torch.tensor(places, device=rows.device).expand(*rows.shape[:-1], -1))


def upper(x: Tensor) -> Tensor:
    """The upper triangles, row by row, with the off-diagonal entries times √2."""
    check_square(x)
    places, _, weights = triangle(x.shape[-1])
    entries = _take(x.flatten(-2), places)
    return entries * torch.tensor(weights, dtype=x.dtype, device=x.device)


def unupper(vectors: Tensor) -> Tensor:
    """The symmetric matrices whose `upper` is `vectors`."""
    _, entries, weights = triangle(order_of(vectors.shape[-1]))
    scaled = vectors / torch.tensor(weights, dtype=vectors.dtype, device=vectors.device)
    return _take(scaled, entries.ravel()).view((*vectors.shape[:-1], *entries.shape))
