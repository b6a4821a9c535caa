"""Detecting gestures in frames as they come."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek._core import detect as _native
from poseseek.detect.detection import Detection
from poseseek.detect.model import Model
from poseseek.pose import Setup, Skeleton
from poseseek.retrieval.live_input import Frame, LiveInput


class DetectorStream:
    """Follows one person, and reports each gesture soon after it ends. `Detector.stream` makes it.

    What it reports does not depend on how the frames are cut into chunks. Memory stays flat.

    Attributes:
        begun: the gestures that were first seen to be under way during the last `push`, with
            their stops so far. It is an early guess, which no event may follow.
    """

    def __init__(self, model: Model, labels: Sequence[str], setup: Setup, least: float) -> None:
        self._labels, self._setup = labels, setup
        places = model.inputs.places_in(setup)
        self._places = places and [place or 0 for place in places]
        self._lacking = [joint for joint, place in enumerate(places or ()) if place is None]
        self._native = _native.Stream(model.native, model.inputs.source(setup.up, setup.fps), least)
        self._input = LiveInput(setup, model.memory)
        self._lock = threading.Lock()
        self.begun: list[Detection] = []

    @property
    def skeleton(self) -> Skeleton:
        """The skeleton that pushed frames must have."""
        return self._setup.skeleton

    @property
    def dimensions(self) -> int:
        return self._setup.dimensions

    @property
    def ongoing(self) -> list[Detection]:
        """The gestures that have begun and not yet ended, with their stops so far."""
        with self._lock:
            return self._detections(self._native.ongoing())

    def push(self, frame: Frame, time: ArrayLike | None = None) -> list[Detection]:
        """Take one frame `(joints, 2 or 3)` or a chunk of them, and return the gestures that ended.

        Args:
            frame: the joints, or None if nobody is seen. A missing joint is NaN, None or 0, 0, 0.
            time: in seconds, for the frame or for each of a chunk. Frames may then come at any
                rate, and with pauses. Without times, push every frame at the stream's rate.
        """
        ended, begun = [], []
        with self._lock:
            try:
                for skipped, frames in self._input.take(frame, time):
                    if skipped:
                        self._native.skip(skipped)
                    if self._places:
                        frames = frames[:, self._places]
                        frames[:, self._lacking] = np.nan
                    found = self._native.push(frames)
                    ended += found[0]
                    begun += found[1]
            except OverflowError:
                raise self._input.overflow_error(frame) from None
            self.begun = self._detections(begun) if begun else []
            return self._detections(ended) if ended else []

    def flush(self) -> list[Detection]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        with self._lock:
            ended, self.begun = map(self._detections, self._native.finish())
            self._input.restart()
            return ended

    def _detections(self, found: Iterable[tuple[Any, ...]]) -> list[Detection]:
        first, fps = self._input.first_time, self._setup.fps
        return [
            Detection(
                self._labels[label],
                "",
                start,
                stop,
                first + start / fps,
                first + stop / fps,
                probability,
                reported=reported,
            )
            for label, start, stop, probability, reported, *_ in found
        ]
