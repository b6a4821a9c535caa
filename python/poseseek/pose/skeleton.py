"""Named joints and the bones between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Integral

from poseseek.pose.presets import PRESETS


class Skeleton:
    """Joint names, and bones as pairs of names or indices. Immutable and hashable.

    Two skeletons are equal when their joints and bones are; `name` is only a label. Joints are
    found whatever the case of their letters, since file formats do not agree on it.
    """

    __slots__ = ("_bones", "_hash", "_indices", "_joints", "_name")

    def __init__(
        self,
        joints: Iterable[str],
        bones: Iterable[Sequence[str | int]],
        *,
        name: str | None = None,
    ) -> None:
        if isinstance(joints, str) or not isinstance(joints, Iterable):
            raise TypeError(f"joints must be a list of names, got {joints!r}")
        names = tuple(joints)
        for joint in names:
            if not isinstance(joint, str) or not joint:
                raise TypeError(f"joint names must be non-empty strings, got {joint!r}")
        self._joints = tuple(map(str, names))
        self._indices = {joint: index for index, joint in enumerate(self._joints)}
        if len(self._indices) < len(names):
            repeated, count = Counter(self._joints).most_common(1)[0]
            raise ValueError(f"joint names must be unique, got {repeated!r} {count} times")
        folded = Counter(joint.lower() for joint in self._joints)
        unique = {
            joint.lower(): at for joint, at in self._indices.items() if folded[joint.lower()] == 1
        }
        self._indices = unique | self._indices
        self._bones = tuple(map(self._bone, bones))
        if not self._bones:
            raise ValueError("a skeleton needs at least one bone, got none")
        self._name = name
        self._hash = hash((self._joints, self._bones))

    def _bone(self, ends: Sequence[str | int]) -> tuple[int, int]:
        if isinstance(ends, str) or not hasattr(ends, "__len__") or len(ends) != 2:
            raise ValueError(f"a bone must be a pair of joints, got {ends!r}")
        start, end = map(self.index, ends)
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
    def bones(self) -> tuple[tuple[int, int], ...]:
        """Pairs of joint indices; a bone points from the first to the second."""
        return self._bones

    @property
    def name(self) -> str | None:
        return self._name

    def index(self, joint: str | int) -> int:
        """The position of a joint that is given by name or by index."""
        if isinstance(joint, str) and joint in self:
            return self._indices.get(joint, self._indices.get(joint.lower(), 0))
        if isinstance(joint, Integral) and 0 <= int(joint) < len(self._joints):
            return int(joint)
        raise ValueError(
            f"expected a joint's name ({', '.join(self._joints)}) or an index below "
            f"{len(self._joints)}, got {joint!r}"
        )

    def __contains__(self, joint: object) -> bool:
        return isinstance(joint, str) and (joint in self._indices or joint.lower() in self._indices)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Skeleton):
            return NotImplemented
        return self is other or (self._joints, self._bones) == (other._joints, other._bones)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        # The hash of a string differs between processes, so it must not travel.
        return _rebuild, (self._joints, self._bones, self._name)

    def __repr__(self) -> str:
        label = f"{self._name}: " if self._name else ""
        return f"<Skeleton {label}{len(self._joints)} joints, {len(self._bones)} bones>"


def _rebuild(joints: Iterable[str], bones: Iterable[Sequence[int]], name: str | None) -> Skeleton:
    return Skeleton(joints, bones, name=name)


@cache
def _preset(name: str) -> Skeleton:
    return Skeleton(*PRESETS[name], name=name)


def as_skeleton(skeleton: Skeleton | str) -> Skeleton:
    """Accept a Skeleton or a preset's name."""
    if isinstance(skeleton, Skeleton):
        return skeleton
    if isinstance(skeleton, str):
        return Skeleton.preset(skeleton)
    raise TypeError(f"skeleton must be a Skeleton or a preset's name, got {skeleton!r}")
