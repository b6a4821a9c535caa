"""The fitted weights by which a distance becomes a probability, in search and in the Spotter.

Each example has a *level*: the square root of the distance at which a match is the gesture half
the time. The level is a weighted sum of a few terms, because a long and varied movement is further
from its other performances than a small one is. cpp/core/search/calibration.hpp goes on from there.

`python -m benchmarks.calibration` fits the weights; docs/benchmarks/search.md has the method.
"""

import math
from operator import mul
from typing import NamedTuple

from poseseek._core import judge as _native
from poseseek.retrieval.plan import Request, Variant

# A match this near is the query's own place or a copy.
COPY_DISTANCE = 1e-3
# For animals a distance says less than for people. This multiplies the steepness.
_ANIMAL_STEEPNESS = 0.5
# A whole hand has about this many features that count, and more than that change nothing.
_MANY_FEATURES = 24.0


class Rule(NamedTuple):
    """The fitted weights for one method and one kind of skeleton."""

    steepness: float  # log-odds for each unit of a distance's root
    level: tuple[float, ...]  # of `example_terms`
    # An ordinary place's expected distance, from 1 and the example's variation in pose and rates.
    ordinary: tuple[float, float, float]
    # Of 1 and the core's `Survey` and `Differences`. The last are left out where they do not help.
    shift: tuple[float, ...]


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
    pose, rates, spread, path, features = _native.variation(variant.pattern)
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


class Calibration(NamedTuple):
    """A rule, applied to one variant of a request. The core's class of this name takes these."""

    steepness: float
    level: float
    ordinary: float
    shift: tuple[float, ...]


def calibration_of(request: Request, variant: Variant) -> Calibration:
    # A method without weights of its own is taken to compare poses, as the published one does.
    rules = RULES.get(request.matching.method, RULES["paper"])
    kind = request.examples[variant.example].skeleton.kind
    rule, terms = rules[kind == "hand"], example_terms(request, variant)
    level, (_, pose, rates, *_) = sum(map(mul, rule.level, terms)), terms
    # A movement that is too short to have rates differs from a held pose only by its variation.
    if not rates and request.method.moves(variant.sequence):
        level = min(level, math.sqrt(_native.BELOW_ORDINARY * pose))
    steepness = rule.steepness * (_ANIMAL_STEEPNESS if kind == "animal" else 1)
    return Calibration(steepness, level, sum(map(mul, rule.ordinary, terms)), rule.shift)


def native_calibration(request: Request, variant: Variant) -> _native.Calibration:
    return _native.Calibration(*calibration_of(request, variant), variant.lacking)
