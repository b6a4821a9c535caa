"""Moves a file's tracks from their time stamps to a steady rate, and notes what is doubtful."""

import numpy as np

from poseseek.io.clocks import seconds_of, time_column
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.stray_stamps import mend_strays
from poseseek.io.timing import at_steady_rate, steady_frames

# Poses are hardly ever recorded at other rates, so those suggest a mistaken unit.
_LIKELY_FPS = 0.1, 1000
_LONGEST_UNTITLED_STEP = 0.3


def put_on_steady_rate(parsed: Parsed, hints: Hints) -> None:
    """Let the frames' times decide the rate and the gaps, if the file has times."""
    if parsed.leading is not None and (column := time_column(parsed.leading)) is not None:
        stamps = np.array(parsed.leading[:, column], np.float64)
        parsed.notes += mend_strays(stamps, "time", lambda row: f"row {row + 1}")
        seconds = seconds_of(stamps, "")
        # Without a title, only a tracker's rate shows that the column is a time at all.
        if seconds is not None and np.nanmedian(np.diff(seconds)) < _LONGEST_UNTITLED_STEP:
            parsed.seconds = seconds
    if parsed.seconds is None:
        return
    stated = parsed.fps
    shown, fps = steady_frames(parsed.seconds, stated=stated)
    if fps is None:
        return
    parsed.tracks, parsed.fps = at_steady_rate(parsed.tracks, shown), fps
    if hints.fps or fps == stated:
        return
    # A stated rate may count the frames that were skipped, or only those that are there.
    if stated and all(abs(stated * step / fps - 1) > 0.05 for step in (1, parsed.frame_step)):
        parsed.notes.append(
            f"states {stated:g} fps, but its times give {fps:g}, which is used (set fps= or --fps)"
        )
    elif not _LIKELY_FPS[0] <= fps <= _LIKELY_FPS[1]:
        parsed.notes.append(
            f"has times that give an unlikely {fps:g} fps (name their unit, as in time_ms or "
            "time_min, or set fps= or --fps)"
        )
