"""How well what was found agrees with what was marked."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek.detect.detection import Detections
from poseseek.detect.scores import Counts, Score
from poseseek.pose.labels import (
    Annotation,
    annotations_by_recording,
    are_complete,
    checked_annotations,
)
from poseseek.pose.naming import Recordings, Roster, named, some_of, track_name
from poseseek.retrieval.results import Matches

DEFAULT_OVERLAP = 0.3

_Range = tuple[int, int]


class Stretch(Protocol):
    """A Detection, an Event, a Match or an Annotation."""

    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...


class _Found(NamedTuple):
    label: str | None  # None for a match
    recording: str
    person: str | None
    frames: _Range
    fps: float


@dataclass
class _Track:
    """One recording's ranges by label. Its length is None if only the ranges hint at it."""

    length: int | None = None
    fps: float = math.nan
    found: dict[str | None, list[_Range]] = field(default_factory=lambda: defaultdict(list))
    marked: dict[str | None, list[_Range]] = field(default_factory=lambda: defaultdict(list))
    annotations: list[Annotation] = field(default_factory=list)

    def add(self, mark: Annotation) -> None:
        self.annotations.append(mark)
        self.marked[mark.label].append((mark.start, mark.stop))


def score(
    found: Iterable[Stretch] | Mapping[str, Iterable[Stretch]],
    annotations: Iterable[Annotation],
    *,
    recordings: Recordings | None = None,
    label: str | None = None,
    complete: bool | None = None,
    overlap: float = DEFAULT_OVERLAP,
) -> Score:
    """Precision, recall and F1 by event and by frame, and false alarms a minute.

    An event is a hit if it has the right label and overlaps a marked gesture that no other event
    claimed. The counts of all recordings are pooled.

    Args:
        found: a detector's Detections, a Spotter's Events, a search's Matches or other
            annotations. Events have no recording, so those of several go in a dict by name.
        annotations: the truth.
        recordings: those that were looked through, which the result of `detect` or `search`
            knows. Otherwise each is taken to end with its last mark or event, which can only
            raise the false alarms a minute.
        label: score only this label. Matches have none of their own, and by default get the label
            that most of them hit.
        complete: whether unmarked frames hold no gesture. Otherwise only marked frames are scored,
            and an event is a false alarm only if half of it or more lies on them. By default they
            hold none, except where the annotations are `partial`.
        overlap: the least intersection over union of a hit. With 0, one shared frame is enough.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.5)])
        >>> matches = ps.search(take.clip(take.gestures[0]), take.recordings, k=2)
        >>> result = ps.score(matches, take.gestures, label="wave")
        >>> result.f1, result.false_alarms_per_minute, result.frames.recall > 0.8
        (1.0, 0.0, True)
    """
    overlap = checked_overlap(overlap)
    events, marks = list(_listed(found)), checked_annotations(annotations)
    # A file gives the label 7 back as "7", which is the same label.
    spelt = {str(own): own for own in (*(e.label for e in events), label) if own is not None}
    events = [e if e.label is None else e._replace(label=spelt[str(e.label)]) for e in events]
    marks = [
        m if m.label is None else replace(m, label=spelt.get(str(m.label), m.label)) for m in marks
    ]
    if recordings is None:
        tracks = _tracks_by_name(events, marks, found)
    else:
        tracks = _tracks_of(recordings, events, marks)
    known = {
        own for own in (*(m.label for m in marks), *(e.label for e in events)) if own is not None
    }
    if label is not None and marks and label not in known:
        others = some_of(sorted(map(str, known))) or "none"
        raise ValueError(f"nothing has the label {label!r}: the labels are {others}")
    if label is None and (isinstance(found, Matches) or any(e.label is None for e in events)):
        label = _most_hit_label(tracks, overlap)
    for track in tracks:
        track.found[label] += track.found.pop(None, [])
    labels = sorted(known, key=str) if label is None else [label]
    return _pooled(tracks, labels, complete, overlap)


def checked_overlap(overlap: float) -> float:
    if _checks.non_negative_number(overlap, "overlap") > 1:
        raise ValueError(f"overlap must lie between 0 and 1, got {overlap!r}")
    return float(overlap)


def _listed(found: Iterable[Stretch] | Mapping[str, Iterable[Stretch]]) -> Iterator[_Found]:
    groups = found.items() if isinstance(found, Mapping) else [(None, found)]
    for name, group in groups:
        for each in group:
            if not (hasattr(each, "start") and hasattr(each, "stop")):
                raise TypeError(
                    f"expected Detections, Events or Matches, got {type(each).__name__}"
                )
            if not 0 <= each.start < each.stop < 2**53:
                raise ValueError(f"expected frames with 0 <= start < stop, got {each}")
            if isinstance(each, Annotation) and each.label is None:
                continue
            seconds = getattr(each, "stop_time", 0) - getattr(each, "start_time", 0)
            yield _Found(
                getattr(each, "label", None),
                str(getattr(each, "recording", "") if name is None else name),
                getattr(each, "person", None),
                (int(each.start), int(each.stop)),
                (each.stop - each.start) / seconds if seconds > 0 else math.nan,
            )


def _place(roster: Roster, event: _Found) -> int:
    if not event.recording and len(roster.tracks) > 1:
        raise ValueError(
            f"events do not say which of {some_of(roster.names)} they are in: give a dict from "
            "each recording's name to its events"
        )
    own = track_name(event.recording, event.person)
    return roster.place_of(own if roster.places_of(own) else event.recording)


