"""A tracker's frames as they come, checked and put on a steady rate."""

import math

import numpy as np
from numpy.typing import ArrayLike

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core.intake import Intake
from poseseek.pose import PoseSequence, Setup

Frame = ArrayLike | PoseSequence | None


class LiveInput:
    """Turns what is pushed to a Spotter or a detector's stream into frames at the setup's rate.

    Args:
        memory: for how many seconds a frame can affect what is reported. The middle of a longer
            pause is skipped, so that a pause takes bounded time.

    Attributes:
        first_time: the time of frame 0.
    """

    def __init__(self, setup: Setup, memory: float) -> None:
        self._setup = setup
        self._shape = len(setup.skeleton.joints), setup.dimensions
        self._pause_margin = math.ceil(memory * setup.fps) + 8
        self.restart()

    def restart(self) -> None:
        self._intake = Intake(*self._shape, self._setup.fps)
        self._is_timed: bool | None = None
        self._next_frame = 0
        self.first_time = 0.0

    def take(self, frame: Frame, time: ArrayLike | None) -> list[tuple[int, FloatArray]]:
        """The next frames in pieces, each after a number of empty frames to skip.

        Raises OverflowError for an infinite coordinate, or leaves that to the C++ that reads it.
        """
        frames = self._frames(frame, time is not None)
        times = None if time is None else _times(time, len(frames))
        if self._is_timed is (times is None):
            raise ValueError(
                "give a time with every frame of a stream or with none: call flush() to begin "
                "a new stream"
            )
        if times is not None:
            return self._paced(frames, times)
        pieces = [(0, self._intake.without_lost(frames))]
        self._is_timed = False
        return pieces

    def overflow_error(self, frame: Frame) -> ValueError:
        return _checks.overflow_error(self._frames(frame, True), "the chunk")

    def _frames(self, frame: Frame, is_timed: bool) -> FloatArray:
        if frame is None:
            return self._empty_frames(1)
        if isinstance(frame, PoseSequence):
            own = frame.setup
            if (own._replace(fps=self._setup.fps) if is_timed else own) != self._setup:
                raise ValueError(f"the stream was set up as {self._setup}, got {own}")
            frame = frame.joints
        frames = _checks.float_array(frame, "the frame")
        if frames.shape == self._shape:
            return frames[None]
        if frames.shape[1:] != self._shape:
            raise ValueError(
                f"expected a frame of shape {self._shape} or a chunk of them, got {frames.shape}"
            )
        return frames

    def _empty_frames(self, count: int) -> FloatArray:
        return np.broadcast_to(np.nan, (count, *self._shape))

    def _paced(self, frames: FloatArray, times: FloatArray) -> list[tuple[int, FloatArray]]:
        poses, places = self._intake.paced(frames, times)
        if not len(places):
            return []
        if self._is_timed is None:
            self._is_timed, self.first_time = True, float(times[0])
        starts = [0]
        if places[-1] - places[0] >= len(places):
            starts += (np.flatnonzero(np.diff(places) > 1) + 1).tolist()
        pieces, margin = [], self._pause_margin
        for start, stop in zip(starts, [*starts[1:], len(places)], strict=True):
            if gap := int(places[start]) - self._next_frame:
                pieces.append((0, self._empty_frames(min(gap, margin))))
            if gap > margin:
                skipped = max(gap - 2 * margin, 0)
                pieces.append((skipped, self._empty_frames(gap - margin - skipped)))
            pieces.append((0, poses[start:stop]))
            self._next_frame = int(places[stop - 1]) + 1
        return pieces


def _times(time: ArrayLike, count: int) -> FloatArray:
    times = _checks.float_array(time, "time").reshape(-1)
    if len(times) != count:
        raise ValueError(
            f"expected a time for each of {count} frames, got {len(times)}: if these are several "
            "people in one frame, give each person a Spotter or a stream of their own"
        )
    return times
