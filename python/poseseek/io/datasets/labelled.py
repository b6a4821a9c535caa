"""Recordings with the gestures that were marked in them."""

from dataclasses import dataclass

from poseseek.pose import PoseSequence


@dataclass(frozen=True)
class Gesture:
    """A labelled stretch of a recording: rows `[start, stop)`."""

    label: str
    recording: str
    start: int
    stop: int


@dataclass(frozen=True)
class LabelledRecordings:
    """Recordings by name, and their gestures. Each recording's `person` is set if it is known."""

    recordings: dict[str, PoseSequence]
    gestures: list[Gesture]

    def clip(self, gesture: Gesture) -> PoseSequence:
        return self.recordings[gesture.recording][gesture.start : gesture.stop]
