"""Body parts, recognised by the names of their joints."""

import re
from functools import lru_cache

from poseseek.pose.presets import FINGERS
from poseseek.pose.skeleton import Skeleton

# A bone belongs to the joint at which it ends, so the upper arm comes with the elbow.
_HAND = {"wrist", "hand", *FINGERS}
_FOOT = {"ankle", "foot", "heel", "toe", "toes"}
_LIMBS = {
    "arm": {"arm", "upperarm", "lowerarm", "forearm", "elbow", *_HAND},
    "leg": {"leg", "upperleg", "lowerleg", "thigh", "knee", "shin", "calf", *_FOOT},
}
_HEAD = {"head", "nose", "eye", "ear", "mouth", "face"}
_TRUNK = {"pelvis", "spine", "chest", "neck", "shoulder", "hip", "collar", "torso"}
_NOUNS = {"palm", *_LIMBS["arm"], *_LIMBS["leg"], *_HEAD, *_TRUNK} - {*FINGERS}
_PLACES = ("upper", "middle", "mid", "lower")
# What may follow "middle" in a finger's name; after any other word it only tells a place.
_OF_A_FINGER = re.compile(
    r"(finger|mcp|pip|dip|tip|end|base|knuckle|metacarpal|proximal|intermediate|distal)?\d*"
)
_SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])|(Left|Right)(?![a-z])|(LEFT|RIGHT)")
_OTHER_SIDE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_OTHER_SIDE |= {right: left for left, right in _OTHER_SIDE.items()}


def swap_sides(joint: str) -> str:
    """The name with the words left and right swapped."""
    return _SIDE.sub(lambda side: _OTHER_SIDE[side[0]], joint)


def other_side(joint: str, skeleton: Skeleton) -> str:
    """The joint whose name differs by left and right, or by L and R; else the joint itself."""
    letters = (
        joint[:at] + _OTHER_SIDE[letter] + joint[at + 1 :]
        for at, letter in enumerate(joint)
        if letter in "LRlr"
    )
    names = swap_sides(joint), *letters
    return next(
        (
            skeleton.joints[skeleton.index(name)]
            for name in names
            if name != joint and name in skeleton
        ),
        joint,
    )


def _side_and_kind(joint: str) -> tuple[str, str]:
    """The kind is the word that names a part, wherever it stands: "arm" in "left_upper_arm"."""
    words = joint.lower().split("_")
    side = next((word for word in words if word in ("left", "right")), "")
    first, *rest = [word for word in words if word != side] or [""]
    is_place = first == "middle" and rest and not _OF_A_FINGER.fullmatch(rest[0])
    if first in FINGERS and not is_place and _LIMBS["leg"].isdisjoint(rest):
        return side, first
    # In "back_paw" or "paw_back", "back" only tells a place too.
    is_torso = rest in (["back"], ["body"]) and first in _PLACES if rest else first == "back"
    nouns = (word for word in (first, *rest) if word in _NOUNS)
    return side, next(nouns, "torso" if is_torso else "")


def main_part(joint: str) -> str:
    """A limb, the head, the trunk, a finger or the palm; for another name, the joint itself."""
    side, kind = _side_and_kind(joint)
    for limb, kinds in _LIMBS.items():
        if side and kind in kinds:
            return f"{side} {limb}"
    if kind in FINGERS:
        return kind
    if kind in ("wrist", "palm"):
        return "palm"
    return "head" if kind in _HEAD else "trunk" if kind in _TRUNK else joint


def _parts_with(joint: str) -> list[str]:
    side, kind = _side_and_kind(joint)
    part = main_part(joint)
    parts = [] if part == joint and part not in ("head", "palm") else [part]
    if part.endswith(" arm"):
        parts += ["arms", "upper body", *([f"{side} hand", "hands"] if kind in _HAND else [])]
    elif part.endswith(" leg"):
        parts += ["legs", "lower body", *([f"{side} foot", "feet"] if kind in _FOOT else [])]
    elif part in FINGERS:
        parts.append("fingers")
    elif part in ("head", "trunk"):
        parts.append("lower body" if kind in ("hip", "pelvis") else "upper body")
    return parts


@lru_cache(maxsize=256)
def body_parts(skeleton: Skeleton) -> dict[str, tuple[str, ...]]:
    """The parts that a skeleton has, such as "right arm" or "fingers", each with its joints."""
    parts: dict[str, tuple[str, ...]] = {}
    for joint in skeleton.joints:
        for part in _parts_with(joint):
            parts[part] = (*parts.get(part, ()), joint)
    if "fingers" in parts and (knuckles := _knuckles(skeleton, parts["fingers"])):
        parts["palm"] = (*parts.get("palm", ()), *knuckles)
    return parts


def _knuckles(skeleton: Skeleton, fingers: tuple[str, ...]) -> tuple[str, ...]:
    """The joints at which fingers start. The palm's bones end there, so they belong to it too."""
    bones = [(skeleton.joints[start], skeleton.joints[end]) for start, end in skeleton.bones]
    starts = {end for start, end in bones if start not in fingers}
    return tuple(
        joint
        for joint in fingers
        if joint in starts or (joint.lower().endswith("_mcp") and main_part(joint) != "thumb")
    )


def joints_of_part(skeleton: Skeleton, part: str) -> tuple[str, ...]:
    """The joints that a part's or a joint's name means. Case and `_` for a space do not matter."""
    parts = body_parts(skeleton)
    spelled = " ".join(re.split(r"[\s_-]+", str(part).strip().lower()))
    spelled = "trunk" if spelled == "torso" else spelled
    if spelled in parts:
        return parts[spelled]
    for joint in (part, spelled.replace(" ", "_")):
        if joint in skeleton:
            return (skeleton.joints[skeleton.index(joint)],)
    raise ValueError(
        f"expected a body part ({', '.join(parts) or 'this skeleton has none'}) or a joint "
        f"({', '.join(skeleton.joints)}), got {part!r}"
    )
