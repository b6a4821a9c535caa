"""What a search returns."""

from dataclasses import dataclass, field


# Not frozen, which would make creating the matches a fifth of a small search's time.
@dataclass(slots=True, unsafe_hash=True)
class Match:
    """One place where the movement occurs.

    Attributes:
        recording: the recording's name, or "#3" for the unnamed one at position 3.
        start, stop: the half-open range, in the recording's own frames.
        start_time, stop_time: the same in seconds.
        distance: lower is more alike; comparable between the matches of one method.
        speed: the query's duration over the match's, so 2 means twice as fast.
        coverage: the share of the compared joints that both sides had, from 0 to 1.
        mirrored: whether the query's mirror image matched.
        person: which of the recording's people this is, where it has several.
        example: which of the query's examples matched.
        position: the recording's place among those searched.
        source: in a search of an index, where the recording's file is; its name may not say.
    """

    recording: str
    start: int
    stop: int
    start_time: float
    stop_time: float
    distance: float
    speed: float
    coverage: float = 1.0
    mirrored: bool = False
    person: str | None = None
    example: int = 0
    position: int = field(default=0, compare=False, repr=False)
    source: str | None = field(default=None, compare=False, repr=False)
