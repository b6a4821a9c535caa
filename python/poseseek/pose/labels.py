"""Poses with labels: gestures that were marked in recordings, and clips with one label each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek.pose.sequence import PoseSequence


@dataclass(frozen=True)
class Annotation:
    """A labelled stretch of a recording.

    Attributes:
        label: the gesture, or None for a stretch that holds no gesture.
        recording: the recording's name.
        start, stop: the half-open range of frames.
    """

    label: str | None
    recording: str
    start: int
    stop: int


@dataclass(frozen=True)
class LabelledRecordings:
    """Recordings by name, and their gestures. Each recording's `person` is set if it is known."""

    recordings: dict[str, PoseSequence]
    gestures: list[Annotation]

    def clip(self, gesture: Annotation) -> PoseSequence:
        return self.recordings[gesture.recording][gesture.start : gesture.stop]


@dataclass(frozen=True, eq=False)
class LabelledClips:
    """What a classifier takes: `fit(data.clips, data.labels)`."""

    clips: list[PoseSequence]
    labels: NDArray[np.str_]

    @staticmethod
    def cut_from(data: LabelledRecordings) -> "LabelledClips":
        """The marked gestures of long recordings."""
        labels = np.array([gesture.label for gesture in data.gestures], np.str_)
        return LabelledClips([data.clip(gesture) for gesture in data.gestures], labels)

    @property
    def people(self) -> NDArray[np.str_]:
        """Each clip's person, "" if unknown: the `groups` of scikit-learn's cross-validation."""
        return np.array([clip.person or "" for clip in self.clips], np.str_)

    def __len__(self) -> int:
        return len(self.clips)

    def subset(self, chosen: ArrayLike) -> "LabelledClips":
        """The clips that indices or a mask pick."""
        indices = np.arange(len(self))[np.asarray(chosen)]
        return LabelledClips([self.clips[index] for index in indices], self.labels[indices])

    def leave_one_person_out(self) -> Iterator["Split"]:
        people = self.people
        names = np.unique(people)
        if len(names) < 2 or "" in names:
            raise ValueError(
                "leaving one person out needs a person for every clip and at least two people, "
                f"got {np.count_nonzero(names != '')} people and "
                f"{np.count_nonzero(people == '')} clips without one"
            )
        return (Split(self.subset(people != name), self.subset(people == name)) for name in names)


class Split(NamedTuple):
    train: LabelledClips
    test: LabelledClips
