"""The one answer to what a skeleton is, which search, classifiers, readers and drawing all ask."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from poseseek.pose.anatomy import animals, kinds
from poseseek.pose.anatomy.kinds import Hand, Kind
from poseseek.pose.anatomy.markers import with_stand_ins
from poseseek.pose.anatomy.names import is_standard, translated
from poseseek.pose.anatomy.parts import main_part, parts_with
from poseseek.pose.anatomy.regions import Region, regions_of
from poseseek.pose.anatomy.sides import sides_and_twins
from poseseek.pose.anatomy.spellings import names_from_labels
from poseseek.pose.anatomy.words import place_in, places_by_name, run_together, side_and_rest


def _amount_shown(names: Sequence[str]) -> int:
    """How much of a body or of hands these names show."""
    fingers = sum(len(hand.joints) for hand in kinds.hands_among(names))
    return 100 * kinds.count_limb_bones(names) + fingers


def _standard_names(joints: Sequence[str]) -> list[str]:
    """Keep the skeleton's own names, unless translating them identifies more limbs or fingers."""
    places = places_by_name(joints)
    lowered = [
        joint.lower()
        if places.get(joint.lower()) == place and is_standard(joint.lower())
        else joint
        for place, joint in enumerate(joints)
    ]
    names = max(lowered, names_from_labels(joints), key=_amount_shown)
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
        names: each joint's standard name, such as "left_wrist", or its own if it has none. The
            best marker at a joint has that joint's name.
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

    def __init__(
        self,
        joints: Sequence[str],
        kind: Kind | None,
        boneless: frozenset[int] = frozenset(),
        labels: Sequence[str] = (),
    ) -> None:
        names = _standard_names(joints)
        regions = regions_of(tuple(names))
        self.hands = kinds.hands_among(names)
        self.kind = kind or kinds.kind_of(names, self.hands)
        self.is_like_a_person = self.kind != "animal" or kinds.has_arms(names)
        if self.kind == "animal":
            names = animals.animal_names(names, self.is_like_a_person)
        elif kind in (None, "body"):
            names = with_stand_ins(names, boneless)
            self.kind = kind or kinds.kind_of(names, self.hands)
        if self.kind == "hand" and len(self.hands) == 1:
            names = _without_side(names, self.hands[0])
            self.hands = kinds.hands_among(names)
        self.names = tuple(names)
        self._joints, self._boneless, self._labels = tuple(joints), boneless, labels
        self._own_places = places_by_name(joints)
        self._places = places_by_name(names)
        self.sides, self.twins = sides_and_twins(names, self._places)
        self.regions = regions if self.is_like_a_person else (None,) * len(names)
        for_parts = list(map(self._name_for_parts, joints, names, self.regions))
        self.main_parts = tuple(
            "tail" if name == "tail" and self.kind == "animal" else main_part(name) or own
            for name, own in zip(for_parts, joints, strict=True)
        )
        parts: dict[str, list[int]] = {}
        for place, spellings in enumerate(zip(for_parts, joints, strict=True)):
            for part in dict.fromkeys(part for name in spellings for part in parts_with(name)):
                parts.setdefault(part, []).append(place)
            if self.main_parts[place] == "tail" and self.kind == "animal":
                parts.setdefault("tail", []).append(place)
        self.parts = {part: tuple(places) for part, places in parts.items()}

    def _name_for_parts(self, own: str, standard: str, region: Region | None) -> str:
        """The name that tells a joint's part.

        The words of its own name come first: a rig's "left_upper_arm" is at the shoulder, yet its
        user means the arm. A finger's joints go by their standard names.
        """
        if self.kind == "hand" or (is_standard(standard) and standard.count("_") > 1):
            return standard
        if self.kind == "animal" and (human := animals.counterpart(standard)):
            return human
        if main_part(own) or main_part(standard) or region is None:
            return own if main_part(own) else standard
        return f"{region.side}_{'shin' if region.name == 'shank' else region.name}".lstrip("_")

    def __contains__(self, name: str) -> bool:
        """Whether a joint has this standard name."""
        return name in self._places

    def index(self, name: str) -> int:
        """The place of the joint that has this standard name."""
        return self._places[name]

    def find(self, name: str) -> int | None:
        """The place of a joint by its own name, its standard one or its label, in any case."""
        tables = (self._own_places, self._places, self._label_places)
        return next((at for table in tables if (at := place_in(table, name)) is not None), None)

    @cached_property
    def _label_places(self) -> dict[str, int]:
        return places_by_name(self._labels)

    @cached_property
    def _places_as_translated(self) -> dict[str, int]:
        """By the names that the labels get before markers and the hierarchy correct them."""
        return {name: place for place, name in enumerate(translated(self._labels or self._joints))}

    def places_of(self, other: "Anatomy") -> list[int | None]:
        """For each of another skeleton's joints, the same joint in this one, if it has it."""
        # A model or an index of release 0.1.0 knows this file's points by those names.
        if len(self._joints) == len(other._joints) and set(self._joints) != set(other._joints):
            same_file = [self._places_as_translated.get(joint) for joint in other._joints]
            if None not in same_file:
                return same_file
        by_standard = [place_in(self._places, name) for name in other.names]
        plain = places_by_name([run_together(joint) for joint in self._joints])
        by_own = [
            self._own_places.get(joint, plain.get(run_together(joint))) for joint in other._joints
        ]
        # Within one set of points each meets itself, even if a better one stands for its joint.
        # Only "tail" changes its meaning with the other points.
        if None not in by_own and len(set(by_own)) == len(by_own):
            return [
                standard
                if standard is not None and (own in self._boneless or joint.lower() == "tail")
                else own
                for joint, standard, own in zip(other._joints, by_standard, by_own, strict=True)
            ]
        taken = set(by_standard)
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
def anatomy_of(
    joints: tuple[str, ...],
    kind: Kind | None = None,
    boneless: frozenset[int] = frozenset(),
    labels: tuple[str, ...] = (),
) -> Anatomy:
    """The anatomy of these joints, which is worked out only once.

    `kind` is the one that the user stated, if any. A marker that is `boneless` stands for no joint.
    `labels` are a file's own names for the joints.
    """
    return Anatomy(joints, kind, boneless, labels)
