"""From frame numbers and time stamps to frames at a steady rate, with gaps where none was taken.

A sample ends up less than one frame away from its stamp.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.points import take_or_nan
from poseseek.pose.sampling import is_usable

Times = NDArray[np.float64]

_NTSC = (24000 / 1001, 30000 / 1001, 60000 / 1001, 120000 / 1001)
# In frames: how far rounding the rate may move the last frame, where each sample is one frame.
_MOST_DRIFT = 0.75
# In usual steps: a longer one may hide a dropped frame, or else is surely a pause.
_DROP, _PAUSE = 1.5, 3.5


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
    steps = np.diff(np.sort(whole[:4096]))
    if np.count_nonzero(steps) < 2 or (steps == 1).any():
        return whole
    return whole // int(np.gcd.reduce(whole - whole.min()))


def frame_step(numbers: NDArray[Any], frames: NDArray[np.int64]) -> int:
    """The n for which `frame_indices` gave `frames`."""
    return max(1, round(float(np.ptp(numbers)) / max(int(np.ptp(frames)), 1)))


def filled_times(stamps: Times) -> Times | None:
    """A time for every frame, though some lack a stamp or share one. None if they stand still."""
    ticks = np.flatnonzero(is_usable(stamps))
    is_new = np.diff(stamps[ticks], prepend=np.nan) != 0
    # A clock that is slower than the frames had begun its first tick before the first frame.
    ticks = ticks[is_new][int(2 * is_new.sum() <= len(ticks)) :]
    if len(ticks) < 2:
        return None
    if len(ticks) == len(stamps):
        return stamps
    steps = np.diff(stamps[ticks]) / np.diff(ticks)
    usual = np.sort(steps)[(len(steps) - 1) // 2]
    steps = np.r_[np.where(steps > _PAUSE * usual, usual, steps), usual]
    frames = np.arange(len(stamps))
    last = np.maximum(ticks.searchsorted(frames, "right") - 1, 0)
    times: Times = stamps[ticks[last]] + (frames - ticks[last]) * steps[last]
    return times


def nearest_times(rising: Times, wanted: Times) -> NDArray[np.intp]:
    """For each wanted time, the place of the nearest among the rising ones."""
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, wanted)


def _roundest_rate(frames: NDArray[Any], seconds: NDArray[np.float64], most_drift: float) -> float:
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


def _rate(steps: Times, counts: Times, most_drift: float) -> float:
    """From steps of time, and the frames that each stands for."""
    return _roundest_rate(np.r_[0, counts.cumsum()], np.r_[0, steps.cumsum()], most_drift)


def _frames_in_runs(
    seconds: Times, fps: float, is_gap: NDArray[np.bool_]
) -> tuple[float, NDArray[Any]]:
    """The worst error and the frames, if samples follow one another but for the gaps."""
    samples, runs = np.arange(len(seconds)), np.r_[0, is_gap.cumsum()]
    late = seconds * fps - samples
    skipped = np.rint(np.bincount(runs, late) / np.bincount(runs))
    skipped[0] = 0
    skipped = np.maximum.accumulate(skipped)[runs]
    return float(np.abs(late - skipped).max()), samples + skipped


def steady_frames(
    seconds: Times, reach: float = 0.75, stated: float | None = None
) -> tuple[NDArray[np.int64], float | None]:
    """The sample to show in each frame at a steady rate, or -1 in a gap, and that rate.

    Where the times allow it, each sample is shown once. Otherwise a frame takes the nearest within
    `reach` frames. A `stated` rate is kept if the times agree with it.
    """
    samples = np.arange(len(seconds))
    if (times := filled_times(seconds)) is None:
        return samples, None
    seconds = times - times[0]
    steps = np.diff(seconds)
    typical = np.sort(steps)[(len(steps) - 1) // 2]
    if not (typical > 1e-9 and np.ptp(seconds) < 1e12):
        return samples, None
    # Pauses say nothing of the rate.
    is_pause = np.abs(steps) > _PAUSE * typical
    running = steps[~is_pause]
    if running.sum() <= 0:
        return samples, None

    def preferred(fps: float) -> float:
        return stated if stated and abs(stated / fps - 1) < 0.02 else fps

    fps = _rate(running, np.ones(len(running)), _MOST_DRIFT)
    if steps.min() < -_PAUSE * typical:  # a clock that starts again gives only the rate
        return samples, preferred(fps)
    # Times are rounded, so the mean of the ordinary steps is nearer the truth than their median.
    step = steps[np.abs(steps - typical) <= 0.3 * typical].mean()
    longest = int(steps.argmax())
    limits.check_count(
        round(seconds[-1] / step) + 1,
        1_000_000 + 100 * len(seconds),
        f"frames between the first and last time (the longest pause is {steps[longest]:.6g} s, "
        f"after {longest + 1} of {len(seconds)} times)",
    )
    counts = np.maximum(np.rint(running / step), 0)
    counted = _rate(running, counts * max(round(running.sum() / step), 1) / counts.sum(), math.inf)
    # The rates to try, each with the steps that may hide gaps: only pauses, or dropped frames too.
    readings = [(preferred(fps), is_pause), (fps, is_pause)]
    readings += [(rate, steps > _DROP * step) for rate in (preferred(counted), counted)]
    # A later reading must halve the error. Without gaps, the nearest sample is within half a frame.
    bound, best = 1.0 if reach < math.inf else 0.5, None
    for rate, is_gap in readings:
        error, frames = _frames_in_runs(seconds, rate, is_gap)
        if error < bound and (reach < math.inf or frames[-1] == samples[-1]):
            bound, best = error / 2 if rate != stated or error > 0.4 else 0, (rate, frames)
            if error < 0.25:
                break
    if best:
        shown = np.full(int(best[1][-1]) + 1, -1)
        shown[best[1].astype(np.int64)] = samples
        return shown, best[0]
    # No reading fits, so the samples are picked again for an even grid of times.
    fps, seconds = preferred(counted), np.maximum.accumulate(seconds)
    grid = np.arange(max(round(seconds[-1] * fps), 1) + 1) / fps
    nearest = nearest_times(seconds, grid)
    return np.where(np.abs(seconds[nearest] - grid) <= reach / fps, nearest, -1), fps


def has_pause(seconds: Times) -> bool:
    times = filled_times(seconds)
    steps = np.diff(seconds[:1] if times is None else times)
    return bool(len(steps) and steps.max() > _PAUSE * np.median(steps) > 0)


def at_steady_rate(
    tracks: dict[str, FloatArray], shown: NDArray[np.int64]
) -> dict[str, FloatArray]:
    """The tracks at the frames that `steady_frames` chose."""
    if all(np.array_equal(shown, np.arange(len(track))) for track in tracks.values()):
        return tracks
    held = sum(track.size for track in tracks.values())
    size = len(shown) * sum(track[0].size for track in tracks.values())
    limits.check_count(size, limits.padded_values(held), "values at a steady rate")
    return {label: take_or_nan(track, shown, axis=0) for label, track in tracks.items()}


def at_frames(points: FloatArray, frames: NDArray[np.int64]) -> FloatArray:
    """Put each pose at its frame, no two at the same one, and leave the other frames missing."""
    if np.array_equal(frames, np.arange(len(points))):
        return points
    length = int(frames.max()) + 1
    most = limits.padded_values(points.size) // max(points[0].size, 1)
    limits.check_count(length, most, f"frames for {len(points):,} rows")
    placed = np.full((length, *points.shape[1:]), np.nan, points.dtype)
    placed[frames] = points
    return placed
