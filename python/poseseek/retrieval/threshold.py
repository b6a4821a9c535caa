"""The rule that turns a distance into a probability, for search and for the Spotter.

It works on the square roots of distances. Each example has a *level*: the root at which a match is
the gesture half the time. The level is a weighted sum of a few terms, because a long and varied
movement is further from its other performances than a small one is. The log-odds of a match are
proportional to how far its root lies below the level.

`python -m benchmarks.calibration` fits the weights; docs/benchmarks/search.md has the method.
"""

import math
from collections.abc import Iterable, Sequence
from operator import mul
from typing import NamedTuple

from poseseek._checks import FloatArray
from poseseek._core.evidence import Evidence, variation
from poseseek.retrieval.plan import Request, Variant

# A match this near is the query's own place or a copy.
COPY_DISTANCE = 1e-3
# A match's recording and frames move a level by at most these. So nothing beyond a known distance
# can be probable, and an index need not read it.
MOST_RAISE, MOST_DROP = 0.05, 0.08
# A threshold stays below this share of the distance of an ordinary place, or of standing still.
BELOW_ORDINARY = 0.9
# A recording is crowded as far as more than this share of its windows are near: within this
# multiple of the level.
_CROWDED, _NEAR = 0.3, 1.07
# For animals a distance says less than for people. This multiplies the steepness.
_ANIMAL_STEEPNESS = 0.5
# A whole hand has about this many features that count, and more than that change nothing.
_MANY_FEATURES = 24.0
# A copy is probable, however little the example moves.
_LEAST_LEVEL = 0.15


class Rule(NamedTuple):
    """The fitted weights for one method and one kind of skeleton."""

    steepness: float  # log-odds for each unit of a distance's root
    level: tuple[float, ...]  # of `example_terms`
    # An ordinary place's expected distance, from 1 and the example's variation in pose and rates.
    ordinary: tuple[float, float, float]
    # Of 1, a `Survey`, and the core's `differences`, which are left out where they do not help.
    shift: tuple[float, ...]

    @property
    def excess_weight(self) -> float:
        return self.shift[1]


class Survey(NamedTuple):
    """An example's distances to the windows of a recording."""

    excess: float  # of their mean over the expected one
    deviation: float
    # A low mean says that unrelated movement comes near, unless the recording is full of the
    # gesture or is hardly longer than it. These two, from 0 to 1, tell those cases.
    crowding: float
    brevity: float


# By method, for other skeletons and for hands.
RULES = {
    "motion": (
        Rule(
            steepness=40,
            level=(0.3512, 0.9614, 0.6955, -0.1963, 0.0608, -0.0338, 0.0974, -0.0209),
            ordinary=(0.2074, 1.2432, 0.6774),
            shift=(0.0582, 0.2088, -0.4992, 0.0049, 0.0236,
                   0.4923, -0.2468, -0.1067, -0.0438, 0.2607,
                   0.0618, -0.186, -0.3043, 0.1702, -0.0025),
        ),
        Rule(
            steepness=48,
            level=(0.426, 0.5494, 0.5217, -0.0771, 0.0294, -0.0133, 0.0849, -0.0304),
            ordinary=(0.2074, 1.2432, 0.6774),
            shift=(0.0429, 0.4946, -0.1228, 0.0603, 0.0909,
                   0.5659, -0.3886, 0.4836, -0.3608, 0.1732,
                   0.3168, -0.2425, -0.138, -0.0341, -0.1057),
        ),
    ),
    "paper": (
        Rule(
            steepness=36,
            level=(0.3931, 0.6824, -0.0, -0.0591, 0.0051, 0.0224, 0.0957, -0.0245),
            ordinary=(0.465, 0.399, 0.0),
            shift=(0.035, 0.3814, -0.4365, 0.0655, 0.0088),
        ),
        Rule(
            steepness=24,
            level=(0.483, 0.4536, -0.0, -0.1111, -0.0074, 0.0222, 0.0894, -0.0291),
            ordinary=(0.465, 0.399, 0.0),
            shift=(0.0112, 0.3164, -0.3346, 0.0651, 0.2123),
        ),
    ),
}  # fmt: skip


