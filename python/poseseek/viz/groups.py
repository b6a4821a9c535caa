"""The report of clips that have no query, such as a detector's events or groups of like clips."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from poseseek._checks import whole_number
from poseseek.detect.detection import Detection
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation
from poseseek.retrieval import Match
from poseseek.retrieval.results import Searched, by_track, recording_of
from poseseek.viz import stage
from poseseek.viz.content import Content, Values, short_number, step_count, with_margins
from poseseek.viz.hands import hands_that_matter
from poseseek.viz.page import Report, page
from poseseek.viz.style import counted, readable

MOST_CLIPS = 500


class Group(NamedTuple):
    heading: str
    label: str  # of its accepted clips, until the user types another
    matches: Iterable[Match]


def place_in(recording: str, person: str | None, position: int, start: int, stop: int) -> Match:
    """Frames to play, as a match without times or a distance, by which their recording is found."""
    return Match(recording, start, stop, 0, 0, 0, 1, person=person, position=position)


def _clip(content: Content, recording: PoseSequence, place: Match, count: int) -> Values:
    cut = recording[place.start : place.stop]
    steps = place.start + stage.spread_frames(len(cut), step_count(cut, count))
    frames, core = with_margins(recording, place.start, place.stop, steps)
    poses = stage.staged(recording, frames, core)
    box, hands = stage.bounds(poses[core]), hands_that_matter(cut)
    return {
        "span": [int(place.start), int(place.stop)],
        "figure": content.figure(recording, frames, poses, box, hands),
    }


def _clips(content: Content, places: Sequence[Match], recordings: Searched) -> list[Values]:
    """Each recording is fetched once, and only one is held at a time."""
    clips: dict[int, Values] = {}
    for ranks in by_track(places):
        last = max((places[rank] for rank in ranks), key=lambda place: place.stop)
        recording = recording_of(last, recordings).without_lost()
        track = {"track": content.track(recording, last.recording, last.person, last.source)}
        clips |= {r: _clip(content, recording, places[r], len(places)) | track for r in ranks}
    return [clips[rank] for rank in range(len(places))]


def _page(
    title: str, facts: list[str], content: Content, groups: list[Values], clips: list[Values]
) -> Report:
    timelines = [{"track": track, "curve": None} for track in range(len(content.videos))]
    own = {"queries": [], "groups": groups, "clips": clips, "timelines": timelines}
    return page("report", title, facts, content, own)


def report_groups(
    groups: Mapping[str, Iterable[Match]],
    recordings: Searched,
    *,
    marks: Iterable[Annotation] = (),
    limit: int = MOST_CLIPS,
    title: str = "Groups of clips",
) -> Report:
    """A page of named groups of clips, where each group can be given a label and its clips marked.

    Args:
        groups: each group's matches, in the order in which to show them, under its heading. The
            matches need no query: their ranges are played, and their distances shown.
        recordings: where they lie: one, a list, or anything that gives one by name.
        marks: annotations with which the page's marks begin.
        limit: the most clips in all. Beyond it, the longest groups lose their last clips.
        title: the page's heading.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 2)
        >>> wave, kick = (ps.search(take.clip(g), take.recordings, k=2) for g in take.gestures[:2])
        >>> page = ps.viz.report_groups({"Motif 1": wave, "Motif 2": kick}, take.recordings)
        >>> "2 groups" in page.html  # page.save("motifs.html") writes it
        True
    """
    named = [Group(str(heading), str(heading), matches) for heading, matches in groups.items()]
    return page_of_groups(named, recordings, marks, limit, title)


def page_of_groups(
    groups: Sequence[Group],
    recordings: Searched,
    marks: Iterable[Annotation],
    limit: int,
    title: str,
) -> Report:
    ranked = [
        (rank, number, match)
        for number, group in enumerate(groups)
        for rank, match in enumerate(group.matches)
    ]
    kept = sorted(ranked, key=lambda each: each[0])[: whole_number(limit, "limit", 1)]
    kept.sort(key=lambda each: each[1])
    content = Content(marks)
    clips = _clips(content, [match for _, _, match in kept], recordings)
    for clip, (_, group, match) in zip(clips, kept, strict=True):
        clip |= {"group": group, "distance": short_number(match.distance)}
    count = counted(len(ranked), "clip")
    facts = [
        counted(len(groups), "group"),
        f"the first {len(kept):,} of {count}" if len(kept) < len(ranked) else count,
    ]
    headings = [{"title": readable(g.heading), "label": readable(g.label)} for g in groups]
    return _page(title, facts, content, headings, clips)


def report_events(
    events: Sequence[Detection],
    recordings: Searched,
    marks: Iterable[Annotation],
    limit: int,
    title: str | None,
) -> Report:
    """The least sure come first, since a verdict on them teaches a detector most."""
    shown = sorted(events, key=lambda event: event.probability)[:limit]
    places = [place_in(e.recording, e.person, e.position, e.start, e.stop) for e in shown]
    content = Content(marks)
    clips = _clips(content, places, recordings)
    for clip, event in zip(clips, shown, strict=True):
        clip |= {"group": 0, "label": str(event.label), "probability": float(event.probability)}
    count = counted(len(events), "event")
    facts = [
        f"The {len(shown):,} least sure of {count}" if len(shown) < len(events) else count,
        *["least sure first"] * (len(shown) > 1),
    ]
    heading = "Detected events" if title is None else title
    return _page(heading, facts, content, [{"title": "Events", "label": None}], clips)
