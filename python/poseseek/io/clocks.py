"""Columns of times: which they are, and in what unit."""

import re

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io.timing import Times, filled_times
from poseseek.pose.sampling import is_usable

_UNITS = {
    86400.0: "d day days",
    3600.0: "h hr hrs hour hours",
    60.0: "min mins minute minutes",
    1.0: "s sec secs second seconds",
    1e-3: "ms msec msecs milli millis millisec millisecond milliseconds",
    # A file that is not UTF-8 has its micro sign as a byte, which is read as the text \xb5.
    1e-6: "us μs xb5s usec micros microsec microsecond microseconds",
    1e-9: "ns nsec nanos nanosec nanosecond nanoseconds",
}
SECONDS_IN = {name: seconds for seconds, names in _UNITS.items() for name in names.split()}
# The unit is set apart, unless it has several letters: "times" is not "time" in s.
_TITLE = re.compile(
    r"(?:(?:elapsed|unix|epoch|video|relative|rel)[\W_]*)?(?:time[\W_]*stamps?|times?|elapsed|ts?)"
    r"(?:[\W_]+(?:in[\W_]+)?(?P<apart>[^\W_]+)|(?P<joined>[^\W_]{2,}))?[\W_]*"
)
# (bound, seconds in the unit). Where no unit is named, the first whose bound is above the usual
# step between stamps is taken: a spreadsheet's days, seconds, milliseconds, microseconds, the
# ticks of Windows and Kinect, and nanoseconds.
_BY_STEP = (2e-5, 86400.0), (2, 1.0), (2e3, 1e-3), (1.2e5, 1e-6), (2e6, 1e-7), (np.inf, 1e-9)
# Frame numbers may skip, but not by as much as milliseconds do from frame to frame.
_LEAST_TICKS = 8


def named_unit(title: str) -> float | None:
    """The seconds in the unit that a title such as time_ms, "Time (min)" or "seconds" names."""
    title = title[:100].casefold()
    found = _TITLE.fullmatch(title)
    last = re.findall(r"[^\W_]+", title)[-1:] or [""]
    return SECONDS_IN.get((found and (found["apart"] or found["joined"])) or last[0])


def is_time_title(title: str) -> bool:
    """Whether a title is a word for time, with at most a unit."""
    found = _TITLE.fullmatch(title[:100].casefold())
    return bool(found and (named_unit(title) or not (found["apart"] or found["joined"])))


def seconds_per_unit(stamps: Times, title: str) -> float | None:
    """The seconds in a unit of the frames' stamps. None if they only count frames, or stand still.

    A unit that the title names wins. Otherwise it is the one that gives a likely frame rate.
    """
    if unit := named_unit(title):
        return unit
    if (times := filled_times(stamps)) is None:
        return None
    step = np.median(np.abs(np.diff(times)))
    return None if step == 1 else next((unit for below, unit in _BY_STEP if step < below), None)


def seconds_of(stamps: Times, title: str) -> Times | None:
    unit = seconds_per_unit(stamps, title)
    return None if unit is None else stamps * unit


def unwrap_clock(seconds: Times) -> None:
    """Let a clock's times go on rising, in place, past midnight or a full hour that they omit."""
    known = np.flatnonzero(~np.isnan(seconds))
    for period in 3600, 86400:
        if len(known) and seconds[known].max() < period:
            # Rows of several people may go back and forth across that moment.
            steps = np.diff(seconds[known]) / period
            seconds[known[1:]] += period * np.cumsum((steps < -0.9) * 1 - (steps > 0.9))
            return


def stamps_by_frame(frames: NDArray[np.int64], stamps: Times) -> Times:
    """Each frame's stamp from those of its rows, or NaN."""
    known = is_usable(stamps)
    by_frame = np.full(int(frames.max()) + 1, np.nan)
    by_frame[frames[known]] = stamps[known]
    return by_frame


def time_column(leading: FloatArray) -> int | None:
    """Which of the unnamed columns before the joints holds times, and not frame numbers."""
    head = np.asarray(leading[:4096], np.float64)
    rising = {}
    for column, values in enumerate(head.T):
        steps = np.diff(values[np.isfinite(values)])
        if len(steps) > 1 and (step := np.median(steps)) > 0:
            rising[column] = step, (steps != step).mean() > 0.1, (values % 1 > 0).any()
    for column, (step, is_uneven, has_fractions) in rising.items():
        is_beside_numbers = any(other < step for other, *_ in rising.values())
        are_ticks = step >= _LEAST_TICKS and (is_uneven or is_beside_numbers or step > 1000)
        if has_fractions or are_ticks:
            return column
    return None
