"""The one setting that trades misses for false alarms, in search, the Spotter and the detector."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from poseseek import _checks
from poseseek.pose.sequence import PoseSequence, Sequences, as_sequences

DEFAULT = 0.5
# However quiet a background is, nothing less probable than this is reported.
LEAST_PROBABILITY = 0.02


@dataclass(frozen=True)
class FalseAlarms:
    """A sensitivity that is given as a rate of false alarms on your own recording.

    Attributes:
        per_minute: how many reports a minute of the background may raise.
        background: one or more recordings in which none of the gestures occurs. Unless they
            are long enough for one alarm at that rate, the result is never laxer than the default.
    """

    per_minute: float
    background: Sequences

    def __post_init__(self) -> None:
        # The background is read several times, which an iterator would not survive.
        if isinstance(self.background, Iterator):
            object.__setattr__(self, "background", list(self.background))


# A number between 0 and 1 reports what has a probability of at least 1 - sensitivity.
Sensitivity = float | FalseAlarms


def least_probability(
    sensitivity: Sensitivity, alarms_in: Callable[[list[PoseSequence]], Iterable[float]]
) -> float:
    """The probability that a report needs.

    Args:
        sensitivity: the user's setting.
        alarms_in: for some recordings, the probabilities of all that would be reported in them at
            `LEAST_PROBABILITY`. It is called only for `FalseAlarms`.
    """
    if not isinstance(sensitivity, FalseAlarms):
        if not _checks.positive_number(sensitivity, "sensitivity") < 1:
            raise ValueError(
                f"sensitivity must lie between 0 and 1, or be a FalseAlarms, got {sensitivity!r}"
            )
        return 1 - float(sensitivity)
    rate = _checks.non_negative_number(sensitivity.per_minute, "false alarms a minute")
    background = as_sequences(sensitivity.background, "background")
    minutes = sum(recording.duration for recording in background) / 60
    if not minutes:
        raise ValueError("the background must have at least one frame, got none")
    alarms = sorted(alarms_in(background), reverse=True)
    # A background too short to hold one allowed alarm cannot show that a laxer setting is safe.
    floor = LEAST_PROBABILITY if rate * minutes >= 1 else 1 - DEFAULT
    if len(alarms) <= rate * minutes:
        return floor
    # Just above the first alarm too many, by enough to survive being saved as a sensitivity.
    return max(floor, alarms[int(rate * minutes)] + 1e-12)
