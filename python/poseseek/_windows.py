"""From scales and speed limits to the lengths of windows."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import one_of, positive_number

DEFAULT_SCALES = tuple(2 ** (step / 4) for step in range(-4, 5))
DEFAULT_SPEEDS = (1 / 3, 3.0)

MAX_QUERY_FRAMES = 100_000
MAX_WINDOW_FRAMES = 1_000_000
MAX_SCALES = 256


def check_query_length(frames: int) -> None:
    if not 2 <= frames <= MAX_QUERY_FRAMES:
        raise ValueError(
            f"the query must have at least 2 frames and at most {MAX_QUERY_FRAMES:,}, "
            f"got {frames:,}"
        )


def is_linear(interpolation: str) -> bool:
    return one_of(interpolation, "interpolation", ("nearest", "linear")) == "linear"


def checked_scales(scales: ArrayLike | None) -> tuple[float, ...]:
    if scales is None or scales is DEFAULT_SCALES:
        return DEFAULT_SCALES
    listed = np.atleast_1d(np.asarray(scales, object))
    if listed.ndim != 1 or not 1 <= len(listed) <= MAX_SCALES:
        raise ValueError(f"scales must be a list of 1 to {MAX_SCALES} numbers, got {scales!r}")
    return tuple(positive_number(scale, "each of the scales") for scale in listed)


def checked_speeds(speed: Iterable[float]) -> tuple[float, float]:
    limits = tuple(speed) if isinstance(speed, Iterable) else ()
    if len(limits) != 2:
        raise ValueError(f"speed must be a pair (slowest, fastest), got {speed!r}")
    slowest, fastest = (positive_number(limit, "a speed limit") for limit in limits)
    if slowest > fastest:
        raise ValueError(f"speed must be (slowest, fastest) in that order, got {speed!r}")
    return slowest, fastest


@lru_cache(maxsize=256)
def scaled_lengths(
    frames: int, scales: tuple[float, ...], rate_ratio: float = 1.0
) -> tuple[int, ...]:
    """The pyramid's window length for each scale. `rate_ratio` is series fps / query fps."""
    return tuple(max(2, int(min(scale * rate_ratio * frames + 0.5, 2.0**62))) for scale in scales)


def length_limits(usual_frames: float, speeds: tuple[float, float]) -> tuple[int, int]:
    """The shortest and longest window, in frames, whose speed is within the limits.

    `usual_frames` is the window at speed 1. If no whole number of frames is within the limits, both
    results are the nearest whole number.
    """
    slowest, fastest = speeds
    if usual_frames / slowest > MAX_WINDOW_FRAMES:
        raise ValueError(
            f"a match may have at most {MAX_WINDOW_FRAMES:,} frames, but at speed {slowest:g} "
            f"this query would take {usual_frames / slowest:,.0f}"
        )
    shortest = math.ceil(usual_frames / fastest - 1e-9)
    longest = math.floor(usual_frames / slowest + 1e-9)
    if shortest > longest:
        shortest = longest = round(usual_frames / fastest)
    return max(2, shortest), max(2, longest)