def example_terms(request: Request, variant: Variant) -> tuple[float, ...]:
    """What an example's level is a weighted sum of."""
    pose, rates, spread, path, features = variation(variant.pattern)
    compared = 1 - variant.lacking.share
    # The logarithms are held within the range that the weights were fitted on.
    return (
        1.0,
        pose / compared,
        rates / compared,
        spread / math.sqrt(compared),
        math.log(0.3 + min(path / compared, 12.0)),
        math.log(min(max(variant.sequence.duration, 0.4), 6.0)),
        # With few features, as with `parts`, unrelated movement comes nearer.
        math.log(min(max(features, 4.0), _MANY_FEATURES) / _MANY_FEATURES),
        1 - 1 / len(request.examples),  # the nearest of several is nearer by chance
    )


class Scale:
    """The rule, applied to one variant of a request."""

    __slots__ = ("_lacking", "greatest_probability", "level", "ordinary", "rule")

    def __init__(self, request: Request, variant: Variant) -> None:
        # A method without weights of its own is taken to compare poses, as the published one does.
        rules = RULES.get(request.matching.method, RULES["paper"])
        kind = request.examples[variant.example].skeleton.kind
        rule = rules[kind == "hand"]
        if kind == "animal":
            rule = rule._replace(steepness=_ANIMAL_STEEPNESS * rule.steepness)
        self.rule = rule
        terms = example_terms(request, variant)
        level = sum(map(mul, rule.level, terms))
        # A movement that is too short to have rates differs from a held pose only by its variation.
        if not terms[2] and request.method.moves(variant.sequence):
            level = min(level, math.sqrt(BELOW_ORDINARY * terms[1]))
        self.level: float = max(level, _LEAST_LEVEL)
        self.ordinary: float = sum(map(mul, rule.ordinary, terms))
        self._lacking = variant.lacking
        # A skeleton that lacks most of what the example shows cannot tell that it occurs.
        self.greatest_probability = 1 - variant.lacking.share**2

    def survey(self, evidence: Evidence, clips: Iterable[FloatArray], length: float) -> Survey:
        """Measure clips that stand for a recording. `length` is the example's, in their frames."""
        near_limit = self.distance(_NEAR * self.level)
        total, squares, count, near = 0.0, 0.0, 0, 0
        for clip in clips:
            own_total, own_squares, own_count, own_near = evidence.distance_sums(clip, near_limit)
            total, squares = total + own_total, squares + own_squares
            count, near = count + own_count, near + own_near
        mean = total / (count or 1)
        deviation = math.sqrt(max(squares / (count or 1) - mean * mean, 0.0))
        # The expected distance counts as much as the windows of one example's length.
        brevity = length / (count + length)
        return Survey(
            (self.root(mean) ** 2 - self.ordinary) * (1 - brevity),
            deviation / (1 - self._lacking.share),
            max(near / (count + length) - _CROWDED, 0.0),
            brevity,
        )

    def shifted(self, survey: Survey, differences: Sequence[float]) -> float:
        """The level for a match, given its recording's survey and its differences."""
        shift = sum(map(mul, self.rule.shift, (1.0, *survey, *differences)))
        return self.limited(shift, survey)

    def limited(self, shift: float, survey: Survey) -> float:
        """The level after as much of a shift as is allowed."""
        ordinary = max(self.ordinary + survey.excess, 0.0)
        level = self.level + min(max(shift, -MOST_DROP), MOST_RAISE)
        return max(min(level, math.sqrt(BELOW_ORDINARY * ordinary)), _LEAST_LEVEL)

    @property
    def uses_differences(self) -> bool:
        return len(self.rule.shift) > 1 + len(Survey._fields)

    def root(self, distance: float) -> float:
        """Of a distance without what the recording's skeleton adds by lacking joints."""
        share, added = self._lacking
        return math.sqrt((distance - added) / (1 - share)) if distance > added else 0.0

    def distance(self, root: float) -> float:
        """The inverse of `root`."""
        share, added = self._lacking
        return added + (1 - share) * max(root, 0.0) ** 2

    def probability(self, level: float, root: float) -> float:
        log_odds = self.rule.steepness * (level - root)
        return self.greatest_probability / (1 + math.exp(-log_odds)) if log_odds > -700 else 0.0

    def limit(self, level: float, probability: float) -> float:
        """The largest distance that has this probability; 0 if none has."""
        odds_against = self.greatest_probability / probability - 1
        if odds_against <= 0:
            return 0.0
        return self.distance(level + math.log(odds_against) / self.rule.steepness)
