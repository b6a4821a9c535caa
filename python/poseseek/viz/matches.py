"""The report of a search: each match in step with the query, and where the two differ."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.pose.labels import Annotation
from poseseek.pose.naming import track_name
from poseseek.pose.transform import mirrored
from poseseek.retrieval import Match
from poseseek.retrieval.explanation import Comparison
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Searched, by_track, recording_of
from poseseek.retrieval.threshold import COPY_DISTANCE
from poseseek.viz import curves, stage
from poseseek.viz.content import Content, Values, rounded, short_number, step_count, with_margins
from poseseek.viz.hands import Hand, hands_of, hands_that_matter
from poseseek.viz.page import Report, page
from poseseek.viz.style import counted, readable, shortened

_CURVE_POINTS = 800
_MOST_TIMELINES = 8
_MOST_PARTS = 4


class _Query(NamedTuple):
    """An example, plain or mirrored, as the page shows it."""

    number: int
    frames: NDArray[np.intp]
    poses: stage.Stage
    hands: list[Hand]


class _Clips:
    """Makes the clips of matches, and the queries that they play beside."""

    def __init__(self, content: Content, request: Request, count: int) -> None:
        self._content, self._request, self._count = content, request, count
        self._staged: dict[tuple[int, bool], _Query] = {}
        self.queries: list[Values] = []

    def query(self, number: int, flipped: bool) -> _Query:
        if (number, flipped) not in self._staged:
            examples = self._request.examples
            example = mirrored(examples[number]) if flipped else examples[number]
            frames = stage.spread_frames(len(example), step_count(example, self._count + 1))
            poses = stage.staged(example, frames)
            hands = hands_that_matter(example, self._request.joint_weights(number, flipped))
            self._staged[number, flipped] = _Query(len(self.queries), frames, poses, hands)
            name = "Query" if len(examples) == 1 else f"Example {number + 1}"
            self.queries.append(
                self._content.figure(example, frames, poses, stage.bounds(poses), hands)
                | {"title": name + ", mirrored" * flipped, "fps": example.fps}
            )
        return self._staged[number, flipped]

    def clip(self, match: Match, comparison: Comparison, track: int) -> Values:
        why, recording = comparison.explain(match), comparison.recording
        query, places = self.query(match.example, match.mirrored), comparison.places(match)
        skeleton, path = self._request.examples[match.example].skeleton, why.frames[query.frames]
        frames, core = with_margins(recording, match.start, match.stop, path)
        poses = stage.staged_like(recording, frames, core, query.poses, skeleton, places)
        enlarged = {joint for hand in query.hands for joint in hand.joints}
        hands = [h for h in hands_of(recording) if any(places[j] in enlarged for j in h.joints)]
        box = stage.bounds(query.poses, poses[core])
        parts = [(readable(part), round(share, 3)) for part, share in why.parts.items() if share]
        return {
            "track": track,
            "group": 0,
            "span": [int(match.start), int(match.stop)],
            "figure": self._content.figure(recording, frames, poses, box, hands),
            "probability": short_number(match.probability),
            "distance": match.distance,
            "speed": match.speed,
            "coverage": match.coverage,
            "query": query.number,
            "path": path.tolist(),
            "costs": rounded(np.maximum.reduceat(why.costs, query.frames)),
            "parts": parts[:_MOST_PARTS] if match.distance > COPY_DISTANCE else [],
        }


def _facts(request: Request, shown: int, found: int) -> list[str]:
    first, more, matching = request.examples[0], len(request.examples) - 1, request.matching
    return [
        f"The best {shown:,} of {found:,} matches" if shown < found else counted(found, "match"),
        f"query of {first.duration:.2f} s" + f", and {more} more" * bool(more),
        f"method {matching.method}",
        *([f"only {', '.join(matching.parts)}"] if matching.parts else []),
        *(f"{part} × {weight:g}" for part, weight in matching.weights),
    ]


def report_matches(
    request: Request,
    recordings: Searched,
    matches: Sequence[Match],
    marks: Iterable[Annotation],
    limit: int,
    title: str | None,
    threads: int,
) -> Report:
    """Each recording is fetched once, and only one is held at a time."""
    shown, content = matches[:limit], Content(marks)
    maker = _Clips(content, request, len(shown))
    maker.query(0, False)
    clips: dict[int, Values] = {}
    timelines: list[Values] = []
    for ranks in by_track(shown):
        first = shown[ranks[0]]
        comparison = Comparison(request, recording_of(first, recordings))
        track = content.track(comparison.recording, first.recording, first.person, first.source)
        clips |= {rank: maker.clip(shown[rank], comparison, track) for rank in ranks}
        if len(timelines) < _MOST_TIMELINES:
            _, least = curves.pooled_curve(comparison, _CURVE_POINTS, threads)
            timelines.append({"track": track, "curve": rounded(least)})
    if title is None:
        example = request.examples[0]
        name = track_name(shortened(example.name or ""), example.person)
        title = f"Matches for {name or 'the query'}"
    own = {
        "queries": maker.queries,
        "groups": [{"title": "Matches", "label": None}],
        "clips": [clips[rank] for rank in range(len(shown))],
        "timelines": timelines,
    }
    return page("report", title, _facts(request, len(shown), len(matches)), content, own)
