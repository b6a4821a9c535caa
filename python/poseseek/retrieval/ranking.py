"""A search under way: it hands out matches in order."""

import sys
from collections.abc import Callable, Sequence

from poseseek import _checks
from poseseek._core import search as _native
from poseseek.pose import PoseSequence
from poseseek.retrieval.features import Layout
from poseseek.retrieval.match import Match
from poseseek.retrieval.plan import Plan
from poseseek.retrieval.request import Request


class Ranking:
    def __init__(
        self,
        request: Request,
        recordings: Sequence[PoseSequence],
        threads: int,
        progress: Callable[[float], object] | None = None,
        examples: Sequence[PoseSequence] | None = None,
    ) -> None:
        """Looks for the request's examples less its counter-examples, or for `examples` alone."""
        self._request, self._recordings = request, recordings
        self._threads, self._progress = threads, progress
        self._counter_examples = () if examples else request.counter_examples
        numbers: dict[Layout, int] = {}
        self._plan_of = [numbers.setdefault(Layout.of(each), len(numbers)) for each in recordings]
        joints = [each.joints for each in recordings]
        longest = max(map(len, joints), default=0)
        self._plans = [
            Plan(request, examples or request.examples, layout, longest) for layout in numbers
        ]
        self._native = _native.Ranking(
            [plan.native() for plan in self._plans], joints, self._plan_of
        )

    def take(self, count: int, max_distance: float) -> list[Match]:
        """The next `count` matches, or all that are left within `max_distance`."""
        matches: list[Match] = []
        while wanted := count - len(matches):
            try:
                windows = self._native.take(wanted, max_distance, self._threads, self._progress)
            except OverflowError as error:
                position = error.args[0]
                label = f"recording {self._name(position)!r}"
                raise _checks.overflow_error(self._recordings[position].joints, label) from None
            found = [self._match(*window) for window in windows]
            matches += self._meant([match for match in found if match.coverage > 0])
            if len(windows) < wanted:
                break
        return matches

    def _name(self, position: int) -> str:
        name = self._recordings[position].name
        return f"#{position}" if name is None else name

    def _match(
        self, distance: float, position: int, start: int, stop: int, pattern: int, gaps: bool
    ) -> Match:
        recording = self._recordings[position]
        variant = self._plans[self._plan_of[position]].variants[pattern]
        whole = variant.complete and not gaps
        fps = recording.fps
        return Match(
            self._name(position),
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
        """Those for which no nearer match of a counter-example covers half of the shorter one."""
        if not self._counter_examples or not matches:
            return matches
        firsts = [max(0, m.start - (m.stop - m.start) // 2) for m in matches]
        surroundings = [
            self._recordings[m.position][first : m.stop + (m.stop - m.start) // 2]
            for m, first in zip(matches, firsts, strict=True)
        ]
        rivals = Ranking(self._request, surroundings, self._threads, None, self._counter_examples)
        beaten = set()
        for rival in rivals.take(sys.maxsize, matches[-1].distance):
            match, first = matches[rival.position], firsts[rival.position]
            overlap = min(match.stop, first + rival.stop) - max(match.start, first + rival.start)
            shorter = min(match.stop - match.start, rival.stop - rival.start)
            if rival.distance < match.distance and 2 * overlap >= shorter:
                beaten.add(rival.position)
        return [match for number, match in enumerate(matches) if number not in beaten]
