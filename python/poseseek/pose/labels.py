"""Poses with labels: gestures that were marked in recordings, and clips with one label each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek.pose.naming import Recordings, Roster, named, track_name
from poseseek.pose.sequence import PoseSequence

# A video often has a few more frames than its poses, so a label may end this far past them.
SPARE_SECONDS = 1.0


@dataclass(frozen=True)
class Annotation:
    """A labelled stretch of a recording.

    Attributes:
        label: the gesture, or None for a stretch that holds no gesture.
        recording: the recording's name. One of a file's several people is "take.csv, person 2".
        start, stop: the half-open range of frames.
        partial: whether it comes from marking only some of the gestures, as in a report. Its
            recording's unmarked frames are then unknown to `Detector.fit`, `score` and `evaluate`.

    Example:
        >>> Annotation("wave", "take1.csv", 40, 70).stop
        70
    """

    label: str | None
    recording: str
    start: int
    stop: int
    partial: bool = field(default=False, kw_only=True, compare=False, repr=False)


class Labelled(Protocol):
    """An Annotation or a Detection."""

    @property
    def label(self) -> str | None: ...
    @property
    def recording(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...


def checked_annotations(annotations: Iterable[Labelled]) -> list[Annotation]:
    """The annotations as a list. Each must be a range of whole frames that is not empty."""
    if isinstance(annotations, str) or not isinstance(annotations, Iterable):
        raise TypeError(
            f"annotations must be a list of Annotation, got {type(annotations).__name__}; "
            "use load_annotations for a file"
        )
    listed = []
    for each in annotations:
        if not all(hasattr(each, name) for name in ("label", "recording", "start", "stop")):
            raise TypeError(f"annotations must be a list of Annotation, got {type(each).__name__}")
        is_whole = isinstance(each.start, Integral) and isinstance(each.stop, Integral)
        if not (is_whole and 0 <= each.start < each.stop < 2**53):
            raise ValueError(f"expected whole frames with 0 <= start < stop, got {each}")
        name = track_name(str(each.recording), getattr(each, "person", None))
        partial = isinstance(each, Annotation) and each.partial
        listed.append(
            Annotation(each.label, name, int(each.start), int(each.stop), partial=partial)
        )
    return listed


def are_complete(annotations: Sequence[Sequence[Annotation]], complete: bool | None) -> list[bool]:
    """For each recording's annotations, whether its unmarked frames hold no gesture.

    Unless `complete` decides for all, they do if it has an annotation that is not partial. Where
    none at all is partial, they also do in a recording without any.
    """
    if complete is not None:
        return [bool(complete)] * len(annotations)
    has_partial = any(each.partial for own in annotations for each in own)
    return [not has_partial or any(not each.partial for each in own) for own in annotations]


def clipped(start: int, stop: int, recording: PoseSequence) -> tuple[int, int]:
    """The part of a range that is in the recording, which may be empty. Far past it is an error."""
    frames = len(recording)
    if stop - frames >= SPARE_SECONDS * recording.fps:
        raise ValueError(
            f"it ends at frame {stop} ({stop / recording.fps:.2f} s), but the recording has "
            f"{frames} frames ({recording.duration:.2f} s at {recording.fps:g} fps)"
        )
    return min(start, frames), min(stop, frames)


def annotations_by_recording(
    recordings: Recordings, annotations: Iterable[Labelled]
) -> list[list[Annotation]]:
    """For each recording, its annotations in their given order, clipped to its frames.

    `Roster` says how a name finds its recording. A name that finds none or several is an error,
    and so is a range that ends a second or more past the last frame.

    Example:
        >>> take = PoseSequence(np.ones((90, 17, 2)), "coco17", name="day1/take.csv")
        >>> annotations_by_recording([take], [Annotation("wave", "take", 60, 95)])
        [[Annotation(label='wave', recording='day1/take.csv', start=60, stop=90)]]
    """
    listed = named(recordings)
    roster = Roster.of(listed)
    found: list[list[Annotation]] = [[] for _ in listed]
    for each in checked_annotations(annotations):
        place = roster.place_of(each.recording)
        try:
            start, stop = clipped(each.start, each.stop, listed[place])
        except ValueError as error:
            raise ValueError(f"{each} does not fit its recording: {error}") from None
        if start < stop:
            found[place].append(
                replace(each, recording=roster.names[place], start=start, stop=stop)
            )
    return found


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
