"""The list that a search returns, and the way back from a match to its recording."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Protocol, cast

from poseseek.pose import PoseSequence
from poseseek.retrieval.match import Match


class Matches(list[Match]):
    """A plain list, which a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from poseseek.viz.notebook import matches_html

        return matches_html(self)


class ByName(Protocol):
    def __getitem__(self, name: str, /) -> PoseSequence: ...


Searched = PoseSequence | Collection[PoseSequence] | ByName


def by_track(matches: Iterable[Match]) -> list[list[int]]:
    """The places of the matches in the list, for each recording and person in turn."""
    tracks: dict[tuple[str, str | None, int], list[int]] = {}
    for place, match in enumerate(matches):
        tracks.setdefault((match.recording, match.person, match.position), []).append(place)
    return list(tracks.values())


def track_name(recording: str, person: str | None) -> str:
    who = "" if person is None else f"person {person}"
    return ", ".join(filter(None, (recording, who)))


def recording_of(match: Match, recordings: Searched) -> PoseSequence:
    """Fetch only this match's recording: from a list by its place, otherwise by its name."""
    found = _looked_up(match, [recordings] if isinstance(recordings, PoseSequence) else recordings)
    if found is None or match.stop > len(found):
        raise ValueError(
            "expected the recordings that were searched, but they do not hold frames "
            f"{match.start}:{match.stop} of {match.recording!r}"
        )
    return found


def _looked_up(match: Match, recordings: Collection[PoseSequence] | ByName) -> PoseSequence | None:
    if hasattr(recordings, "recording_of"):  # an index, which also tells people apart
        with suppress(KeyError):
            return cast(PoseSequence, recordings.recording_of(match))
        return None
    if isinstance(recordings, Mapping) and match.recording not in recordings:
        # Keys may be numbers or paths, of which a match has only the spelling.
        return next((recordings[key] for key in recordings if str(key) == match.recording), None)
    if not isinstance(recordings, (list, tuple)) and hasattr(recordings, "__getitem__"):
        with suppress(KeyError):
            return recordings[match.recording]
        return None
    listed = recordings if isinstance(recordings, (list, tuple)) else list(recordings)
    # Another place is tried too, because an index numbers its recordings in its own way.
    for places in (range(len(listed))[match.position : match.position + 1], range(len(listed))):
        for place in places:
            recording: PoseSequence = listed[place]
            name = f"#{place}" if recording.name is None else recording.name
            if (name, recording.person) == (match.recording, match.person):
                return recording
    return None
