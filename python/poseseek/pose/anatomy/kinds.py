"""Whether joints make a body, a hand or an animal, told from their standard names."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from poseseek.pose.anatomy.words import SIDES, side_and_rest, words
from poseseek.pose.presets import FINGERS, PRESETS

Kind = Literal["body", "hand", "animal", "other"]
KINDS: tuple[Kind, ...] = get_args(Kind)

LIMB_BONES = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
HAND_JOINTS = {*PRESETS["hand21"].joints, "palm", "hand_root"}
_ANIMAL_WORDS = ("paw", "wing", "snout", "hoof", "beak", "hindleg", "foreleg", "hindpaw")
# A person's rig may have a pony tail or a coat tail.
_NOT_BEFORE_A_TAIL = ("pony", "pig", "hair", "coat", "shirt")


class Hand(NamedTuple):
    """One hand of a skeleton."""

    # "left", "right", or "" for a hand on its own.
    side: str
    # By the names of `hand21`, such as "index_tip": the joint's place in the skeleton.
    joints: dict[str, int]


def hands_among(names: Sequence[str]) -> tuple[Hand, ...]:
    """The hands with two fingers or more. The lone thumbs of body trackers are no hands."""
    by_side: dict[str, dict[str, int]] = {side: {} for side in ("", *SIDES)}
    for place, name in enumerate(names):
        side, rest = side_and_rest(name)
        if rest in HAND_JOINTS:
            by_side[side][rest] = place
    return tuple(
        Hand(side, joints | {"wrist": joints["hand_root"]} if "hand_root" in joints else joints)
        for side, joints in by_side.items()
        if len({joint.partition("_")[0] for joint in joints} & set(FINGERS)) >= 2
    )


def count_limb_bones(names: Collection[str]) -> int:
    return sum(
        f"{side}_{start}" in names and f"{side}_{end}" in names
        for side in SIDES
        for start, end in LIMB_BONES
    )


def has_arms(names: Collection[str]) -> bool:
    return any(f"{side}_elbow" in names and f"{side}_wrist" in names for side in SIDES)


def _has_tail(spelled: list[list[str]]) -> bool:
    return any(
        word.startswith("tail") and word != "tailbone" and before not in _NOT_BEFORE_A_TAIL
        for name in spelled
        for before, word in pairwise(["", *name])
    )


def kind_of(names: Sequence[str], hands: Sequence[Hand]) -> Kind:
    spelled = list(map(words, names))
    every_word = {word for name in spelled for word in name}
    if has_arms(names):  # an ape or a rat may have wrists, but a rig with fingers is a character
        is_animal = _has_tail(spelled) and not hands
    else:
        is_animal = _has_tail(spelled) or any(w.startswith(_ANIMAL_WORDS) for w in every_word)
    if is_animal:
        return "animal"
    if count_limb_bones(names) >= 2:
        return "body"
    has_fingers = hands or {"thumb", "index"} <= every_word
    return "hand" if has_fingers and "shoulder" not in every_word else "other"
