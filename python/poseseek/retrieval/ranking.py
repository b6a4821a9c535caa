"""One request's search of some recordings, which hands out the matches best first."""

import sys
from collections.abc import Callable, Iterator, Sequence

from poseseek import _checks
from poseseek._core import search as _native
from poseseek._progress import Progress
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval.judge import Judge
from poseseek.retrieval.plan import Plan, Request, Variant
from poseseek.retrieval.results import Match, name_at

_Found = tuple[Match, Variant, PoseSequence]
# What all matches of a variant in a recording share. The last is the example's seconds.
_Facts = tuple[PoseSequence, Variant, str, str | None, float, float]


class Ranking:
    """Turns the core's windows into matches, and drops the overruled and the improbable ones.

    `recording_at` and `plan_at` take a recording's position among those that `native` scans.
    """

    def __init__(
        self,
        request: Request,
        native: _native.Ranking,
        recording_at: Callable[[int], PoseSequence],
        plan_at: Callable[[int], Plan],
        threads: int,
    ) -> None:
        self._request, self._native, self._threads = request, native, threads
        self._recording_at, self._plan_at = recording_at, plan_at
        self._known: dict[tuple[int, int], _Facts] = {}  # by position and pattern
        self.judge = Judge(request, plan_at)
        self.windows_taken = 0  # with those that were dropped

    def take(
        self, count: int, max_distance: float, progress: Progress | None = None
    ) -> list[Match]:
        """The next `count` matches, or all that are left within `max_distance`."""
        matches: list[Match] = []
        while wanted := count - len(matches):
            found, is_last = self.unjudged(wanted, max_distance, progress)
            if self._request.counter_examples:
                overruled = {id(match) for match in self._overruled([each[0] for each in found])}
                found = [each for each in found if id(each[0]) not in overruled]
            matches += [each[0] for each in found if self.judge.passes(*each)]
            if is_last:
                break
        return matches

    def unjudged(
        self, count: int, max_distance: float, progress: Progress | None = None
    ) -> tuple[list[_Found], bool]:
        """Of the next windows, those that show somebody, and whether no more are left."""
        try:
            windows = self._native.take(count, max_distance, self._threads, progress)
        except OverflowError as error:
            recording = self._recording_at(error.args[0])
            label = f"recording {name_at(recording, error.args[0])!r}"
            raise _checks.overflow_error(recording.joints, label) from None
        self.windows_taken += len(windows)
        found = [each for window in windows if (each := self._match(*window))[0].coverage > 0]
        return found, len(windows) < count

    def _match(
        self, distance: float, position: int, start: int, stop: int, pattern: int, has_gap: bool
    ) -> _Found:
        if (known := self._known.get((position, pattern))) is None:
            known = self._known[position, pattern] = self._facts(position, pattern)
        recording, variant, name, person, fps, seconds = known
        match = Match(
            name,
            start,
            stop,
            start / fps,
            stop / fps,
            distance,
            seconds / ((stop - start) / fps),
            variant.coverage(recording.joints[start:stop])
            if has_gap or variant.has_gap
            else 1.0 - variant.lacking.share,
            variant.mirrored,
            person,
            variant.example,
            position,
        )
        match.matching = self._request.matching  # type: ignore[misc]  # a slot of its base
        return match, variant, recording

    def _facts(self, position: int, pattern: int) -> _Facts:
        recording, variant = self._recording_at(position), self._plan_at(position).variants[pattern]
        name, seconds = name_at(recording, position), variant.sequence.duration
        return recording, variant, name, recording.person, recording.fps, seconds

    def _overruled(self, found: list[Match]) -> Iterator[Match]:
        """The matches of which a nearer match of a counter-example covers at least half."""
        for flipped in self._request.mirror_states:
            if not (matches := [match for match in found if match.mirrored == flipped]):
                continue
            firsts = [max(0, m.start - (m.stop - m.start) // 2) for m in matches]
            surroundings = [
                self._recording_at(m.position)[first : m.stop + (m.stop - m.start) // 2]
                for m, first in zip(matches, firsts, strict=True)
            ]
            request = self._request.for_counter_examples(flipped)
            rivals = Listing(surroundings).ranking(request, self._threads)
            for rival, _, _ in rivals.unjudged(sys.maxsize, matches[-1].distance)[0]:
                match, first = matches[rival.position], firsts[rival.position]
                start, stop = first + rival.start, first + rival.stop
                overlap = min(match.stop, stop) - max(match.start, start)
                if rival.distance < match.distance and 2 * overlap >= match.stop - match.start:
                    yield match


class Listing:
    """Recordings in memory, sorted by their setups."""

    def __init__(self, recordings: Sequence[PoseSequence]) -> None:
        self.recordings = recordings
        self.setups: dict[Setup, int] = {}
        self._numbers = [self.setups.setdefault(r.setup, len(self.setups)) for r in recordings]

    def ranking(self, request: Request, threads: int) -> Ranking:
        joints, numbers = [each.joints for each in self.recordings], self._numbers
        longest = max(map(len, joints), default=0)
        plans = [Plan(request, setup, longest) for setup in self.setups]
        native = _native.Ranking([plan.native() for plan in plans], joints, numbers)
        recording_at = self.recordings.__getitem__
        return Ranking(request, native, recording_at, lambda at: plans[numbers[at]], threads)
