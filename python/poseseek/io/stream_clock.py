"""The frame of each row of a stream. As in `timing`, but without seeing the later rows."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from poseseek._checks import FloatArray
from poseseek._warn import warn
from poseseek.io.errors import LoadWarning

# In frames: a row follows the one before unless its stamp is further than this from there.
_MOST_DRIFT = 0.75
# A row that jumps back or ahead by more frames waits for the next, which shows if it is a glitch.
_BACK, _AHEAD = 3, 10


class Stamped(NamedTuple):
    """A row. Its number and its time are both in frames, and NaN if it has none."""

    line: int
    pose: FloatArray
    number: float = math.nan
    time: float = math.nan


class _Clock:
    def __init__(self) -> None:
        self.frame = -1
        # What is added to a row's number and to its time to give its frame.
        self._number_offset = self._time_offset = math.nan

    def frame_of(self, row: Stamped) -> int:
        counted, timed = row.number + self._number_offset, row.time + self._time_offset
        frame = counted if math.isfinite(counted) else self.frame + 1
        return round(timed if math.inf > abs(timed - frame) > _MOST_DRIFT else frame)

    def move_to(self, frame: int, row: Stamped, *, is_new_start: bool = False) -> None:
        self.frame = max(self.frame, frame)
        if math.isfinite(row.number):
            self._number_offset = frame - row.number
        if is_new_start or math.isnan(self._time_offset):
            self._time_offset = frame - row.time


def with_frames(rows: Iterable[Stamped]) -> Iterator[tuple[int, FloatArray]]:
    """Rising frames with their poses. Rows that come faster than the frames are left out."""
    clock = _Clock()
    held: Stamped | None = None
    for row in rows:
        if held:
            frame, following = clock.frame_of(held), clock.frame + 1
            is_glitch = 0 < clock.frame_of(row) - clock.frame <= _BACK
            if is_glitch:
                clock.frame = following
            elif frame < following:
                message = f"line {held.line}: the stream's clock goes back, so times count on"
                warn(message, LoadWarning)
                clock.move_to(following, held, is_new_start=True)
            else:
                clock.move_to(frame, held)
            yield clock.frame, held.pose
        frame, held = clock.frame_of(row), None
        if not -_BACK <= frame - clock.frame <= _AHEAD:
            held = row
            continue
        if frame > clock.frame:
            yield frame, row.pose
        clock.move_to(frame, row)
    if held:
        yield clock.frame + 1, held.pose
