"""The rule that turns a distance into a probability, for search and for the Spotter.

It works on the square roots of distances. Each example has a *level*: the root at which a match is
the gesture half the time. The level is a weighted sum of a few terms, because a long and varied
movement is further from its other performances than a small one is. The log-odds of a match are
proportional to how far its root lies below the level.

`python -m benchmarks.calibration` fits the weights; docs/benchmarks/search.md has the method.
"""

import math
from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

from poseseek._core.evidence import variation
from poseseek.retrieval.plan import Request, Variant

# A match this near is the query's own place or a copy.
COPY_DISTANCE = 1e-3
# A match's recording and frames move a level by at most these. So nothing beyond a known distance
# can be probable, and an index need not read it.
MOST_RAISE, MOST_DROP = 0.05, 0.08
# A threshold stays below this share of the distance of an ordinary place, or of standing still.
BELOW_ORDINARY = 0.9
# Animals have few points, so unrelated movement comes nearer to an example than a person's does.
_ANIMAL_LEVEL = 0.87
# A copy is probable, however little the example moves.
_LEAST_LEVEL = 0.15


class Rule(NamedTuple):
    """The fitted weights for one method and one kind of skeleton."""

    steepness: float  # log-odds for each unit of a distance's root
    level: tuple[float, ...]  # of `example_terms`
    # An ordinary place's expected distance, from 1 and the example's variation in pose and rates.
    ordinary: tuple[float, float, float]
    recording: float  # of how much further than expected the recording's ordinary places are
    window: tuple[float, ...]  # of the core's `differences` and of 1; empty if they do not help


# By method, for other skeletons and for hands.
RULES = {
    "motion": (
        Rule(
            steepness=38,
            level=(0.3589, 0.9305, 0.8175, -0.2846, 0.0639, -0.0228, -0.0219),
            ordinary=(0.2155, 0.7664, 0.813),
            recording=0.3606,
            window=(0.6527, -0.3458, 0.0799, -0.1435, 0.2371,
                    0.1808, -0.2441, -0.29, 0.1001, 0.0469, 0.0405),
        ),
        Rule(
            steepness=48,
            level=(0.415, 0.5255, 0.661, -0.1459, 0.0358, -0.0059, -0.0329),
            ordinary=(0.2155, 0.7664, 0.813),
            recording=0.624,
            window=(0.6899, -0.4678, 0.6561, -0.5039, 0.2567,
                    0.3872, -0.3161, -0.1384, -0.0779, -0.0766, 0.0692),
        ),
    ),
    "paper": (
        Rule(
            steepness=37,
            level=(0.3796, 0.7922, 0.0, -0.1239, 0.0053, 0.0249, -0.0177),
            ordinary=(0.4632, 0.3916, 0.0),
            recording=0.3809,
            window=(),
        ),
        Rule(
            steepness=21,
            level=(0.4514, 0.5433, 0.0, -0.1975, 0.0053, 0.0374, -0.0227),
            ordinary=(0.4632, 0.3916, 0.0),
            recording=0.2935,
            window=(),
        ),
    ),
}  # fmt: skip


def example_terms(request: Request, variant: Variant) -> tuple[float, ...]:
    """What an example's level is a weighted sum of."""
    pose, rates, spread, path = variation(variant.pattern)
    compared = 1 - variant.lacking.share
    # The logarithms are held within the range that the weights were fitted on.
    return (
        1.0,
        pose / compared,
        rates / compared,
        spread / math.sqrt(compared),
        math.log(0.3 + min(path / compared, 12.0)),
        math.log(min(max(variant.sequence.duration, 0.4), 6.0)),
        1 - 1 / len(request.examples),  # the nearest of several is nearer by chance
    )


class Scale:
    """The rule, applied to one variant of a request."""

    __slots__ = ("_lacking", "greatest_probability", "level", "ordinary", "rule")

    def __init__(self, request: Request, variant: Variant) -> None:
        # A method without weights of its own is taken to compare poses, as the published one does.
        rules = RULES.get(request.matching.method, RULES["paper"])
        kind = request.examples[variant.example].skeleton.kind
        self.rule = rule = rules[kind == "hand"]
        terms = example_terms(request, variant)
        level = sum(map(mul, rule.level, terms)) * (_ANIMAL_LEVEL if kind == "animal" else 1)
        # A movement that is too short to have rates differs from a held pose only by its variation.
        if not terms[2] and request.method.moves(variant.sequence):
            level = min(level, math.sqrt(BELOW_ORDINARY * terms[1]))
        self.level: float = max(level, _LEAST_LEVEL)
        self.ordinary: float = sum(map(mul, rule.ordinary, terms))
        self._lacking = variant.lacking
        # A skeleton that lacks most of what the example shows cannot tell that it occurs.
        self.greatest_probability = 1 - variant.lacking.share**2

    def ordinary_from(self, sums: Iterable[tuple[float, int]], example_frames: float) -> float:
        """The mean distance of some clips' windows, given each clip's sum and count.

        A clip that holds little but the gesture says little about what is ordinary, so the expected
        distance counts as much as the windows of one example's length.
        """
        total, count = self.ordinary * example_frames, example_frames
        for distances, windows in sums:
            total, count = total + distances, count + windows
        return total / count

    def shifted(self, ordinary: float, differences: list[float] | None) -> float:
        """The level for a match, given its recording's ordinary distance and its differences."""
        shift = self.rule.recording * (ordinary - self.ordinary)
        if differences:
            shift += sum(map(mul, self.rule.window, (*differences, 1)))
        level = self.level + min(max(shift, -MOST_DROP), MOST_RAISE)
        return max(min(level, math.sqrt(BELOW_ORDINARY * ordinary)), _LEAST_LEVEL)

    def compared(self, distance: float) -> float:
        """A distance without what the recording's skeleton adds by lacking joints."""
        share, added = self._lacking
        return max(distance - added, 0.0) / (1 - share)

    def distance(self, root: float) -> float:
        """The distance of which `root` is the root, once it is `compared`."""
        share, added = self._lacking
        return added + (1 - share) * max(root, 0.0) ** 2

    def probability(self, level: float, root: float) -> float:
        odds_against = math.exp(min(self.rule.steepness * (root - level), 700.0))
        return self.greatest_probability / (1 + odds_against)

    def limit(self, level: float, probability: float) -> float:
        """The largest distance that has this probability; 0 if none has."""
        odds_against = self.greatest_probability / probability - 1
        if odds_against <= 0:
            return 0.0
        return self.distance(level + math.log(odds_against) / self.rule.steepness)
