"""What the Spotter asks of each example's matches, by the rule of threshold.py."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poseseek._core import patterns as _native
from poseseek._core.judge import BELOW_ORDINARY, Evidence
from poseseek._core.spotter import STEEPNESS
from poseseek.pose import PoseSequence
from poseseek.retrieval.plan import Plan, Request, Variant
from poseseek.retrieval.threshold import COPY_DISTANCE, native_calibration

# Examples of this many other labels stand for the stream's ordinary movement.
MOST_OTHERS = 12
# The core lowers a level by its doubts, so it starts this much higher than in a search. The fewer
# labels are taught, the more of what happens is none of them, and the lower it starts.
_RAISE, _FOR_ONE_LABEL = 0.032, 0.02
# Each further example is another chance of a false alarm. This is for each unit of ln(examples).
_FOR_MORE_EXAMPLES = 0.005


class Limit(NamedTuple):
    """The numbers that the core's `Template` holds for an example."""

    threshold: float
    level: float
    least_probability: float
    holds: bool  # whether standing still can match it


class LimitRule(NamedTuple):
    """What an example's `Limit` follows from, at any sensitivity."""

    level: float
    ceiling: float  # of its threshold, so that resting is no event
    to_stillness: float  # its least distance to one of its own poses, held still

    def limit(self, least_probability: float, max_distance: float | None) -> Limit:
        """A `max_distance` that the user gives decides alone."""
        if max_distance is not None:
            return Limit(max_distance, self.level, 0.0, max_distance >= self.to_stillness)
        odds_against = 1 / least_probability - 1
        root = self.level + math.log(odds_against) / STEEPNESS if odds_against > 0 else 0.0
        threshold = max(min(max(root, 0.0) ** 2, self.ceiling), COPY_DISTANCE)
        return Limit(threshold, self.level, least_probability, threshold >= self.to_stillness)


def limit_rule(
    request: Request, variants: Sequence[Variant], others: Sequence[PoseSequence], labels: int
) -> LimitRule:
    """For one example, given its variants on the stream's skeleton and other labels' examples."""
    variant = min(variants, key=lambda each: each.lacking)
    calibration, example = native_calibration(request, variant), request.examples[variant.example]
    own = Plan(request.for_example(example), example.setup, len(example))
    evidence = Evidence(own.descriptor, own.variants[0].pattern)
    clips = [other.joints for other in others if other.setup == example.setup]
    # The clips are on the example's own skeleton, which lacks nothing.
    whole = native_calibration(request, own.variants[0]._replace(example=variant.example))
    level = calibration.typical_level(whole.survey(evidence, clips, len(example)))
    level += _RAISE - _FOR_ONE_LABEL / labels - _FOR_MORE_EXAMPLES * math.log(len(request.examples))
    stills = _distances_to_held_poses(own, example)
    at_rest = BELOW_ORDINARY * min(stills[0], stills[-1])
    ceiling = (
        calibration.distance(math.sqrt(at_rest)) if request.method.moves(example) else math.inf
    )
    return LimitRule(math.sqrt(calibration.limit(level, 0.5)), ceiling, min(stills))


def _distances_to_held_poses(plan: Plan, example: PoseSequence) -> list[float]:
    """From the example to five of its own poses, first to last, each held still."""
    frames = len(example)
    poses = example.joints[np.linspace(0, frames - 1, 5).astype(int)]
    holds = (np.broadcast_to(pose, (frames, *pose.shape)) for pose in poses)
    return [max(float(_native.curve(*plan.native(), hold, 1).min()), 0.0) for hold in holds]
