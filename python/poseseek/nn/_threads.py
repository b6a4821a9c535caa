"""How many threads the kernels take for a job from PyTorch."""

import torch
from torch import Tensor

from poseseek.runtime import default_threads

# PyTorch's idle threads spin for some milliseconds, so ours would only slow a shorter job. This is
# about as many products, times the bytes of a number, as one thread does in that time.
_LEAST_WORK = 4e8


def threads_for(x: Tensor, products_an_entry: int | None = None) -> int:
    """For so many products on each entry of x, or by default for decomposing its matrices."""
    products = x.shape[-1] + 20 if products_an_entry is None else products_an_entry
    is_long = x.numel() * x.element_size() * products > _LEAST_WORK
    return min(torch.get_num_threads(), default_threads()) if is_long else 1