def _tracks_of(
    recordings: Recordings, events: list[_Found], marks: list[Annotation]
) -> list[_Track]:
    listed = named(recordings)
    roster, tracks = Roster.of(listed), [_Track(len(each), each.fps) for each in listed]
    for track, own in zip(tracks, annotations_by_recording(listed, marks), strict=True):
        for mark in own:
            track.add(mark)
    for event in events:
        tracks[_place(roster, event)].found[event.label].append(event.frames)
    return tracks


def _tracks_by_name(events: list[_Found], marks: list[Annotation], found: object) -> list[_Track]:
    """The recordings that the events and marks name. A whole result knows their lengths."""
    tracks: dict[tuple[str, str | None], _Track] = {}
    if isinstance(found, Matches) and isinstance(found.recordings, list):
        tracks = {(str(r.name), r.person): _Track(len(r), r.fps) for r in named(found.recordings)}
    elif isinstance(found, Detections):
        tracks = {track: _Track(*extent) for track, extent in found.extents.items()}
    for event in events:
        if event.recording:
            tracks.setdefault((event.recording, event.person), _Track())
    with_events = Roster(tracks)
    for mark in marks:
        if not with_events.places_of(mark.recording):
            tracks.setdefault((mark.recording, None), _Track())
    roster, listed = Roster(tracks or [("", None)]), list(tracks.values()) or [_Track()]
    for mark in marks:
        name = mark.recording
        place = (with_events if with_events.places_of(name) else roster).place_of(name)
        listed[place].add(mark)
    for event in events:
        track = listed[_place(roster, event)]
        track.found[event.label].append(event.frames)
        if math.isnan(track.fps):
            track.fps = event.fps
    usual = next((track.fps for track in listed if not math.isnan(track.fps)), math.nan)
    for track in listed:
        if math.isnan(track.fps):
            track.fps = usual
    return listed


def _most_hit_label(tracks: list[_Track], overlap: float) -> str:
    hits: Counter[str] = Counter()
    for track in tracks:
        for label, marked in track.marked.items():
            if label is not None:
                hits[label] += len(hits_among(track.found.get(None, []), marked, overlap))
    return max(sorted(hits, key=str), key=hits.__getitem__, default="match")


def hits_among(found: list[_Range], marked: list[_Range], overlap: float) -> set[int]:
    """The indices of the events that are hits. The pairs that overlap most are made first."""
    marked = sorted(marked)
    starts = [start for start, _ in marked]
    furthest = list(accumulate((stop for _, stop in marked), max))
    pairs = []
    for event, (start, stop) in enumerate(found):
        for mark in range(bisect_right(furthest, start), bisect_left(starts, stop)):
            first, end = marked[mark]
            share = (min(stop, end) - max(start, first)) / (max(stop, end) - min(start, first))
            if share > 0 and share >= overlap:
                pairs.append((-share, start, mark, event))
    hits, claimed = set(), set()
    for _, _, mark, event in sorted(pairs):
        if event not in hits and mark not in claimed:
            hits.add(event)
            claimed.add(mark)
    return hits


class _Pieces:
    """A recording cut at the ends of all its ranges, so that the work is not by the frame."""

    def __init__(self, track: _Track, complete: bool) -> None:
        marked = [each for own in track.marked.values() for each in own]
        found = [each for own in track.found.values() for each in own]
        self._edges = np.unique([(0, track.length or 0), *marked, *found])
        self._scored = np.diff(self._edges) * (complete or self.covered(marked))
        self._scored_before = np.r_[0, self._scored.cumsum()]
        self.scored_frames = int(self._scored_before[-1])

    def covered(self, ranges: list[_Range]) -> NDArray[np.bool_]:
        starts, stops = self._edges.searchsorted(np.reshape(ranges, (-1, 2))).T
        count = len(self._edges)
        depth = (
            np.bincount(starts, minlength=count) - np.bincount(stops, minlength=count)
        ).cumsum()
        return depth[:-1] > 0

    def frame_counts(self, found: list[_Range], marked: list[_Range]) -> Counts:
        is_found, is_marked = self.covered(found), self.covered(marked)
        kinds = is_found & is_marked, is_found & ~is_marked, ~is_found & is_marked
        return Counts(*(int(self._scored[kind].sum()) for kind in kinds))

    def count_mostly_scored(self, ranges: list[_Range]) -> int:
        ends = np.reshape(ranges, (-1, 2))
        scored = np.diff(self._scored_before[self._edges.searchsorted(ends)])
        return int((2 * scored >= np.diff(ends)).sum())


def _pooled(
    tracks: list[_Track], labels: list[str], complete: bool | None, overlap: float
) -> Score:
    events, frames = dict.fromkeys(labels, Counts()), dict.fromkeys(labels, Counts())
    minutes = 0.0
    # No event could overlap a single frame enough, so one that covers it is a hit.
    lasting = {m.label for track in tracks for m in track.annotations if m.stop - m.start > 1}
    completes = are_complete([track.annotations for track in tracks], complete)
    for track, is_complete in zip(tracks, completes, strict=True):
        pieces = _Pieces(track, is_complete)
        if pieces.scored_frames:
            minutes += pieces.scored_frames / track.fps / 60
        for label in {*track.found, *track.marked}:
            if label is None or label not in events:
                continue
            found, marked = track.found[label], track.marked[label]
            hits = hits_among(found, marked, overlap if label in lasting else 0)
            others = [each for place, each in enumerate(found) if place not in hits]
            alarms = pieces.count_mostly_scored(others)
            events[label] += Counts(len(hits), alarms, len(marked) - len(hits))
            frames[label] += pieces.frame_counts(found, marked)
    by_label = {label: Score(events[label], frames[label], minutes) for label in labels}
    return Score(sum(events.values(), Counts()), sum(frames.values(), Counts()), minutes, by_label)
