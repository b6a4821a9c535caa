"""A person's verdicts, checked and added to those of earlier rounds."""

import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from poseseek.detect.refinement.archive import Archive
from poseseek.detect.refinement.occupancy import Occupancy
from poseseek.pose.labels import Annotation
from poseseek.retrieval.results import Match, Track, Window

Mark = Match | Annotation
Marked = Mark | Iterable[Mark]


class Marks(NamedTuple):
    """No two accepted windows share a frame."""

    accepted: list[Window]
    rejected: list[Window]

    def updated(self, accepted: list[Window], rejected: list[Window]) -> "Marks":
        """A new mark replaces older ones at its place. Among new ones, acceptance prevails."""
        if both := set(accepted) & set(rejected):
            window = min(both, key=accepted.index)
            raise ValueError(
                f"frames {window.start}:{window.stop} of {window.track.recording!r} are both "
                "accepted and rejected"
            )
        places, kept = Occupancy(), []
        for window in accepted + _apart_from(rejected, self.accepted):
            if any(map(window.is_same_place, places.overlapping(window))):
                continue
            if (part := places.free_part(window)) and part.frames >= 2:
                places.take(part)
                kept.append(part)
        # Older acceptances stay at the top of the list, where the person has seen them.
        older = set(self.accepted)
        kept.sort(key=lambda window: window not in older)
        refused = dict.fromkeys(self.rejected + rejected)
        return Marks(kept, [window for window in refused if not places.covers(window)])


def _apart_from(rejected: list[Window], accepted: list[Window]) -> list[Window]:
    places = Occupancy(rejected)
    return [window for window in accepted if not places.covers(window)]


def windows_of(
    marks: Marked, name: str, least_frames: int, matches: Sequence[Match], archive: Archive
) -> list[Window]:
    """Where the marks lie among the searched recordings. `name` is the argument's."""
    if isinstance(marks, str) or not isinstance(marks, Iterable):
        marks = [marks]
    # Only its position tells a match's recording from another of the same name.
    tracks: dict[tuple[str, str | None, int | None], Track] = {
        (match.recording, match.person, match.position): Track.of(match) for match in matches
    }
    windows = []
    for mark in marks:
        if not isinstance(mark, Match | Annotation):
            raise TypeError(f"{name} must hold Match or Annotation objects, got {mark!r:.80}")
        person, position = (mark.person, mark.position) if isinstance(mark, Match) else (None, None)
        key = mark.recording, person, position
        if (track := tracks.get(key)) is None:
            track = tracks[key] = archive.track(mark.recording, person)
        start, stop = operator.index(mark.start), operator.index(mark.stop)
        frames = len(archive.recording(track))
        if not 0 <= start <= stop - least_frames <= frames - least_frames:
            raise ValueError(
                f"{name} must hold ranges of at least {least_frames} frame(s) within their "
                f"recordings, got {start}:{stop} of the {frames} in {track.recording!r}"
            )
        windows.append(Window(track, start, stop))
    return windows
