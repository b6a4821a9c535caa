"""A body and each of its hands are read apart, and their scores are blended.

Read as one figure, the fingers are small beside the limbs and the handshape is lost.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from poseseek._core.classify import blended, shows
from poseseek.classify.inputs import Clips, Floats
from poseseek.pose import PRESETS, PoseSequence, Skeleton
from poseseek.pose.anatomy.regions import is_boneless
from poseseek.retrieval.methods import METHODS
from poseseek.retrieval.methods.attention import hand_factors
from poseseek.retrieval.methods.recipes import recipe_for

_CLIPS_FOR_THE_PRIOR = 48
# The prior counts as much as a few clips do.
_PRIOR_STRENGTH = 1.0
# So that a clip which shows only one part is still judged by it.
_LEAST_SHARE = 0.01


class Part(NamedTuple):
    """Some joints of a skeleton, as a skeleton of their own."""

    places: NDArray[np.intp]
    skeleton: Skeleton
    side: str = ""  # of a hand


def learnable_parts(clips: Clips) -> list[tuple[Part, NDArray[np.bool_]]]:
    """The parts that enough clips show to learn from, each with those clips.

    Empty for a skeleton that is read as one figure.
    """
    found = [
        (part, cut_out(clips, part.places)[1])
        for part in _parts_of(clips.skeleton, clips.dimensions)
    ]
    return [(part, seen) for part, seen in found if seen.sum() >= 2]


def _parts_of(skeleton: Skeleton, dimensions: int) -> list[Part]:
    """All but the fingers and the face, and then each hand. Empty if there is nothing to split."""
    anatomy = skeleton.anatomy
    if not any(hand.side for hand in anatomy.hands):
        return []
    # A stub of one finger and a thumb, as many rigs have, stays with the body.
    sides = {hand.side for hand in recipe_for(skeleton, dimensions).hands}
    hands = [hand for hand in anatomy.hands if hand.side in sides]
    parts = [_part(skeleton, _own_joints(hand.joints), hand.side) for hand in hands]
    # Without a body, the first part tells where the hands are from one another.
    fingers = {at for hand in hands for name, at in hand.joints.items() if name != "wrist"}
    left_out = fingers if anatomy.kind == "body" else set()
    rest = {n: at for at, n in enumerate(skeleton.joints) if not (at in left_out or is_boneless(n))}
    first, others = _part(skeleton, rest, ""), [part for part in parts if part]
    return [first, *others] if first and others else []


def _own_joints(joints: dict[str, int]) -> dict[str, int]:
    """In the order of `hand21`, so that a hand is read alike on every skeleton."""
    return {name: joints[name] for name in (*PRESETS["hand21"].joints, "palm") if name in joints}


def _part(skeleton: Skeleton, joints: dict[str, int], side: str) -> Part | None:
    """None if no bone joins two of the joints."""
    names = {place: name for name, place in joints.items()}
    bones = [(names[a], names[b]) for a, b in skeleton.bones if a in names and b in names]
    if not bones:
        return None
    bones.sort(key=lambda bone: list(joints).index(bone[1]))
    own = Skeleton(joints, bones, kind="hand" if side else skeleton.kind)
    return Part(np.array(list(joints.values()), np.intp), own, side)


def cut_out(clips: Clips, places: NDArray[np.intp]) -> tuple[Clips, NDArray[np.bool_]]:
    """Those joints in the clips that show them, and which clips those are."""
    views = [(joints[:, places], axis, sign, fps) for joints, axis, sign, fps in clips.views]
    seen = shows(clips.views, len(clips.skeleton.joints), places.tolist())
    return replace(clips, views=[v for v, keep in zip(views, seen, strict=True) if keep]), seen


def require_a_part_in_each_clip(seen: NDArray[np.bool_], first: int) -> None:
    """`seen` is `(parts, clips)`, and `first` the number of the first clip."""
    if len(empty := np.flatnonzero(~seen.any(axis=0))):
        raise ValueError(f"clip {first + empty[0]} shows none of the joints that the model reads")


def prior_shares(clips: Clips, sides: list[str]) -> NDArray[np.float64]:
    """The parts' shares before learning: the mean weight that a search for each clip gives them.

    `sides` names each part's hand, and is "" for the body.
    """
    recipe = recipe_for(clips.skeleton, clips.dimensions)
    shares = []
    for at in range(0, len(clips), math.ceil(len(clips) / _CLIPS_FOR_THE_PRIOR)):
        joints, _, _, fps = clips.views[at]
        clip = PoseSequence(joints, clips.skeleton, fps=fps, up=clips.up_of(at))
        factors = hand_factors(recipe, METHODS["motion"].described(clip), None)
        by_side = {hand.side: f for hand, f in zip(recipe.hands, factors, strict=True)}
        weights = np.array([by_side.get(side, 1.0) for side in sides]) + _LEAST_SHARE
        shares.append(weights / weights.sum())
    return np.asarray(np.mean(shares, axis=0))


def learn_shares(
    scores: Floats, seen: NDArray[np.bool_], wanted: Floats, prior: NDArray[np.float64]
) -> Floats:
    """The blend of the parts' held-out `(parts, clips, classes)` scores that fits best."""
    # Where a part is out of view the others stand in for it, so it is judged only where it is seen.
    scores = np.where(seen[..., None], scores, blended(scores, seen, prior.astype(np.float32)))
    pull = _PRIOR_STRENGTH * np.eye(len(prior))
    system = np.vstack([scores.reshape(len(prior), wanted.size).T, pull])
    shares = nnls(system, np.append(wanted, pull @ prior))[0] + _LEAST_SHARE
    return np.asarray(shares / shares.sum(), np.float32)
