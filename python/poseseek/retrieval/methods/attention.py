"""How much each hand counts in an example, beside the body and the other hand.

Fingers decide a spelled letter and mean nothing in a kick, and only the example can tell which it
is. The recordings have no say, so a distance does not depend on the collection.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.patterns import Quantity
from poseseek.pose.anatomy.kinds import LIMB_BONES
from poseseek.pose.anatomy.words import SIDES
from poseseek.pose.axes import axis_and_sign
from poseseek.retrieval.methods.base import Described
from poseseek.retrieval.methods.measurements import IncludedHand, Recipe

# The factor of a hand's weights while the body is at rest, and the least that is worth comparing.
_FULL, _NEGLIGIBLE = 8.0, 0.1
# Each pair is where a rule begins to apply and where it applies wholly.
_LEGS_TRAVEL = (0.25, 0.8)  # in limb bones
_JITTER = (0.1, 0.25)  # the median second difference of the shape, in finger lengths
_ARTICULATION = (0.1, 0.3)  # in finger lengths
_BELOW_THE_OTHER = (1.0, 3.0)  # in finger lengths
# The travel of a wrist, in limb bones, that halves the factor: with set fingers, with moving ones.
_WRIST_TRAVEL = (0.25, 1.0)
_RESTING = 0.02
_LIMB_BONES = [(f"{side}_{start}", f"{side}_{end}") for side in SIDES for start, end in LIMB_BONES]
_LIMB_JOINTS = {joint for bone in _LIMB_BONES for joint in bone}
_TRUNK_AND_LEGS = ("shoulder", "hip", "knee", "ankle")


class _Seen(NamedTuple):
    """What an example shows of a hand."""

    steadiness: float  # from 1 down to 0 for fingers that are only noise
    articulation: float  # from 0 up to 1 for fingers that clearly bend
    height: float
    finger_length: float


def hand_factors(
    recipe: Recipe, example: Described, joint_weights: FloatArray | None
) -> list[float]:
    """For each of the recipe's hands, the factor of its weights."""
    chosen = np.ones(len(recipe.anatomy.names)) if joint_weights is None else joint_weights
    seen = {hand.group: _seen(recipe, example, hand) for hand in recipe.hands}

    def weight(joints: Iterable[str]) -> float:
        return float(max(chosen[recipe.anatomy.index(joint)] for joint in joints))

    factors = []
    for hand in recipe.hands:
        if (own := seen[hand.group]) is None:
            factors.append(0.0)
            continue
        elbow = hand.body.get(f"{hand.side}_elbow")
        is_asked_for = weight(hand.joints) > (weight([elbow]) if elbow else 1)
        factor = _FULL if is_asked_for else _beside_the_body(recipe, example, hand, own, chosen)
        for other in recipe.hands:
            is_partner = other is not hand and other.body == hand.body
            if is_partner and weight(other.joints) and (theirs := seen[other.group]):
                below = _ramp((theirs.height - own.height) / own.finger_length, _BELOW_THE_OTHER)
                factor *= max(_RESTING, 1 - below, own.articulation)
        factors.append(factor if factor >= _NEGLIGIBLE else 0.0)
    return factors


def _beside_the_body(
    recipe: Recipe, example: Described, hand: IncludedHand, own: _Seen, chosen: FloatArray
) -> float:
    """The more the body moves, the less the movement is about the fingers."""
    places = {
        name: recipe.anatomy.index(hand.body[name]) for name in _LIMB_JOINTS if name in hand.body
    }
    joints = example.sequence.joints
    bones = [(places[a], places[b]) for a, b in _LIMB_BONES if a in places and b in places]
    size = _usual_length(joints, bones)
    if not size > 0:
        return _FULL

    def travel(*names: str) -> float:
        sided = (f"{side}_{name}" for side in SIDES for name in names)
        compared = [places[name] for name in sided if name in places and chosen[places[name]]]
        return float(np.linalg.norm(_spread(joints[:, compared]), axis=-1).max(initial=0)) / size

    halving = np.interp(own.articulation, (0, 1), _WRIST_TRAVEL)
    calm = (1 - _ramp(travel(*_TRUNK_AND_LEGS), _LEGS_TRAVEL)) / (
        1 + (travel("wrist") / halving) ** 2
    )
    # Between individuals, fingers must not outweigh what they do to one another.
    return float((1 if recipe.anatomy.individuals else _FULL) * own.steadiness * calm)


def _seen(recipe: Recipe, example: Described, hand: IncludedHand) -> _Seen | None:
    """None for a hand that is out of view."""
    values, joints = example.values[..., 0], example.sequence.joints
    own = recipe.table.groups == hand.group
    bones = [recipe.ends_of(link) for link, _ in recipe.groups[hand.group].size_bones]
    usual = np.mean([usual for _, usual in recipe.groups[hand.group].size_bones])
    finger_length = _usual_length(joints, bones) / usual
    if np.isnan(values[:, own]).all() or not finger_length > 0:
        return None
    # The offsets within a hand are the distances that make its shape.
    shape = values[:, own & recipe.table.of(Quantity.offset)]
    jerks = np.abs(np.diff(shape, 2, axis=0))
    jerks = jerks[~np.isnan(jerks)]
    jitter = float(np.median(jerks)) if len(jerks) else 0.0
    # Noise alone spreads a distance over about two and a half times its jitter.
    bending = float(np.mean(_spread(shape))) - 2.4 * jitter if shape.size else 0.0
    axis, sign = axis_and_sign(example.sequence.up)
    height = sign * float(np.nanmean(joints[:, np.unique(bones), axis]))
    return _Seen(1 - _ramp(jitter, _JITTER), _ramp(bending, _ARTICULATION), height, finger_length)


def _usual_length(joints: FloatArray, bones: list[tuple[int, int]]) -> float:
    """The mean over the bones and frames that are seen, or 0."""
    starts, ends = np.array(bones, np.intp).reshape(-1, 2).T
    lengths = np.linalg.norm(joints[:, ends] - joints[:, starts], axis=2)
    return float(lengths[lengths > 0].mean()) if (lengths > 0).any() else 0.0


def _spread(values: FloatArray) -> FloatArray:
    """The range over time without the outer twentieths, or 0 where nothing is seen."""
    ordered, last = np.sort(values, axis=0), (~np.isnan(values)).sum(0, keepdims=True) - 1
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in (last // 20, last - last // 20))
    return np.asarray(np.nan_to_num(high - low))


def _ramp(value: float, limits: tuple[float, float]) -> float:
    return float(np.interp(value, limits, (0, 1)))
