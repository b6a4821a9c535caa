"""Which of spd_learn's calls the kernels take, and what they need of spd_learn."""

import pkgutil
import sys
from functools import cache
from types import FunctionType
from typing import Any

import torch
from torch import Tensor, nn

from poseseek.nn import _modes
from poseseek.nn._layout import check_square
from poseseek.spd.patching import Function, hand_back_unless

GET_EPSILON = "functional.numerical:get_epsilon"


def is_served(value: object) -> bool:
    """Whether a replacement can take this argument."""
    if not isinstance(value, Tensor):
        return value is None or isinstance(value, (nn.Module, type, int, float, FunctionType))
    is_dense = type(value) in (Tensor, nn.Parameter) and value.layout == torch.strided
    is_real = value.dtype in (torch.float32, torch.float64)
    return is_dense and is_real and value.is_cpu and not value.is_nested and value.numel() > 0


def accepts(ours: Function, arguments: tuple[Any, ...]) -> bool:
    return _modes.is_eager() and all(map(is_served, arguments))


@cache
def theirs(path: str) -> Any:
    """Something of spd_learn's that is not replaced."""
    return pkgutil.resolve_name(f"spd_learn.{path}")


def version() -> str:
    return getattr(sys.modules["spd_learn"], "__version__", "")


def floor_of(x: Tensor, name: str) -> float:
    """One of spd_learn's floors under eigenvalues, as its `numerical_config` has it now."""
    return float(theirs(GET_EPSILON)(x.dtype, name))


def check_stack(x: Tensor) -> None:
    """The kernels take about as long for a few matrices of order n as LAPACK for n / 24."""
    check_square(x)
    n = x.shape[-1]
    hand_back_unless(n <= 256 and x.numel() // n**2 >= n / 24)


def to_keep(x: Tensor, *others: Tensor) -> Tensor:
    """x, or a copy if a node on these inputs is recorded.

    Our nodes keep their input, which spd_learn lets a caller change before the backward pass.
    """
    return x.clone() if any(map(_modes.is_recorded, (x, *others))) else x
