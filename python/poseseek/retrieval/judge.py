"""Gives matches their probabilities, from nothing but the request and each one's own recording."""

import math
from collections.abc import Callable

from poseseek._core.evidence import Evidence
from poseseek.pose import PoseSequence
from poseseek.retrieval.plan import Plan, Request, Variant
from poseseek.retrieval.results import Match
from poseseek.retrieval.threshold import MOST_RAISE, Scale, Survey

# A recording's ordinary distance is measured on this many excerpts, each a few examples long.
_EXCERPTS, _EXCERPT_EXAMPLES = 4, 3
# Long excerpts vary less, so fewer are taken if they would add up to more frames than this.
_MOST_FRAMES = 2048


def excerpt_ranges(frames: int, example_frames: float) -> list[tuple[int, int]]:
    """The frames that stand for a recording: all of a short one, or evenly spread excerpts."""
    size = math.ceil(_EXCERPT_EXAMPLES * example_frames)
    count = max(1, min(_EXCERPTS, _MOST_FRAMES // size))
    if frames <= count * size:
        return [(0, frames)]
    firsts = ((2 * at + 1) * frames // (2 * count) - size // 2 for at in range(count))
    return [(first, first + size) for first in firsts]


class _Example:
    """One variant's scale, and what it has measured."""

    __slots__ = ("evidence", "scale", "surveys")

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self.evidence: Evidence | None = None  # made when a match needs it
        self.surveys: dict[int, Survey] = {}  # by a recording's position


class _Track:
    """What the matches so far say about one example in one recording."""

    __slots__ = ("count", "level", "probability")

    def __init__(self, level: float) -> None:
        self.count, self.level, self.probability = 0, level, 1.0


class Judge:
    """Takes the matches of one search, best first.

    A match's own level is its example's, shifted by how far that example is from the recording's
    ordinary places, and by where the match differs from it. The match is judged by the mean of the
    levels of itself and its example's nearer matches in that recording, and is never more probable
    than those. So an example has one threshold in each recording.

    Attributes:
        sampled: (position, start, stop) for the frames that were read besides the matches'.
    """

    def __init__(self, request: Request, plan_at: Callable[[int], Plan]) -> None:
        self._request, self._plan_at = request, plan_at
        self._examples: dict[int, _Example] = {}  # by a variant's id, which its plan keeps alive
        self._tracks: dict[tuple[int, int], _Track] = {}  # by position and example
        self.sampled: list[tuple[int, int, int]] = []

    def passes(self, match: Match, variant: Variant, recording: PoseSequence) -> bool:
        """Set the next match's probability, and tell whether the request wants it."""
        scale = (self._examples.get(id(variant)) or self._example(variant)).scale
        least = self._request.least_probability
        if (track := self._tracks.get(key := (match.position, match.example))) is None:
            track = self._tracks[key] = _Track(scale.level)
        if track.probability < least:
            return False
        root = scale.root(match.distance)
        # No shift could make a further match probable, so it is spared the work.
        if root < scale.level + MOST_RAISE:
            level = scale.shifted(*self.evidence(match, variant, recording))
            track.count += 1
            track.level += (level - track.level) / track.count
        if (probability := scale.probability(track.level, root)) < track.probability:
            track.probability = probability
        match.probability = track.probability
        return track.probability >= least

    def limit(self, match: Match, probability: float) -> float:
        """The distance that has this probability for a match's example and recording, so far."""
        level = self._tracks[match.position, match.example].level
        return min(
            self._example(variant).scale.limit(level, probability)
            for variant in self._plan_at(match.position).variants
            if variant.example == match.example
        )

    def evidence(
        self, match: Match, variant: Variant, recording: PoseSequence
    ) -> tuple[Survey, list[float]]:
        """The survey of the match's recording, and its differences if the rule uses them."""
        own, joints = self._example(variant), recording.joints
        if own.evidence is None:
            own.evidence = Evidence(self._plan_at(match.position).descriptor, variant.pattern)
        if (survey := own.surveys.get(match.position)) is None:
            length = max(variant.sequence.duration * recording.fps, 2)
            ranges = excerpt_ranges(len(joints), length)
            self.sampled += [(match.position, *each) for each in ranges]
            clips = [joints[start:stop] for start, stop in ranges]
            survey = own.surveys[match.position] = own.scale.survey(own.evidence, clips, length)
        if not own.scale.uses_differences:
            return survey, []
        return survey, own.evidence.differences(joints, match.start, match.stop)

    def _example(self, variant: Variant) -> _Example:
        if (own := self._examples.get(id(variant))) is None:
            own = self._examples[id(variant)] = _Example(Scale(self._request, variant))
        return own


def furthest_probable(request: Request, plan: Plan) -> float:
    """No match beyond this distance has the request's least probability."""
    scales = [Scale(request, variant) for variant in plan.variants]
    # A match's level may come from the matches of another variant, such as its mirror image.
    highest = max(scale.level for scale in scales) + MOST_RAISE
    return max(scale.limit(highest, request.least_probability) for scale in scales)
