"""Detecting gestures in frames as they come."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import ArrayLike

from poseseek.detect.detection import Detection
from poseseek.detect.model import Model
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.retrieval.live_input import Frame, LiveInput, NativeEvents


class DetectorStream:
    """Follows one person, and reports each gesture soon after it ends. `Detector.stream` makes it.

    What it reports does not depend on how the frames are cut into chunks. Memory stays flat.

    Attributes:
        begun: the gestures that were first seen to be under way during the last `push`, with
            their stops so far. It is an early guess, which no event may follow.
    """

    def __init__(self, model: Model, labels: Sequence[Any], setup: Setup, least: float) -> None:
        self._labels, self._setup = labels, setup
        self._input = LiveInput(setup, model.description(labels, setup, least))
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
        return self._detections(self._input.ongoing())

    def push(self, frame: Frame, time: ArrayLike | None = None) -> list[Detection]:
        """Take one frame `(joints, 2 or 3)` or a chunk of them, and return the gestures that ended.

        Args:
            frame: the joints, or None if nobody is seen. A missing joint is NaN, None or 0, 0, 0.
            time: in seconds, for the frame or for each of a chunk. Frames may then come at any
                rate, and with pauses. Without times, push every frame at the stream's rate.
        """
        ended, begun = self._input.push(frame, time)
        self.begun = self._detections(begun) if begun else []
        return self._detections(ended) if ended else []

    def flush(self) -> list[Detection]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        ended, self.begun = map(self._detections, self._input.flush())
        return ended

    def _detections(self, found: NativeEvents) -> list[Detection]:
        return [
            Detection(
                self._labels[label], "", start, stop, began, ended, probability, None, reported
            )
            for label, start, stop, began, ended, *_, reported, probability in found
        ]


def streamed(
    model: Model, labels: Sequence[Any], recordings: Iterable[PoseSequence], least: float
) -> Iterator[list[Detection]]:
    """What a stream reports for each recording. Those of one setup use the same stream in turn."""
    streams: dict[Setup, DetectorStream] = {}
    for each in recordings:
        if each.setup not in streams:
            streams[each.setup] = DetectorStream(model, labels, each.setup, least)
        yield streams[each.setup].push(each.joints) + streams[each.setup].flush()
