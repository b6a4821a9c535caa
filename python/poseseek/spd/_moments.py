"""Symmetric matrices from series of feature vectors."""

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, thread_count, whole_number
from poseseek._core import spd as _core
from poseseek.spd._engine import flatten, subscript

_LONGEST = 1 << 62


def _moments(
    x: ArrayLike,
    window: int | None,
    step: int,
    partial: bool,
    embed: bool,
    ddof: int,
    threads: int | None,
) -> FloatArray:
    x = float_array(x, "x")
    if x.ndim < 2:
        raise ValueError(f"x must have shape (..., frames, features), got {x.shape}")
    batch, frames = x.shape[:-2], x.shape[-2]
    if window is None and frames == 0:
        raise ValueError(f"x must have at least one frame, got shape {x.shape}")
    length = frames if window is None else min(whole_number(window, "window", 1), _LONGEST)
    step = min(whole_number(step, "step", 1), _LONGEST)
    first_stop = 1 if partial and window is not None else length
    series = np.ascontiguousarray(flatten(x))
    try:
        result = _core.moments(series, length, first_stop, step, embed, ddof, thread_count(threads))
    except _core.MatrixError as error:
        index, position = divmod(error.args[1], (frames - first_stop) // step + 1)
        stop = first_stop + position * step
        raise ValueError(
            f"frames {max(stop - length, 0)} to {stop - 1} of {subscript('x', index, batch)} hold "
            f"a NaN, an infinity or a value too large to square in {x.dtype}"
        ) from None
    return result.reshape(batch + result.shape[2 if window is None else 1 :])


def sliding_covariance(
    x: ArrayLike,
    window: int,
    step: int = 1,
    *,
    ddof: int = 1,
    partial: bool = False,
    threads: int | None = None,
) -> FloatArray:
    """The covariance of every `step`-th window: (..., frames, d) to (..., windows, d, d).

    The divisor is the window's frames minus `ddof`, as in `numpy.cov`. With `partial`, windows end
    at frames 0, step, 2 step, ..., so the first ones are short; one frame alone gives zeros.

    Example:
        >>> sliding_covariance([[0], [2], [6]], window=2).round(6).tolist()
        [[[2.0]], [[8.0]]]
    """
    ddof = whole_number(ddof, "ddof", 0)
    return _moments(
        x, whole_number(window, "window", ddof + 1), step, partial, False, ddof, threads
    )


def gaussian_embedding(
    x: ArrayLike,
    window: int | None = None,
    step: int = 1,
    *,
    partial: bool = False,
    threads: int | None = None,
) -> FloatArray:
    """[[Σ + μμᵀ, μ], [μᵀ, 1]] for the mean μ and the covariance Σ (with ddof 0) of the frames.

    (..., frames, d) gives (..., d + 1, d + 1). A `window` gives (..., windows, d + 1, d + 1),
    over the same windows as `sliding_covariance`.

    Example:
        >>> gaussian_embedding([[1], [3]]).round(6).tolist()
        [[5.0, 2.0], [2.0, 1.0]]
    """
    return _moments(x, window, step, partial, True, 0, threads)
