"""Bones for points that come without a skeleton.

The names decide, never their order or the motion, so that files with the same points get the same
bones. Only markers that are not seen are left out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from poseseek._ordering import natural_order
from poseseek.pose.anatomy import Anatomy, anatomy_of
from poseseek.pose.anatomy.animals import outline
from poseseek.pose.anatomy.names import is_standard
from poseseek.pose.anatomy.regions import Region, is_boneless
from poseseek.pose.anatomy.words import side_and_rest
from poseseek.pose.presets import PRESETS

Bone = tuple[str, str]


def _finger_parents() -> dict[str, str]:
    parents: dict[str, str] = {}
    for start, end in PRESETS["hand21"].bones:
        parents[end] = f"{start} {parents[start]}" if start in parents else "hand_root wrist palm"
    return parents


# What each joint hangs from: the first that the file has, on the same side or in the middle.
_PARENTS = _finger_parents() | {
    "spine": "pelvis",
    "chest": "spine pelvis",
    "neck": "chest spine pelvis",
    "upper_neck": "neck",
    "head": "upper_neck neck chest",
    "nose": "neck head",
    "eye": "nose head",
    "ear": "eye nose head",
    "shoulder": "neck chest",
    "elbow": "shoulder",
    "wrist": "elbow",
    "hand": "wrist",
    "palm": "wrist",
    "hand_tip": "hand wrist",
    "thumb": "wrist",
    "index": "wrist",
    "little": "wrist",
    "hip": "pelvis",
    "knee": "hip",
    "ankle": "knee",
    "heel": "ankle",
    "foot": "ankle",
    "big_toe": "ankle",
    "small_toe": "big_toe ankle",
}
# Regions of markers, from the trunk outwards.
_CHAINS = (
    ("pelvis", "chest", "head"),
    ("pelvis", "chest", "shoulder", "upper_arm", "elbow", "forearm", "wrist", "hand"),
    ("pelvis", "hip", "thigh", "knee", "shank", "ankle", "foot"),
)
_TRUNK = _CHAINS[0]


def _anatomical(joints: Sequence[str]) -> list[Bone]:
    present, bones = set(joints), []
    for joint in joints:
        side, part = side_and_rest(joint)
        options = (n for p in _PARENTS.get(part, "").split() for n in (f"{side}_{p}", p))
        if parent := next((option for option in options if option in present), None):
            bones.append((parent, joint))
    ends = {end for _, end in bones}
    # Without a neck or a pelvis, the shoulders and hips make the trunk.
    trunk = [(f"left_{p}", f"right_{p}") for p in ("shoulder", "hip") if f"left_{p}" not in ends]
    if not {"left_shoulder", "left_hip"} <= ends or "neck" not in ends:
        trunk += [(f"{side}_shoulder", f"{side}_hip") for side in ("left", "right")]
    return bones + [bone for bone in trunk if present.issuperset(bone)]


def _between_markers(places: dict[str, Region], attached: set[str]) -> Iterator[Bone]:
    """Ties each marker to one in the nearest region towards the trunk, taking those in turn."""
    members = defaultdict(list)
    for joint, (side, region, _) in places.items():
        members["" if region in _TRUNK else side, region].append(joint)
    for (side, region), joints in members.items():
        chain = next(chain for chain in _CHAINS if region in chain)
        inner = (("" if r in _TRUNK else side, r) for r in reversed(chain[: chain.index(region)]))
        anchors = next((members[place] for place in inner if place in members), None)
        if anchors is None:
            yield from (bone for bone in pairwise(joints) if not attached.issuperset(bone))
            continue
        for turn, joint in enumerate(joints):
            near = [a for a in anchors if places[a][0] == places[joint][0]] or anchors
            if joint not in attached:
                yield near[turn % len(near)], joint


def _arbitrary_bones(joints: Sequence[str]) -> Iterator[Bone]:
    """Bones among points of unknown place: alike on both sides, and more than a tree has."""
    anatomy = anatomy_of(tuple(joints))
    twins = {
        joint: joints[twin]
        for joint, side, twin in zip(joints, anatomy.sides, anatomy.twins, strict=True)
        if side == "left" and joints[twin] != joint
    }
    paired = {*twins, *twins.values()}
    middle = [joint for joint in joints if joint not in paired]
    yield from pairwise(middle)
    yield from zip(middle, middle[max(2, (len(middle) + 1) // 2) :], strict=False)
    yield from twins.items()
    for side in (list(twins), list(twins.values())):
        if middle:
            yield from ((middle[turn % len(middle)], joint) for turn, joint in enumerate(side))
        else:
            yield from pairwise(side)


def _rig_bones(joints: Sequence[str], given: Sequence[Bone], human: list[Bone]) -> list[Bone]:
    """A human's bones skip the rig's own joints between ours, so they compare across rigs."""
    parents = {end: start for start, end in given}
    between: set[str] = set()
    for joint in filter(is_standard, joints):
        while joint not in between:
            between.add(joint)
            joint = parents.get(joint, joint)
    return human + [bone for bone in given if bone[1] not in between]


def derived_bones(
    joints: Sequence[str], given: Sequence[Bone] = (), unused: frozenset[int] = frozenset()
) -> list[Bone]:
    """Bones between named points. `given` are the file's own, and the `unused` places get none."""
    anatomy = anatomy_of(tuple(joints), None, unused)
    standard = dict(zip(joints, anatomy.names, strict=True))
    bones = _standard_bones(anatomy, [(standard[a], standard[b]) for a, b in given], unused)
    return [(joints[anatomy.index(start)], joints[anatomy.index(end)]) for start, end in bones]


def _standard_bones(anatomy: Anatomy, given: list[Bone], unused: frozenset[int]) -> list[Bone]:
    """As `derived_bones`, between standard names."""
    joints = anatomy.names
    used = (j for at, j in enumerate(joints) if at not in unused and not is_boneless(j))
    ordered = sorted(used, key=lambda j: (natural_order(j), j))
    if len(ordered) < 2:
        ordered = sorted(joints, key=natural_order)
    bones = _anatomical(ordered) if anatomy.is_like_a_person else []
    if anatomy.kind == "animal" and not given and (drawn := list(outline(ordered))):
        bones = drawn
    elif given:
        is_human = {("left_hip", "left_knee"), ("left_shoulder", "left_elbow")} <= set(bones)
        bones = _rig_bones(ordered, given, bones) if is_human else list(given)
    else:
        places = {j: place for j in ordered if (place := anatomy.regions[anatomy.index(j)])}
        attached = {joint for bone in bones for joint in bone}
        if not all(map(is_standard, places)):
            bones += _between_markers(places, attached)
        attached = {joint for bone in bones for joint in bone}
        if 2 * len(attached) < len(ordered) and len(attached) < 12:
            bones += _arbitrary_bones(ordered)
    once = {frozenset(bone): bone for bone in reversed(bones) if bone[0] != bone[1]}
    return list(reversed(once.values()))
