"""What a search returns, and the way back from a match to its recording."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, SupportsIndex, overload, runtime_checkable

from poseseek.pose import PoseSequence
from poseseek.retrieval.options import Matching, SearchOptions
from poseseek.retrieval.plan import Request
from poseseek.retrieval.sensitivity import Sensitivity


class _HasMatching:
    """Holds a match's `matching`. As a dataclass field, it would appear in `asdict` and exports."""

    __slots__ = ("matching",)
    matching: Matching | None

    def __post_init__(self) -> None:
        self.matching = None


# It is not frozen for speed: creating frozen matches would take a fifth of a small search's time.
@dataclass(slots=True, unsafe_hash=True)
class Match(_HasMatching):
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
        probability: that this is the query's gesture; 1 for a match that was made by hand.
        matching: the options that gave its distance; None for a match that was made by hand.

    Example:
        >>> import poseseek as ps
        >>> recording = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"]
        >>> [match] = ps.search(recording[50:100], recording, k=1)
        >>> match.recording, match.start, match.stop
        ('synthetic', 50, 100)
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
    probability: float = 1.0


class Track(NamedTuple):
    """One person in one recording. The fields are those of `Match`."""

    recording: str
    person: str | None
    position: int
    source: str | None

    @staticmethod
    def of(match: Match) -> "Track":
        return Track(match.recording, match.person, match.position, match.source)


class Window(NamedTuple):
    """The half-open frames of one track."""

    track: Track
    start: int
    stop: int

    @staticmethod
    def of(match: Match) -> "Window":
        return Window(Track.of(match), match.start, match.stop)

    @property
    def frames(self) -> int:
        return self.stop - self.start

    def shared(self, other: "Window") -> int:
        """How many frames are in both."""
        frames = min(self.stop, other.stop) - max(self.start, other.start)
        return max(frames, 0) if self.track == other.track else 0

    def overlap(self, other: "Window") -> float:
        """Intersection over union."""
        shared = self.shared(other)
        return shared / (self.frames + other.frames - shared)

    def is_same_place(self, other: "Window") -> bool:
        """Whether they share more than half of the shorter one."""
        return 2 * self.shared(other) > min(self.frames, other.frames)


class ByName(Protocol):
    """Anything that gives a recording by its name, such as a dict."""

    def __getitem__(self, name: str, /) -> PoseSequence: ...


@runtime_checkable
class ByMatch(Protocol):
    """An index. It needs the whole match, since several people can share a recording's name."""

    def recording_of(self, match: Match) -> PoseSequence: ...


Searched = PoseSequence | Collection[PoseSequence] | ByName | ByMatch


class Feedback(NamedTuple):
    """What `refine` worked from, so that its next round can add to the marks."""

    found: Sequence[Match]  # by the plain search
    accepted: Sequence[Window]
    rejected: Sequence[Window]
    sensitivity: Sensitivity | None = None


class Matches(list[Match]):
    """A search's result: a list of matches that knows what was looked for, and where.

    While it or a slice of it exists, the searched recordings stay in memory. `list(matches)` is a
    plain list that does not refer to them. A pickled copy is also a plain list.

    Attributes:
        request: the examples and the options that decide a distance.
        recordings: the list or the index that was searched.
        options: the search's other options, with which `refine` searches again.
        feedback: None, unless this is a result of `refine`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> matches = ps.search(take.clip(take.gestures[0]), take.recordings)
        >>> matches.recording_of(matches[1]).name
        'synthetic'
    """

    __slots__ = ("feedback", "options", "recordings", "request")

    def __init__(
        self,
        matches: Iterable[Match],
        request: Request,
        recordings: Searched,
        options: SearchOptions | None = None,
        feedback: Feedback | None = None,
    ) -> None:
        super().__init__(matches)
        self.request, self.recordings = request, recordings
        self.options = options or replace(SearchOptions.of(), count=len(self))
        self.feedback = feedback

    def recording_of(self, match: Match) -> PoseSequence:
        """The whole recording in which the match was found."""
        return recording_of(match, self.recordings)

    @overload
    def __getitem__(self, place: SupportsIndex) -> Match: ...
    @overload
    def __getitem__(self, place: slice) -> "Matches": ...
    def __getitem__(self, place: SupportsIndex | slice) -> "Match | Matches":
        if isinstance(place, slice):
            part = super().__getitem__(place)
            options = replace(self.options, count=len(part))
            return Matches(part, self.request, self.recordings, options, self.feedback)
        return super().__getitem__(place)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        from poseseek.viz.notebook import matches_html

        return matches_html(self)


def name_at(recording: PoseSequence, position: int) -> str:
    """The name that matches give a recording: its own, or one like "#3" from its position."""
    return f"#{position}" if recording.name is None else recording.name


def by_track(matches: Iterable[Match]) -> list[list[int]]:
    """Group the matches by recording and person. Each group lists its matches' indices."""
    tracks: dict[tuple[str, str | None, int], list[int]] = {}
    for place, match in enumerate(matches):
        tracks.setdefault((match.recording, match.person, match.position), []).append(place)
    return list(tracks.values())


def recording_of(match: Match, recordings: Searched) -> PoseSequence:
    """Fetch only this match's recording: from a list by its place, otherwise by its name."""
    found = _look_up(match, [recordings] if isinstance(recordings, PoseSequence) else recordings)
    if found is None or match.stop > len(found):
        raise ValueError(
            "expected the recordings that were searched, but they do not hold frames "
            f"{match.start}:{match.stop} of {match.recording!r}"
        )
    return found


def _look_up(
    match: Match, recordings: Collection[PoseSequence] | ByName | ByMatch
) -> PoseSequence | None:
    if isinstance(recordings, ByMatch):
        with suppress(KeyError):
            return recordings.recording_of(match)
        return None
    if isinstance(recordings, Mapping) and match.recording not in recordings:
        # A dict's keys may be numbers or paths, while a match holds the key as text.
        return next((recordings[key] for key in recordings if str(key) == match.recording), None)
    if not isinstance(recordings, (list, tuple)) and hasattr(recordings, "__getitem__"):
        with suppress(KeyError):
            return recordings[match.recording]
        return None
    listed = recordings if isinstance(recordings, (list, tuple)) else list(recordings)
    # The match's position is tried first. Then all others are, because a match from an index has
    # the index's id as its position.
    for places in (range(len(listed))[match.position : match.position + 1], range(len(listed))):
        for place in places:
            recording: PoseSequence = listed[place]
            if (name_at(recording, place), recording.person) == (match.recording, match.person):
                return recording
    return None
