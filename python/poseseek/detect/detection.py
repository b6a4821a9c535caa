"""What a detector reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from poseseek.pose import PoseSequence


@dataclass(frozen=True, slots=True)
class Detection:
    """One gesture that a detector found.

    Attributes:
        label: one of the detector's classes.
        recording: the recording's name, or "#3" for the unnamed one at position 3. In a stream it
            is empty.
        start, stop: the half-open range of frames.
        start_time, stop_time: the same in seconds, on a stream's own clock if it has one.
        probability: that this gesture is really here.
        person: which of the recording's people this is, where it has several.
        reported: how many frames had arrived when a stream reported it, so the delay in frames is
            `reported - stop`. None unless it was found live.
        position: the recording's place among those given.

    Example:
        >>> Detection("wave", "take.csv", 30, 75, 1.0, 2.5, 0.97).label
        'wave'
    """

    label: str
    recording: str
    start: int
    stop: int
    start_time: float
    stop_time: float
    probability: float
    person: str | None = None
    reported: int | None = field(default=None, repr=False)
    position: int = field(default=0, compare=False, repr=False)


class Detections(list[Detection]):
    """A list of detections that knows how much was looked through, as false alarms a minute need.

    Attributes:
        extents: by each recording's name and person, its frames and their rate.
    """

    def __init__(self, found: Iterable[Detection], recordings: Iterable[PoseSequence]) -> None:
        super().__init__(found)
        self.extents = {(str(r.name), r.person): (len(r), r.fps) for r in recordings}
