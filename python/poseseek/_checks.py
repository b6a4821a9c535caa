"""Argument checks shared by the public functions."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.floating[Any]]

_FLOATS = {np.dtype(np.float32), np.dtype(np.float64)}


def _with_nan_for_none(value: Any) -> NDArray[Any]:
    """Convert nested lists to an array. None may stand for one value or for a whole sublist."""
    try:
        array = np.asarray(value)
        if array.dtype != object or not array.ndim:
            return array
    except ValueError:  # None beside lists, or lists of different lengths
        if not isinstance(value, (list, tuple)):
            raise
    parts = [None if item is None else _with_nan_for_none(item) for item in value]
    # A part that holds only None may have fewer axes than the others.
    shape = max((part.shape for part in parts if part is not None), key=len, default=())
    nothing = np.full(shape, np.nan)

    def is_empty(part: NDArray[Any] | None) -> bool:
        return part is None or (0 < part.ndim < len(shape) and bool(np.isnan(part).all()))

    return np.array([nothing if is_empty(part) else part for part in parts])


def float_array(value: ArrayLike, name: str) -> FloatArray:
    """Return float32 or float64 values that the kernels can read, copying only if they must be.

    Masked entries become NaN, and so does None, for a value or for a list of them.
    """
    if type(value) is np.ndarray and value.dtype in _FLOATS and value.flags.aligned:
        return value
    try:
        array = _with_nan_for_none(value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype not in _FLOATS or not array.flags.aligned:
        if array.dtype.kind not in "fiub":
            raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}")
        single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
        array = array.astype(np.float32 if single else np.float64)
    if hasattr(value, "_mask"):
        return np.where(value._mask, np.nan, array)
    return array


def whole_number(value: object, name: str, least: int) -> int:
    if type(value) is int and value >= least:
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def positive_number(value: object, name: str) -> float:
    is_number = isinstance(value, (float, Real)) and not isinstance(value, bool)
    if not is_number or not 0 < float(value) < math.inf:  # type: ignore[arg-type]
        raise ValueError(f"{name} must be a finite number above 0, got {value!r}")
    return float(value)  # type: ignore[arg-type]


def one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def thread_count(threads: int | None) -> int:
    """The `threads=` keyword as the extension takes it: 0 stands for the default."""
    count = 0 if threads is None else whole_number(threads, "threads", 1)
    return count if count < 1 << 20 else 1 << 20


def non_negative_number(value: object, name: str) -> float:
    """A number from zero up to and including infinity."""
    is_number = isinstance(value, (float, Real)) and not isinstance(value, bool)
    if not is_number or not float(value) >= 0:  # type: ignore[arg-type]
        raise ValueError(f"{name} must be a number of at least 0, got {value!r}")
    return float(value)  # type: ignore[arg-type]


def overflow_error(array: FloatArray, name: str) -> ValueError:
    """The error for an array on which the kernels overflowed: it names the worst frame."""
    axes = tuple(range(1, array.ndim))
    sizes = np.fmax(np.fmax.reduce(array, axes), -np.fmin.reduce(array, axes))
    frame = int(np.nanargmax(sizes))
    problem = (
        "an infinite value" if np.isinf(sizes[frame]) else f"too large a value ({sizes[frame]:g})"
    )
    return ValueError(f"{name} has {problem} in frame {frame}; use NaN for what is missing")


def how_to_install(extra: str) -> str:
    """By the project's path, since its name on a package index could be anybody's."""
    return f'run pip install ".[{extra}]" in poseseek\'s source folder'
