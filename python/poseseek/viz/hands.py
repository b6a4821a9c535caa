"""The hands that a page enlarges beside a body, at whose size fingers cannot be told apart."""

from typing import NamedTuple

from poseseek._checks import FloatArray
from poseseek.pose import PoseSequence
from poseseek.retrieval.methods import DEFAULT_METHOD, METHODS
from poseseek.retrieval.methods.attention import hand_factors
from poseseek.retrieval.methods.recipes import recipe_for

# Search weighs a hand with a factor from 0 to 8, by how much a movement is about the fingers.
_LEAST_FACTOR = 0.5


class Hand(NamedTuple):
    side: str
    joints: list[int]


def hands_of(sequence: PoseSequence) -> list[Hand]:
    """Those that are part of a larger skeleton. A hand on its own is large already."""
    recipe = recipe_for(sequence.skeleton, sequence.dimensions)
    return [Hand(hand.side, list(map(recipe.anatomy.index, hand.joints))) for hand in recipe.hands]


def hands_that_matter(clip: PoseSequence, joint_weights: FloatArray | None = None) -> list[Hand]:
    """The hands to which a search for this clip would attend."""
    if not (hands := hands_of(clip)):
        return []
    recipe = recipe_for(clip.skeleton, clip.dimensions)
    factors = hand_factors(recipe, METHODS[DEFAULT_METHOD].described(clip), joint_weights)
    return [
        hand
        for hand, factor in zip(hands, factors, strict=True)
        if factor >= _LEAST_FACTOR and (joint_weights is None or joint_weights[hand.joints].any())
    ]
