"""The one answer to what a skeleton is, which search, classifiers, readers and drawing all ask."""

import re
from collections.abc import Sequence
from functools import lru_cache

from poseseek.pose.anatomy import kinds
from poseseek.pose.anatomy.kinds import Hand, Kind
from poseseek.pose.anatomy.names import is_standard, translated
from poseseek.pose.anatomy.parts import main_part, parts_with
from poseseek.pose.anatomy.regions import Region, region_of
from poseseek.pose.anatomy.sides import sides_and_twins
from poseseek.pose.anatomy.words import places_by_name, side_and_rest


def _understood(names: Sequence[str]) -> int:
    """How much of a body or of hands these names show."""
    fingers = sum(len(hand.joints) for hand in kinds.hands_among(names))
    return 100 * kinds.count_limb_bones(names) + fingers


def _standard_names(joints: Sequence[str]) -> list[str]:
    """Translating names that are ours already can spoil them, so it must show more to be kept."""
    places = places_by_name(joints)
    lowered = [
        joint.lower()
        if places.get(joint.lower()) == place and is_standard(joint.lower())
        else joint
        for place, joint in enumerate(joints)
    ]
    names = max(lowered, translated(joints), key=_understood)
    for place, name in enumerate(names):
        side, rest = side_and_rest(name)
        if side and rest == "hand_wrist" and f"{side}_hand_root" not in names:
            names[place] = f"{side}_hand_root"
    return names


def _without_side(names: list[str], hand: Hand) -> list[str]:
    """A hand on its own has the names of `hand21`, whichever side its file says it is."""
    plain = {place: name for name, place in hand.joints.items()}
    renamed = [plain.get(place, name) for place, name in enumerate(names)]
    return renamed if len(set(renamed)) == len(renamed) else names


class Anatomy:
    """What a skeleton's joints are. Joints are given by their places in the skeleton.

    Attributes:
        kind: "body", "hand", "animal" or "other". It decides what search measures.
        names: each joint's standard name, such as "left_wrist", or its own if it has none.
        hands: those that have fingers, on a body or on their own.
        sides: for each joint, "left", "right" or "".
        twins: for each joint, the one on the other side, or else itself.
        main_parts: for each joint, such as "left arm" or "thumb", or else its own name.
        parts: the joints of each part that `parts=` can name. Parts overlap.
        is_like_a_person: false for an animal without arms, whose joints have no human places.
        regions: for each point of a person, roughly where it is; None if that is not known.
        individuals: the joints of each, if `together` joined several; else empty.
    """

    individuals: tuple[range, ...] = ()

    def __init__(self, joints: Sequence[str], kind: Kind | None) -> None:
        names = _standard_names(joints)
        self.hands = kinds.hands_among(names)
        self.kind = kind or kinds.kind_of(names, self.hands)
        if self.kind == "hand" and len(self.hands) == 1:
            names = _without_side(names, self.hands[0])
            self.hands = kinds.hands_among(names)
        self.names = tuple(names)
        self._joints = tuple(joints)
        self._own_places = places_by_name(joints)
        self._places = places_by_name(names)
        self.sides, self.twins = sides_and_twins(names, self._places)
        # The words of a joint's own name come first: a rig's "left_upper_arm" is at the shoulder,
        # yet its user means the arm. On a lone hand the fingers are the parts, whatever its side.
        telling = [
            own if main_part(own) and self.kind != "hand" else name
            for own, name in zip(joints, names, strict=True)
        ]
        self.main_parts = tuple(main_part(n) or own for n, own in zip(telling, joints, strict=True))
        parts: dict[str, list[int]] = {}
        for place, spellings in enumerate(zip(telling, joints, strict=True)):
            for part in dict.fromkeys(part for name in spellings for part in parts_with(name)):
                parts.setdefault(part, []).append(place)
        self.parts = {part: tuple(places) for part, places in parts.items()}
        self.is_like_a_person = self.kind != "animal" or kinds.has_arms(names)
        self.regions: tuple[Region | None, ...] = tuple(
            region_of(name) if self.is_like_a_person else None for name in names
        )

    def __contains__(self, name: str) -> bool:
        """Whether a joint has this standard name."""
        return name in self._places

    def index(self, name: str) -> int:
        """The place of the joint that has this standard name."""
        return self._places[name]

    def find(self, name: str) -> int | None:
        """The place of a joint by its own name or else its standard one, in any letter case."""
        spellings = (name, name.lower())
        found = (p[n] for p in (self._own_places, self._places) for n in spellings if n in p)
        return next(found, None)

    def places_of(self, other: "Anatomy") -> list[int | None]:
        """For each of another skeleton's joints, the same joint in this one, if it has it."""
        by_standard = [self._places.get(n, self._places.get(n.lower())) for n in other.names]
        taken = set(by_standard)
        by_own = (self._own_places.get(joint.lower()) for joint in other._joints)
        return [
            own if standard is None and own not in taken else standard
            for standard, own in zip(by_standard, by_own, strict=True)
        ]

    def joints_of(self, part: str) -> tuple[int, ...]:
        """The joints that a part's or a joint's name means. Case and `_` for a space are free."""
        spelled = " ".join(re.split(r"[\s_-]+", str(part).strip().lower()))
        spelled = "trunk" if spelled == "torso" else spelled
        if spelled in self.parts:
            return self.parts[spelled]
        for joint in (str(part), spelled.replace(" ", "_")):
            if (place := self.find(joint)) is not None:
                return (place,)
        raise ValueError(
            f"expected a body part ({', '.join(self.parts) or 'this skeleton has none'}) or a "
            f"joint ({', '.join(self._joints)}), got {part!r}"
        )


@lru_cache(maxsize=256)
def anatomy_of(joints: tuple[str, ...], kind: Kind | None = None) -> Anatomy:
    """`kind` is the user's word for it, if they gave one."""
    return Anatomy(joints, kind)
