"""What a reader gives: labels as their file states them, before they meet a recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Unit = Literal["frames", "seconds", "milliseconds"]
LabelsFrom = Literal["values", "tiers"]

# How label None is spelt where a file cannot leave it empty.
NO_GESTURE = "no gesture"
# The label of stretches in a file that names none.
UNNAMED = "gesture"
# What tools that label every frame put on those that nobody marked.
FILLERS = frozenset({"base", "other", "background", "none"})


class NotLabelsError(ValueError):
    """A file is in no format for labels, as opposed to being in one and having a fault."""


class Source(NamedTuple):
    """Something that was labelled: a recording, a video, or a BORIS observation."""

    name: str
    # The seconds to add to the file's times, to count them from this one's first frame.
    shift: float = 0.0
    # The video's rate and length, where the file states them.
    fps: float | None = None
    seconds: float | None = None


class Mark(NamedTuple):
    """A half-open range in its sheet's unit. One of no length is a single frame."""

    label: str | None
    start: float
    stop: float
    # For messages, such as "line 7".
    where: str
    # The names under which its recording may be known.
    sources: tuple[Source, ...] = ()
    subject: str | None = None
    # As in `Annotation`.
    partial: bool = False


@dataclass
class Sheet:
    """One file's marks.

    Attributes:
        in_frames: false for seconds.
        unit_is_assumed: whether only the look of the numbers gave the unit.
        names_recordings: whether the sources are recordings, which must then be among those given.
            A video's name often differs from that of its poses.
        sources: those of the whole file, which count even if it has no mark.
        notes: what had to be assumed or was left out.
    """

    marks: list[Mark]
    in_frames: bool
    unit_is_assumed: bool = False
    names_recordings: bool = False
    sources: tuple[Source, ...] = ()
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Options:
    """The keywords of `load_annotations` that readers use.

    Attributes:
        seconds_of: the duration of the recording that a name stands for, if it was given.
        in_folder: whether the file is one of many, and so need not have the chosen tiers.
    """

    unit: Unit | None
    tiers: Sequence[str]
    labels_from: LabelsFrom | None
    seconds_of: Callable[[str], float | None]
    in_folder: bool


def label_of(text: str) -> str | None:
    return None if text.lower() in ("", NO_GESTURE) else text
