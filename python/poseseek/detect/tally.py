"""How often and for how long each label occurs in each recording."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.pose.labels import Annotation, Labelled, annotations_by_recording
from poseseek.pose.naming import Recordings, named


class Tally(NamedTuple):
    """One label in one recording.

    Attributes:
        bouts: how many there are.
        seconds, share: the time that they cover, and that over the recording's duration.
        mean_seconds, first_time: a bout's mean length, and when the first begins; None without any.
    """

    recording: str
    person: str | None
    label: str
    bouts: int
    seconds: float
    share: float
    mean_seconds: float | None
    first_time: float | None


def labels_in(annotations: Iterable[Iterable[Annotation]], more: Iterable[str] = ()) -> list[str]:
    """The sorted labels of some recordings' annotations."""
    found = {str(each.label) for own in annotations for each in own if each.label is not None}
    return sorted({*found, *map(str, more)})


def frame_flags(
    annotations: Iterable[Annotation], labels: Sequence[str], frames: int
) -> NDArray[np.bool_]:
    """(labels, frames): where each label holds."""
    flags = np.zeros((len(labels), frames), bool)
    rows = dict(zip(labels, flags, strict=True))
    for each in annotations:
        if each.label is not None:
            rows[str(each.label)][each.start : each.stop] = True
    return flags


def tally(
    detections: Iterable[Labelled], recordings: Recordings, *, labels: Iterable[str] = ()
) -> list[Tally]:
    """Counts and durations, with a row for every recording and label even if it never occurs there.

    It takes annotations too. `labels`, such as a detector's `classes_`, adds those that occur
    nowhere. `pandas.DataFrame(rows)` makes a table of the result.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1)])
        >>> [(row.label, row.bouts) for row in ps.tally(take.gestures, take.recordings)]
        [('kick', 1), ('wave', 2)]
    """
    listed = named(recordings)
    by_recording = annotations_by_recording(listed, detections)
    names, rows = labels_in(by_recording, labels), []
    for recording, own in zip(listed, by_recording, strict=True):
        bouts: dict[str, list[Annotation]] = {label: [] for label in names}
        for each in own:
            if each.label is not None:
                bouts[str(each.label)].append(each)
        for label, found in bouts.items():
            frames = int(frame_flags(found, [label], len(recording)).sum())
            lengths = [(each.stop - each.start) / recording.fps for each in found]
            rows.append(
                Tally(
                    str(recording.name),
                    recording.person,
                    label,
                    len(found),
                    frames / recording.fps,
                    frames / max(len(recording), 1),
                    sum(lengths) / len(found) if found else None,
                    min((each.start / recording.fps for each in found), default=None),
                )
            )
    return rows
