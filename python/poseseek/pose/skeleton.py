"""Named joints and the bones between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Integral
from typing import Any

from poseseek._checks import one_of
from poseseek.pose.anatomy import KINDS, Anatomy, Kind, anatomy_of
from poseseek.pose.anatomy.individuals import several_of
from poseseek.pose.anatomy.words import place_in, places_by_name
from poseseek.pose.presets import PRESETS


class Skeleton:
    """Joint names, and bones as pairs of names or indices. Immutable and hashable.

    Two skeletons are equal when their joints and bones are; `name` and `labels` may differ. Joints
    are found whatever the case of their letters, since file formats do not agree on it.

    Args:
        kind: "body", "hand", "animal" or "other", where the joints' names would mislead. It decides
            what search measures, and is part of the skeleton's equality.
        labels: what a file calls the joints, where that differs. They can be found by these too.

    Example:
        >>> mouse = Skeleton(["nose", "neck", "tail"], [("neck", "nose"), ("neck", "tail")])
        >>> mouse.kind, mouse.bones
        ('animal', ((1, 0), (1, 2)))
    """

    __slots__ = (
        "_anatomy",
        "_bones",
        "_hash",
        "_indices",
        "_joints",
        "_labels",
        "_name",
        "_stated_kind",
    )

    def __init__(
        self,
        joints: Iterable[str],
        bones: Iterable[Sequence[str | int]],
        *,
        name: str | None = None,
        kind: Kind | None = None,
        labels: Iterable[str] | None = None,
    ) -> None:
        if isinstance(joints, str) or not isinstance(joints, Iterable):
            raise TypeError(f"joints must be a list of names, got {joints!r}")
        names = tuple(joints)
        for joint in names:
            if not isinstance(joint, str) or not joint:
                raise TypeError(f"joint names must be non-empty strings, got {joint!r}")
        self._joints = tuple(map(str, names))
        if len(set(self._joints)) < len(names):
            repeated, count = Counter(self._joints).most_common(1)[0]
            raise ValueError(f"joint names must be unique, got {repeated!r} {count} times")
        self._labels = self._joints if labels is None else tuple(map(str, labels))
        if len(self._labels) != len(names):
            raise ValueError(f"expected {len(names)} labels, got {len(self._labels)}")
        self._indices = places_by_name(self._joints)
        self._bones = tuple(map(self._bone, bones))
        if not self._bones:
            raise ValueError("a skeleton needs at least one bone, got none")
        self._name = name
        if kind is not None:
            one_of(kind, "kind", KINDS)
        self._stated_kind = kind
        self._anatomy: Anatomy | None = None
        self._hash = hash((self._joints, self._bones))

    def _bone(self, ends: Sequence[str | int]) -> tuple[int, int]:
        if isinstance(ends, str) or not hasattr(ends, "__len__") or len(ends) != 2:
            raise ValueError(f"a bone must be a pair of joints, got {ends!r}")
        start, end = map(self._own_index, ends)
        if start == end:
            raise ValueError(f"a bone must join two different joints, got {tuple(ends)!r}")
        return start, end

    @staticmethod
    def preset(name: str) -> "Skeleton":
        """The skeleton of a common tracker, such as `"kinect20"`."""
        if name.lower() not in PRESETS:
            raise ValueError(f"the skeleton must be one of {', '.join(PRESETS)}, got {name!r}")
        return _preset(name.lower())

    @property
    def joints(self) -> tuple[str, ...]:
        return self._joints

    @property
    def labels(self) -> tuple[str, ...]:
        """What the file that it was read from calls the joints; else their names."""
        return self._labels

    @property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """Pairs of joint indices; a bone points from the first to the second."""
        return self._bones

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def anatomy(self) -> Anatomy:
        """What the joints are: their standard names, sides and parts."""
        if self._anatomy is None:
            several = several_of(self._joints, self._stated_kind)
            boneless = joints_without_bones(self)
            labels = () if self._labels == self._joints else self._labels
            self._anatomy = several or anatomy_of(self._joints, self._stated_kind, boneless, labels)
        return self._anatomy

    @property
    def kind(self) -> Kind:
        """As stated, or else as the joints' names show."""
        return self.anatomy.kind

    def arguments(self) -> dict[str, Any]:
        """The constructor's, as values that JSON can hold; `kind` only if it was stated."""
        stated = {"kind": self._stated_kind} if self._stated_kind else {}
        return {"joints": self._joints, "bones": self._bones, "name": self._name, **stated}

    def index(self, joint: str | int) -> int:
        """The position of a joint, by its name, its standard name, its label or its index."""
        if isinstance(joint, str) and not self._is_own(joint):
            found = self.anatomy.find(joint)
            joint = joint if found is None else found
        return self._own_index(joint)

    def _is_own(self, joint: str) -> bool:
        return place_in(self._indices, joint) is not None

    def _own_index(self, joint: str | int) -> int:
        if isinstance(joint, str) and (place := place_in(self._indices, joint)) is not None:
            return place
        if isinstance(joint, Integral) and 0 <= int(joint) < len(self._joints):
            return int(joint)
        raise ValueError(
            f"expected a joint's name ({', '.join(self._joints)}) or an index below "
            f"{len(self._joints)}, got {joint!r}"
        )

    def __contains__(self, joint: object) -> bool:
        return isinstance(joint, str) and (
            self._is_own(joint) or self.anatomy.find(joint) is not None
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Skeleton):
            return NotImplemented
        if self is other:
            return True
        if (self._joints, self._bones) != (other._joints, other._bones):
            return False
        return self._stated_kind == other._stated_kind or self.kind == other.kind

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        # The hash of a string differs between processes, so it must not travel.
        return _rebuild, (self._joints, self._bones, self._name, self._stated_kind, self._labels)

    def __repr__(self) -> str:
        label = f"{self._name}: " if self._name else ""
        return f"<Skeleton {label}{len(self._joints)} joints, {len(self._bones)} bones>"


def _rebuild(
    joints: Iterable[str],
    bones: Iterable[Sequence[int]],
    name: str | None,
    kind: Kind | None = None,
    labels: Iterable[str] | None = None,
) -> Skeleton:
    """Unpickle. A model that release 0.1.0 pickled has no kind or labels."""
    return Skeleton(joints, bones, name=name, kind=kind, labels=labels)


@cache
def _preset(name: str) -> Skeleton:
    return Skeleton(*PRESETS[name], name=name)


def joints_without_bones(skeleton: Skeleton) -> frozenset[int]:
    return frozenset(range(len(skeleton.joints))).difference(*skeleton.bones)


def as_skeleton(skeleton: Skeleton | str) -> Skeleton:
    """Accept a Skeleton or a preset's name."""
    if isinstance(skeleton, Skeleton):
        return skeleton
    if isinstance(skeleton, str):
        return Skeleton.preset(skeleton)
    raise TypeError(f"skeleton must be a Skeleton or a preset's name, got {skeleton!r}")
