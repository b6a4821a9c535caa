"""What is pushed to a Spotter or a detector's stream, checked and handed to the C++ core.

cpp/core/search/live_input.hpp puts the frames on a steady rate.
"""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import prepared as _native
from poseseek.description import Description
from poseseek.pose import PoseSequence, Setup

Frame = ArrayLike | PoseSequence | None
# As _core/prepared.pyi lists their fields.
NativeEvents = list[Any]


class LiveInput:
    """The core's stream of a described model. Threads that share it take turns."""

    def __init__(self, setup: Setup, description: Description) -> None:
        self._setup = setup
        self._shape = len(setup.skeleton.joints), setup.dimensions
        self._native = _native.Stream(description)
        self._lock = threading.Lock()

    def push(self, frame: Frame, time: ArrayLike | None) -> tuple[NativeEvents, NativeEvents]:
        """The events that ended, and those that began."""
        frames = self._frames(frame, time is not None)
        times = None if time is None else _times(time, len(frames))
        try:
            with self._lock:
                return self._native.push(frames, times)
        except OverflowError:
            raise _checks.overflow_error(frames, "the chunk") from None

    def flush(self) -> tuple[NativeEvents, NativeEvents]:
        """As `push`, for the end of the stream."""
        with self._lock:
            return self._native.flush()

    def ongoing(self) -> NativeEvents:
        with self._lock:
            return self._native.ongoing()

    def _frames(self, frame: Frame, is_timed: bool) -> FloatArray:
        if frame is None:
            return np.full((1, *self._shape), np.nan)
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


def _times(time: ArrayLike, count: int) -> FloatArray:
    times = _checks.float_array(time, "time").reshape(-1)
    if len(times) != count:
        raise ValueError(
            f"expected a time for each of {count} frames, got {len(times)}: if these are several "
            "people in one frame, give each person a Spotter or a stream of their own"
        )
    return times
