"""Body parts, recognised by the names of their joints."""

import re

from poseseek.pose.anatomy.words import side_among
from poseseek.pose.presets import FINGERS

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


def _side_and_noun(joint: str) -> tuple[str, str]:
    """The noun is the word that names a part, wherever it stands: "arm" in "left_upper_arm"."""
    words = joint.lower().split("_")
    side = side_among(words)
    first, *rest = [word for word in words if word != side] or [""]
    is_place = first == "middle" and rest and not _OF_A_FINGER.fullmatch(rest[0])
    if first in FINGERS and not is_place and _LIMBS["leg"].isdisjoint(rest):
        return side, first
    # In "back_paw" or "paw_back", "back" only tells a place too.
    is_torso = rest in (["back"], ["body"]) and first in _PLACES if rest else first == "back"
    nouns = (word for word in (first, *rest) if word in _NOUNS)
    return side, next(nouns, "torso" if is_torso else "")


def main_part(joint: str) -> str:
    """A limb, the head, the trunk, a finger or the palm; "" for another name."""
    side, noun = _side_and_noun(joint)
    # The lone "left_thumb" of a body tracker is only the end of its arm.
    if side and noun in FINGERS and joint.count("_") > 1:
        return f"{side} {noun}"
    for limb, nouns in _LIMBS.items():
        if side and noun in nouns:
            return f"{side} {limb}"
    if noun in FINGERS:
        return noun
    if noun in ("wrist", "palm"):
        return "palm"
    return "head" if noun in _HEAD else "trunk" if noun in _TRUNK else ""


def parts_with(joint: str) -> list[str]:
    """Its main part, and the larger and smaller ones that it belongs to."""
    side, noun = _side_and_noun(joint)
    part = main_part(joint)
    parts = [part] if part else []
    if side and part == f"{side} {noun}" and noun in FINGERS:
        parts += [f"{side} fingers", "fingers", f"{side} arm"]
    if f"{side} arm" in parts:
        parts += ["arms", "upper body", *([f"{side} hand", "hands"] if noun in _HAND else [])]
    elif part.endswith(" leg"):
        parts += ["legs", "lower body", *([f"{side} foot", "feet"] if noun in _FOOT else [])]
    elif part in FINGERS:
        # The palm's bones end at the knuckles, so those belong to it too.
        is_knuckle = joint.lower().endswith("_cmc" if part == "thumb" else "_mcp")
        parts += ["fingers", *["palm"] * is_knuckle]
    elif part in ("head", "trunk"):
        parts.append("lower body" if noun in ("hip", "pelvis") else "upper body")
    return parts
