"""A search under way: it hands out matches in order."""

import math
import sys
from collections.abc import Callable, Iterator

from poseseek import _checks
from poseseek.pose import PoseSequence
from poseseek.retrieval import threshold
from poseseek.retrieval.collection import Collection, Loaded
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import Plan
from poseseek.retrieval.request import Request
from poseseek.retrieval.results import Matches

_MOST_COPIES = 1000


class Ranking:
    def __init__(
        self,
        request: Request,
        collection: Collection,
        threads: int,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        self._request, self._collection = request, collection
        self._threads, self._progress = threads, progress
        self._plans = {
            layout: Plan(request, layout, collection.longest) for layout in collection.layouts
        }
        plans = [plan.native() for plan in self._plans.values()]
        self._native = collection.ranking(request.method, plans)

    def matches(self, k: int | None, max_distance: float | str | None) -> list[Match]:
        """As `search` takes these two."""
        count = sys.maxsize if k is None else min(_checks.whole_number(k, "k", 1), sys.maxsize)
        if not isinstance(max_distance, str):
            limit = math.inf if max_distance is None else max_distance
            return Matches(self.take(count, _checks.non_negative_number(limit, "max_distance")))
        if max_distance != "auto":
            raise ValueError(f"max_distance must be a number or 'auto', got {max_distance!r}")
        limit, taken = self.threshold()
        taken = [match for match in taken if match.distance <= limit][:count]
        return Matches(taken + self.take(count - len(taken), limit))

    def threshold(self) -> tuple[float, list[Match]]:
        """The suggested threshold, and the matches that were taken to find it."""
        taken: list[Match] = []
        nearest = 0.0
        while (
            not nearest
            and len(taken) < _MOST_COPIES
            and (more := self.take(len(taken) + 8, math.inf))
        ):
            taken += more
            nearest = next((m.distance for m in more if m.distance > threshold.COPY), 0.0)
        return threshold.for_collection(self._request, self._collection, nearest), taken

    def take(self, count: int, max_distance: float) -> list[Match]:
        """The next `count` matches, or all that are left within `max_distance`."""
        matches: list[Match] = []
        while wanted := count - len(matches):
            try:
                windows = self._native.take(wanted, max_distance, self._threads, self._progress)
            except OverflowError as error:
                recording = self._collection[error.args[0]]
                label = f"recording {_name(recording, error.args[0])!r}"
                raise _checks.overflow_error(recording.joints, label) from None
            found = [self._match(*window) for window in windows]
            matches += self._meant([match for match in found if match.coverage > 0])
            if len(windows) < wanted:
                break
        return matches

    def _match(
        self, distance: float, position: int, start: int, stop: int, pattern: int, gaps: bool
    ) -> Match:
        recording = self._collection[position]
        variant = self._plans[self._collection.layout(position)].variants[pattern]
        whole = variant.complete and not gaps
        fps = recording.fps
        return Match(
            _name(recording, position),
            start,
            stop,
            start / fps,
            stop / fps,
            distance,
            variant.sequence.duration / ((stop - start) / fps),
            1.0 if whole else variant.coverage(recording.joints[start:stop]),
            variant.mirrored,
            recording.person,
            variant.example,
            position,
        )

    def _meant(self, matches: list[Match]) -> list[Match]:
        if not self._request.counter_examples:
            return matches
        beaten = {
            id(match)
            for mirrored in self._request.flips
            for match in self._beaten([match for match in matches if match.mirrored == mirrored])
        }
        return [match for match in matches if id(match) not in beaten]

    def _beaten(self, matches: list[Match]) -> Iterator[Match]:
        """Those of which a nearer match of a counter-example covers half."""
        if not matches:
            return
        firsts = [max(0, m.start - (m.stop - m.start) // 2) for m in matches]
        surroundings = [
            self._collection[m.position][first : m.stop + (m.stop - m.start) // 2]
            for m, first in zip(matches, firsts, strict=True)
        ]
        opposed = self._request.opposed(matches[0].mirrored)
        rivals = Ranking(opposed, Loaded(surroundings), self._threads)
        for rival in rivals.take(sys.maxsize, matches[-1].distance):
            match, first = matches[rival.position], firsts[rival.position]
            overlap = min(match.stop, first + rival.stop) - max(match.start, first + rival.start)
            if rival.distance < match.distance and 2 * overlap >= match.stop - match.start:
                yield match


def _name(recording: PoseSequence, position: int) -> str:
    return f"#{position}" if recording.name is None else recording.name
