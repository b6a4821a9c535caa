"""Descriptors, resampling and distances on plain arrays.

Arrays may be float32 or float64, with any strides, read-only or memory-mapped; they are not
copied. Other number types are converted. A series is `(frames, bones, values)`, or
`(frames, features)` or `(frames,)` for any other time series. `threads=None` means the default.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek import _checks, _windows
from poseseek._checks import FloatArray, float_array, thread_count
from poseseek._core import kernels as _native
from poseseek._windows import DEFAULT_SCALES
from poseseek.pose import Skeleton, as_skeleton
from poseseek.pose.axes import axis_and_sign, checked_up

__all__ = [
    "DEFAULT_SCALES",
    "bd_descriptor",
    "elastic_profile",
    "ps_distance",
    "pyramid_profile",
    "resample",
]

_Result = TypeVar("_Result")
_NO_COSTS = np.empty(0)


def bd_descriptor(
    joints: ArrayLike,
    bones: ArrayLike | Skeleton | str,
    *,
    up: str | None = None,
    full: bool = False,
    threads: int | None = None,
) -> FloatArray:
    """The bone-direction (BD) descriptor: each bone's angle to gravity, as `(frames, bones, 2)`.

    For a bone's vector s and the unit vector g of gravity, the values are `(|s × g|, s · g) / |s|`.
    In 2D the cross product keeps its sign. A bone without length or with a missing end is NaN.

    Args:
        joints: `(frames, joints, 2 or 3)`.
        bones: `(bones, 2)` joint indices, a Skeleton or a preset's name.
        up: by default "+y" in 3D and "-y" in 2D.
        full: give the unit vector `s / |s|` instead, `(frames, bones, 2 or 3)`.

    Example:
        >>> lying = [[[0, 0, 0], [2, 0, 0]]]  # one frame of two joints, at the same height
        >>> abs(bd_descriptor(lying, [(0, 1)])).round(3).tolist()
        [[[1.0, 0.0]]]
    """
    joints = float_array(joints, "joints")
    if joints.ndim != 3 or joints.shape[2] not in (2, 3):
        raise ValueError(f"joints must have shape (frames, joints, 2 or 3), got {joints.shape}")
    if isinstance(bones, (Skeleton, str)):
        skeleton = as_skeleton(bones)
        if len(skeleton.joints) != joints.shape[1]:
            raise ValueError(f"expected {len(skeleton.joints)} joints, got shape {joints.shape}")
        bones = skeleton.bones
    pairs = np.asarray(bones)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or not len(pairs):
        raise ValueError(
            f"bones must be (bones, 2) joint indices, got shape {pairs.shape} of {pairs.dtype}"
        )
    axis, sign = axis_and_sign(checked_up(up, joints.shape[2]))
    try:
        return _native.bd_descriptor(joints, pairs, axis, sign, full, thread_count(threads))
    except OverflowError:
        raise _checks.overflow_error(joints, "joints") from None


@overload
def resample(
    x: ArrayLike, length: int, *, interpolation: str = ..., threads: int | None = ...
) -> FloatArray: ...
@overload
def resample(
    x: ArrayLike, length: Iterable[int], *, interpolation: str = ..., threads: int | None = ...
) -> list[FloatArray]: ...
def resample(
    x: ArrayLike,
    length: int | Iterable[int],
    *,
    interpolation: str = "nearest",
    threads: int | None = None,
) -> FloatArray | list[FloatArray]:
    """Stretch `(frames, ...)` to `length` frames, or to each of several lengths.

    Frame i of the result lies at `i (frames − 1) / (length − 1)`. "nearest" rounds halves up, as
    the pyramid does; "linear" blends the two frames around it.

    Example:
        >>> resample([0, 10], 3, interpolation="linear").tolist()
        [0.0, 5.0, 10.0]
    """
    x = float_array(x, "x")
    if x.ndim == 0 or len(x) == 0:
        raise ValueError(f"x must have shape (frames, ...) with at least 1 frame, got {x.shape}")
    linear, count = _windows.is_linear(interpolation), thread_count(threads)
    frames = _three_axes(x) if x.ndim <= 3 else x.reshape(*x.shape[:2], math.prod(x.shape[2:]))

    def stretched(wanted: object) -> FloatArray:
        size = _checks.whole_number(wanted, "length", 1)
        return _native.resample(frames, size, linear, count).reshape(size, *x.shape[1:])

    if not isinstance(length, int) and isinstance(length, Iterable) and np.ndim(length):  # type: ignore[arg-type]
        return [stretched(each) for each in length]
    return stretched(length)


def ps_distance(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> float:
    """The sum of `|a − b|` divided by frames × bones, for arrays of one shape without NaN.

    Example:
        >>> ps_distance([0, 1, 2, 3], [0, 1, 2, 5])
        0.5
    """
    first, second = _series(a, "a"), _series(b, "b")
    if first.shape != second.shape or not len(first):
        raise ValueError(
            f"a and b must have one shape with at least 1 frame, got {np.shape(a)} and "
            f"{np.shape(b)}; resample one to the other's length"
        )
    if first.dtype != second.dtype:
        first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    distance = _native.ps_distance(first, second, thread_count(threads))
    if math.isfinite(distance):
        return distance
    for name, array in ("a", first), ("b", second):
        if (gaps := np.isnan(array).any((1, 2))).any():
            raise ValueError(
                f"{name} has NaN in frame {gaps.argmax()}, and ps_distance needs complete arrays; "
                "search and the profiles score missing values"
            )
    larger = np.abs(first).max() > np.abs(second).max()
    raise _checks.overflow_error(first, "a") if larger else _checks.overflow_error(second, "b")


def pyramid_profile(
    query: ArrayLike,
    series: ArrayLike,
    scales: ArrayLike = DEFAULT_SCALES,
    *,
    interpolation: str = "nearest",
    weights: ArrayLike | None = None,
    missing_cost: float | None = None,
    threads: int | None = None,
) -> FloatArray:
    """The `ps_distance` to the query of the window that starts at each frame: `(scales, frames)`.

    For m query frames, scale λ has windows of `max(2, ⌊λm + ½⌋)` frames, resampled to m. The
    result has the series' precision, and is inf where a window would pass the series' end.

    Args:
        weights: one for each bone or feature, which makes the distance a weighted mean.
        missing_cost: what a NaN in the series adds. The NaN is replaced by the query's mean of that
            feature, and this is added to its difference. The default is the furthest that the
            series gets from that mean, so a gap never scores better than a value that is there.
            A NaN in the query is simply left out.

    Example:
        >>> profile = pyramid_profile([1, 2, 3], [0, 0, 1, 2, 3, 0], scales=[1])
        >>> profile.shape, int(profile[0].argmin())
        ((1, 6), 2)
    """
    rows, frames = _query_and_series(query, series)
    lengths = _windows.scaled_lengths(len(rows), _windows.checked_scales(scales))
    options = lengths, _windows.is_linear(interpolation), thread_count(threads)
    return _profile(_native.pyramid_profile, rows, frames, weights, missing_cost, options)


@overload
def elastic_profile(
    query: ArrayLike, series: ArrayLike, *, speed: Sequence[float] = ..., penalty: float = ...,
    weights: ArrayLike | None = ..., missing_cost: float | None = ...,
    return_starts: Literal[False] = ..., threads: int | None = ...,
) -> FloatArray: ...  # fmt: skip
@overload
def elastic_profile(
    query: ArrayLike, series: ArrayLike, *, speed: Sequence[float] = ..., penalty: float = ...,
    weights: ArrayLike | None = ..., missing_cost: float | None = ...,
    return_starts: Literal[True], threads: int | None = ...,
) -> tuple[FloatArray, NDArray[np.int64]]: ...  # fmt: skip
def elastic_profile(
    query: ArrayLike,
    series: ArrayLike,
    *,
    speed: Sequence[float] = _windows.DEFAULT_SPEEDS,
    penalty: float = 0.0,
    weights: ArrayLike | None = None,
    missing_cost: float | None = None,
    return_starts: bool = False,
    threads: int | None = None,
) -> FloatArray | tuple[FloatArray, NDArray[np.int64]]:
    """The distance of the best elastic match that ends at each frame: `(frames,)`.

    Each query frame meets one frame of the series, in order, and the distance is the mean of
    `|query − series|` over query frames and bones. It is inf where no match fits.

    Args:
        speed: (slowest, fastest) against the query, for the whole match and for each phase.
        penalty: about what is added to the distance of a match at twice or half the speed.
        weights, missing_cost: as in `pyramid_profile`.
        return_starts: also return each match's first frame, or -1.

    Example:
        >>> slower = [9, 1, 7, 2, 7, 3, 9]
        >>> distances, starts = elastic_profile([1, 2, 3], slower, return_starts=True)
        >>> end = int(distances.argmin())
        >>> int(starts[end]), end
        (1, 5)
    """
    rows, frames = _query_and_series(query, series)
    shortest, longest = _windows.length_limits(len(rows), _windows.checked_speeds(speed))
    penalty = 0.0 if penalty == 0 else _checks.positive_number(penalty, "penalty")
    times = np.arange(len(rows), dtype=np.float64)
    options = times, shortest, longest, penalty, bool(return_starts), thread_count(threads)
    result = _profile(_native.elastic_profile, rows, frames, weights, missing_cost, options)
    return result if return_starts else result[0]


def _three_axes(array: FloatArray) -> FloatArray:
    return array if array.ndim == 3 else array[(..., *[None] * (3 - array.ndim))]


def _series(value: ArrayLike, name: str) -> FloatArray:
    array = float_array(value, name)
    if array.ndim == 3 and array.size:
        return array
    if not 1 <= array.ndim <= 3 or 0 in array.shape[1:]:
        raise ValueError(
            f"{name} must have shape (frames, bones, values) or (frames, features), "
            f"got {array.shape}"
        )
    return _three_axes(array)


def _query_and_series(query: ArrayLike, series: ArrayLike) -> tuple[FloatArray, FloatArray]:
    rows, frames = _series(query, "query"), _series(series, "series")
    if rows.shape[1:] != frames.shape[1:]:
        raise ValueError(
            f"query and series must have the same shape after the frames, got {np.shape(query)} "
            f"and {np.shape(series)}"
        )
    _windows.check_query_length(len(rows))
    return rows.astype(frames.dtype, copy=False), frames


def _feature_weights(weights: ArrayLike | None, groups: int, values: int) -> FloatArray:
    if weights is None:
        return np.ones(groups * values)
    given = float_array(weights, "weights")
    if given.shape != (groups,) or not (np.isfinite(given) & (given >= 0)).all() or not given.any():
        raise ValueError(
            f"weights must be {groups} finite numbers of at least 0, not all 0, got {weights!r}"
        )
    return np.repeat(given / given.max(), values)


def _furthest_from_query(query: FloatArray, series: FloatArray) -> FloatArray:
    """For each feature, the largest distance of any value from the query's mean; never 0."""
    present = np.maximum((~np.isnan(query)).sum(0), 1)
    mean = np.nansum(query, 0, np.float64) / present
    highest = np.fmax(np.fmax.reduce(series), np.fmax.reduce(query))
    lowest = np.fmin(np.fmin.reduce(series), np.fmin.reduce(query))
    furthest = np.nan_to_num(np.fmax(highest - mean, mean - lowest), posinf=0)
    return np.where(furthest > 0, furthest, furthest.max() or 1.0).ravel()


def _profile(
    kernel: Callable[..., _Result],
    query: FloatArray,
    series: FloatArray,
    weights: ArrayLike | None,
    missing_cost: float | None,
    options: tuple[object, ...],
) -> _Result:
    scaled = _feature_weights(weights, *query.shape[1:])
    missing_costs = _NO_COSTS
    if missing_cost is not None:
        missing_costs = np.full(len(scaled), _checks.positive_number(missing_cost, "missing_cost"))
    try:
        try:
            return kernel(query, series, scaled, missing_costs, *options)
        except _native.GapWithoutCost:
            # The default cost takes an extra pass over the series, so it is only computed once the
            # kernel has met a NaN.
            return kernel(query, series, scaled, _furthest_from_query(query, series), *options)
    except OverflowError:
        raise _checks.overflow_error(series, "series") from None
