"""Frame numbers and timestamps, turned into frames at a steady rate."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.points import picked

_NTSC = (24000 / 1001, 30000 / 1001, 60000 / 1001, 120000 / 1001)
# In frames, where each row stays a frame.
_MOST_DRIFT = 0.75


def plain_rate(fps: float, tolerance: float) -> float:
    """The whole or NTSC rate that rounded times stand for, if one is within this share of it."""
    near = (rate for rate in (round(fps), *_NTSC) if abs(rate - fps) <= tolerance * fps)
    return float(next(near, fps))


def stored_rate(fps: float) -> float | None:
    """The decimal rate that a float32 in a file stands for, if it is one."""
    return float(f"{fps:.7g}") if 0 < fps < math.inf else None


def frame_indices(numbers: NDArray[Any], first: float | None = None) -> NDArray[np.int64]:
    """Positions for frame numbers, from `first`. If only every nth is there, n counts as one."""
    with np.errstate(over="ignore"):
        offsets = numbers - (numbers.min() if first is None else first)
    if not (offsets >= 0).all() or offsets.max() > 2**53:
        raise ValueError(f"expected frame numbers, got {numbers.min():g} to {numbers.max():g}")
    whole: NDArray[np.int64] = np.rint(offsets).astype(np.int64)
    step = int(np.gcd.reduce(whole - whole.min())) if len(np.unique(whole[:4096])) > 2 else 1
    return whole // max(step, 1)


def frame_step(numbers: NDArray[Any], frames: NDArray[np.int64]) -> int:
    """The n for which `frame_indices` gave `frames`."""
    return max(1, round(float(np.ptp(numbers)) / max(int(np.ptp(frames)), 1)))


def seconds_of(times: NDArray[np.float64], title: str) -> NDArray[np.float64] | None:
    """Times in the unit that the title names, or else the one that gives a likely frame rate."""
    steps = np.diff(np.unique(times[np.abs(times) < 1e30]))
    step = np.median(steps) if len(steps) else 1
    for unit, scale in (("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)):
        if title.endswith(unit):
            return times * scale
    if step == 1:  # a count of frames
        return None
    # Seconds, milliseconds, microseconds, the ticks of Windows and Kinect, or else nanoseconds.
    units = (2, 1.0), (2e3, 1e-3), (1.2e5, 1e-6), (2e6, 1e-7)
    return times * next((scale for below, scale in units if step < below), 1e-9)


def _shared_rate(frames: NDArray[Any], seconds: NDArray[np.float64], most_drift: float) -> float:
    """The roundest rate that the times allow, so that the files of one device mostly share it.

    Both start at 0. Rounding moves the last frame by no more than `most_drift` frames.
    """
    span, count = float(seconds.max()), float(frames.max())
    fps = count / span
    if (plain := plain_rate(fps, min(0.01, 0.001 / span + 1e-5))) != fps:
        return plain
    # The ends are uncertain by a few times as much as the times between them stray.
    drift = min(3 * float(np.abs(seconds * fps - frames).max()), most_drift)
    tolerance = fps * min(drift / count + 1e-7, 0.02)
    rates = round(fps), round(2 * fps) / 2, *_NTSC, *(round(fps, digits) for digits in range(1, 7))
    return float(next((rate for rate in rates if abs(rate - fps) <= tolerance), fps))


def rate_of(frames: NDArray[np.int64], seconds: NDArray[np.float64]) -> float | None:
    known = np.isfinite(seconds)
    if not known.any():
        return None
    frames, seconds = frames[known] - frames[known].min(), seconds[known] - seconds[known].min()
    if not (1e-9 < seconds.max() < 1e12 and frames.any()):
        return None
    return _shared_rate(frames, seconds, _MOST_DRIFT)


def steady(seconds: NDArray[np.float64], reach: float) -> tuple[NDArray[np.int64], float | None]:
    """For rising times: the sample to show in each frame at a steady rate, and that rate.

    A frame with no sample within `reach` frames gets -1.
    """
    samples = np.arange(len(seconds))
    if not np.isfinite(seconds).all() or (fps := rate_of(samples, seconds)) is None:
        return samples, None
    seconds = seconds - seconds[0]
    steps = np.diff(seconds)
    typical = np.sort(steps)[(len(steps) - 1) // 2]
    if np.abs(seconds / steps.mean() - samples).max() < 0.5 and steps.max() < 1.75 * steps.mean():
        return samples, fps
    # Times are rounded, so the mean of the ordinary steps is nearer the truth than their median.
    step = max(steps[np.abs(steps - typical) <= 0.3 * typical].mean(), 1e-9)
    count, longest = max(round(seconds[-1] / step), 1), int(steps.argmax())
    limits.check_count(
        count + 1,
        100_000 + 100 * len(seconds),
        f"frames between the first and last time (the longest pause is {steps[longest]:.6g} s, "
        f"after {longest + 1} of {len(seconds)} times)",
    )
    frames = np.r_[0, np.rint(steps / step).cumsum()]
    # Each frame takes the sample of its own time, so here rounding makes nothing drift.
    fps = _shared_rate(frames * count / frames[-1], seconds, math.inf)
    grid = np.arange(max(round(seconds[-1] * fps), 1) + 1) / fps
    nearest = np.searchsorted((seconds[1:] + seconds[:-1]) / 2, grid)
    return np.where(np.abs(seconds[nearest] - grid) <= reach * step, nearest, -1), fps


def at_steady_rate(
    tracks: dict[str, FloatArray], shown: NDArray[np.int64]
) -> dict[str, FloatArray]:
    """The tracks at the frames that `timing.steady` chose."""
    if all(np.array_equal(shown, np.arange(len(track))) for track in tracks.values()):
        return tracks
    held = sum(track.size for track in tracks.values())
    size = len(shown) * sum(track[0].size for track in tracks.values())
    limits.check_count(size, limits.padded_values(held), "values at a steady rate")
    return {label: picked(track, shown, axis=0) for label, track in tracks.items()}


def spread(points: FloatArray, frames: NDArray[np.int64]) -> FloatArray:
    """Put each pose at its frame, no two at the same one, and leave the other frames missing."""
    if np.array_equal(frames, np.arange(len(points))):
        return points
    length = int(frames.max()) + 1
    most = limits.padded_values(points.size) // max(points[0].size, 1)
    limits.check_count(length, most, f"frames for {len(points):,} rows")
    placed = np.full((length, *points.shape[1:]), np.nan, points.dtype)
    placed[frames] = points
    return placed
