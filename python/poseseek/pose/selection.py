"""Picks, drops and renames the joints of a skeleton."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from poseseek.pose.anatomy.individuals import without_number
from poseseek.pose.bones import derived_bones
from poseseek.pose.joining import individual_skeletons, joined
from poseseek.pose.layouts import with_count
from poseseek.pose.skeleton import Skeleton, joints_without_bones

Names = str | Sequence[str]


class Selection(NamedTuple):
    """Joints or parts to keep (None for all), those to drop, and (old, new) names."""

    pick: tuple[str, ...] | None
    drop: tuple[str, ...]
    rename: tuple[tuple[str, str], ...]

    @staticmethod
    def of(pick: Names | None, drop: Names | None, rename: Mapping[str, str] | None) -> "Selection":
        if rename is not None and not isinstance(rename, Mapping):
            raise TypeError(f"rename must be a dict from old names to new ones, got {rename!r}")
        old, new = (_texts(each, "rename") for each in (rename or {}, (rename or {}).values()))
        return Selection(
            None if pick is None else _texts(pick, "pick"),
            () if drop is None else _texts(drop, "drop"),
            tuple(zip(old, new, strict=True)),
        )

    def unknown_to(self, skeleton: Skeleton) -> list[str]:
        """The names in it that the skeleton lacks."""
        named = [name for name in (*(self.pick or ()), *self.drop) if not _places(skeleton, name)]
        return named + [old for old, _ in self.rename if not _called(skeleton, old)]

    def of_skeleton(self, skeleton: Skeleton) -> tuple[Skeleton, list[int]]:
        """The new skeleton, and where its joints are in the old one. Unknown names are ignored."""
        picked: Iterable[int] = range(len(skeleton.joints))
        if self.pick is not None:
            picked = dict.fromkeys(at for name in self.pick for at in _places(skeleton, name))
        dropped = {at for name in self.drop for at in _places(skeleton, name)}
        kept = [place for place in picked if place not in dropped]
        if len(kept) < 2:
            raise ValueError(
                f"pick and drop must leave two or more of the joints "
                f"({', '.join(skeleton.joints)}), got {len(kept)}"
            )
        renamed = {at: new for old, new in self.rename for at in _called(skeleton, old)}
        if not renamed and kept == list(range(len(skeleton.joints))):
            return skeleton, kept
        if skeleton.anatomy.individuals:
            return _of_several(skeleton, kept, renamed)
        names = {place: renamed.get(place, skeleton.joints[place]) for place in kept}
        return _skeleton_of(names, skeleton), kept


def _texts(names: str | Iterable[str], what: str) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)
    if not all(isinstance(name, str) and name for name in listed):
        raise TypeError(f"{what} takes the names of joints, got {listed!r:.80}")
    return listed


def _called(skeleton: Skeleton, name: str) -> list[int]:
    """The joint of this name, or among several individuals that of each."""
    if name in skeleton:
        return [skeleton.index(name)]
    individuals = zip(individual_skeletons(skeleton), skeleton.anatomy.individuals, strict=True)
    return [span[own.index(name)] for own, span in individuals if name in own]


def _of_several(
    old: Skeleton, kept: list[int], renamed: dict[int, str]
) -> tuple[Skeleton, list[int]]:
    """Each individual's joints stay side by side. One who is left alone loses its number."""
    skeletons, places = [], []
    for own, span in zip(individual_skeletons(old), old.anatomy.individuals, strict=True):
        names = {at - span.start: own.joints[at - span.start] for at in kept if at in span}
        if len(names) == 1:
            raise ValueError(
                "pick and drop must leave an individual two or more joints, or none, got only "
                + old.joints[span[next(iter(names))]]
            )
        for at in names:
            if new := renamed.get(span[at]):
                names[at] = without_number(new) or new
        if names:
            skeletons.append(_skeleton_of(names, own))
            places += [span[at] for at in names]
    return joined(tuple(skeletons)) if len(skeletons) > 1 else skeletons[0], places


def _places(skeleton: Skeleton, name: str) -> tuple[int, ...]:
    """A joint's own name wins over a part's: "head" is one joint where there is one."""
    if name in skeleton.joints:
        return (skeleton.index(name),)
    if any(name in own.joints for own in individual_skeletons(skeleton)):
        return tuple(_called(skeleton, name))
    try:
        return skeleton.anatomy.joints_of(name)
    except ValueError:
        return ()


def _bridged_bones(names: dict[int, str], old: Skeleton) -> list[tuple[str, str]]:
    """A bone whose start is gone starts from the nearest joint before that."""
    parents = {end: start for start, end in reversed(old.bones)}
    bones = []
    for start, end in old.bones:
        passed = {end}
        while start not in names and start not in passed:
            passed.add(start)
            start = parents.get(start, start)
        if start in names and end in names and start != end:
            bones.append((names[start], names[end]))
    return list(dict.fromkeys(bones))


def _skeleton_of(names: dict[int, str], old: Skeleton) -> Skeleton:
    """`names` are those of the joints that stay, by their old places."""
    joints, kind = list(names.values()), old.arguments().get("kind")
    if len(set(joints)) < len(joints):
        repeated = next(joint for joint in joints if joints.count(joint) > 1)
        raise ValueError(f"rename must leave each joint a name of its own, got {repeated!r} twice")
    for layout in with_count(len(joints)):
        if list(layout.joints) == joints and kind is None:
            return layout
    bones = _bridged_bones(names, old)
    # Bones that were made from the old names are made again from the new ones.
    if not bones or _has_derived_bones(old):
        unused = joints_without_bones(old)
        still_unused = frozenset(
            at for at, place in enumerate(names) if place in unused and names[place] in old.joints
        )
        derived = derived_bones(joints, (), still_unused)
        tied = {joint for bone in derived for joint in bone}
        renamed = set(joints) - set(old.joints) - tied
        bones = derived + [bone for bone in bones if bone[1] in renamed]
    labels = [old.labels[place] for place in names]
    return Skeleton(joints, bones or [joints[:2]], kind=kind, labels=labels)


def _has_derived_bones(skeleton: Skeleton) -> bool:
    joints = skeleton.joints
    own = {(joints[start], joints[end]) for start, end in skeleton.bones}
    unused = joints_without_bones(skeleton)
    return skeleton.name is None and own == set(derived_bones(joints, (), unused))
