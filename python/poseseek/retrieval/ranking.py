"""A search under way: it hands out matches in order."""

import itertools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from poseseek import _checks
from poseseek.pose import PoseSequence
from poseseek.retrieval.collection import Collection, Loaded
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import Plan
from poseseek.retrieval.request import Request


def count_and_limit(k: int | None, max_distance: float | str | None) -> tuple[int, float | None]:
    """`search`'s two limits as numbers. The second is None for "auto"."""
    count = sys.maxsize if k is None else min(_checks.whole_number(k, "k", 1), sys.maxsize)
    if max_distance is None:
        return count, math.inf
    if not isinstance(max_distance, str):
        return count, _checks.non_negative_number(max_distance, "max_distance")
    if max_distance != "auto":
        raise ValueError(f"max_distance must be a number or 'auto', got {max_distance!r}")
    return count, None


class Ranking:
    def __init__(
        self,
        request: Request,
        collection: Collection,
        threads: int,
        progress: Callable[[float], object] | None = None,
        plans: Sequence[Plan] = (),
    ) -> None:
        """`plans`, if they are at hand, are for the collection's layouts."""
        self._request, self._collection = request, collection
        self._threads, self._progress = threads, progress
        self._plans = plans or [
            Plan.naming(request, layout, collection.longest, partial(self._name_with, number))
            for number, layout in enumerate(collection.layouts)
        ]
        self._native = collection.ranking([plan.native() for plan in self._plans])

    def _name_with(self, layout: int) -> str:
        position = next(
            at for at in itertools.count() if self._collection.layout_number(at) == layout
        )
        return _name(self._collection[position], position)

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
        variant = self._plans[self._collection.layout_number(position)].variants[pattern]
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
