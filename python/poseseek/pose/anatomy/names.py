"""Other programs' names for joints, in the words of `pose/presets.py`."""

import re
from collections import Counter
from collections.abc import Sequence

from poseseek.pose.anatomy.words import side_among, side_and_rest, words
from poseseek.pose.presets import FINGERS, PRESETS

# glTF exporters drop the colon after it, and a table may have no case to tell its end by.
_MIXAMO = re.compile(r"^mixamorig\d*", re.IGNORECASE)
_SIDES = {"left": "left", "right": "right", "l": "left", "r": "right"}
_FILLERS = ("joint", "jnt", "finger", "pose", "landmark", "landmarks")


def _aliases(table: str) -> dict[str, list[str]]:
    """Each line is one of our joints, then what else it is called, the surest first."""
    rows = [line.split() for line in table.strip().splitlines()]
    return {joint: names or [joint.replace("_", "")] for joint, *names in rows}


def _finger_aliases() -> dict[str, list[str]]:
    other_names = {"index": ["fore"], "little": ["pinky", "pinkie"], "middle": ["mid"]}
    table = {}
    for finger in FINGERS:
        joints = ("cmc", "mcp", "ip", "tip") if finger == "thumb" else ("mcp", "pip", "dip", "tip")
        bones = ("proximal", "intermediate", "distal", "end")
        for number, (joint, bone) in enumerate(zip(joints, bones, strict=True), 1):
            table[f"{finger}_{joint}"] = [
                f"{hand}{name}{ending}"
                for hand in ("", "hand", "f")
                for name in (finger, *other_names.get(finger, ()))
                for ending in (joint, number, f"0{number}", bone, *["3end"] * (number == 4))
            ]
    return table


_TRUNK = _aliases("""
    pelvis hips pelvis midhip hipcenter hipcentre centerhip chip spinebase hip root
    spine spinemid spinenavel spine spine01
    chest chest spinechest
    neck spineshoulder shouldercenter shouldercentre neck neck01
    upper_neck upperneck neck
    head head headtop
    nose
    palm
""")
_PAIRED = _finger_aliases() | _aliases("""
    eye
    eye_inner
    eye_outer
    ear
    mouth
    shoulder shoulder shldr
    collar collar clavicle shoulder
    elbow
    wrist wrist hand
    hand
    hand_root
    hand_tip
    thumb
    index
    little little pinky
    hip
    knee
    ankle ankle foot
    foot footindex foot toebase toe toes ball
    heel
    big_toe
    small_toe
""")
# A rig names a joint after the segment that starts there. For each limb: its middle joint, and
# the names of that joint's segment and of the one above it.
_SEGMENTS = (
    ("elbow", "forearm lowerarm lowarm radius", "shoulder", "upperarm uparm arm humerus"),
    ("knee", "lowerleg lowleg shin calf tibia shank leg", "hip", "upperleg upleg thigh femur leg"),
)
_KNOWN_PAIRED = {name for names in _PAIRED.values() for name in names} | {
    name for limb in _SEGMENTS for name in " ".join(limb).split()
}
_HAND = PRESETS["hand21"].joints


def is_standard(name: str) -> bool:
    """Whether it is one of our names for a joint, such as "left_wrist" or "neck"."""
    rest = side_and_rest(name)[1]
    return rest in _PAIRED or rest in _TRUNK


def hand_names(side: str) -> list[str]:
    """A hand's 21 joints beside a body, which has a wrist of its own."""
    return [f"{side}_{joint}" for joint in ("hand_root", *_HAND[1:])]


def face_names(count: int) -> list[str]:
    return [f"face_{point}" for point in range(count)]


def _without_rig_prefix(names: Sequence[str]) -> list[list[str]]:
    """Each name's words, less those that most names start with, such as "Bip01"."""
    split = [words(_MIXAMO.sub("", name.rpartition(":")[2])) for name in names]
    for _ in range(4):
        firsts = Counter(name[0] for name in split if len(name) > 1).most_common(1)
        if not firsts or firsts[0][1] < max(3, 0.8 * len(names)) or firsts[0][0] in _SIDES:
            break
        split = [name[1:] if name[:1] == [firsts[0][0]] else name for name in split]
    return split


def _key(name: list[str]) -> tuple[str, str]:
    """A name's side, and the rest of it run together."""
    name = [word for word in name if word not in _FILLERS] or name
    for place, word in enumerate(name):
        if word in ("left", "right") or (word in _SIDES and place in (0, len(name) - 1)):
            return _SIDES[word], "".join(name[:place] + name[place + 1 :])
    joined = "".join(name).replace("finger", "")
    for spelled, side in _SIDES.items():
        for rest in (joined.removeprefix(spelled), joined.removesuffix(spelled)):
            if rest != joined and rest in _KNOWN_PAIRED:
                return side, rest
    return "", joined


def _paired_aliases(present: set[str]) -> dict[str, list[str]]:
    table = dict(_PAIRED)
    for middle, lower, upper_joint, upper in _SEGMENTS:
        if middle not in present and present & set(lower.split()):
            table = {middle: lower.split()} | {k: v for k, v in table.items() if k != middle}
            table[upper_joint] = upper.split() + table[upper_joint]
    return table


def unique(names: Sequence[str]) -> list[str]:
    """The names, with a number on the empty and the repeated ones."""
    taken: dict[str, None] = {}
    for place, name in enumerate(names):
        name = name or f"point_{place}"
        while name in taken:
            name = f"{name}_{place}"
        taken[name] = None
    return list(taken)


def translated(names: Sequence[str]) -> list[str]:
    """Our name for each point that has one. The others keep theirs, with a side spelt our way."""
    split = _without_rig_prefix(names)
    free: dict[tuple[str, str], int] = {}
    for place, name in sorted(enumerate(split), key=lambda item: len(item[1])):
        free.setdefault(_key(name), place)
    ours: dict[int, str] = {}
    for side in ("", "left", "right"):
        present = {rest for at, rest in free if at == side}
        paired = _paired_aliases(present)
        if not side:  # the trunk, or a lone hand or limb, whose hip is not the pelvis
            paired = paired | _TRUNK if "knee" in present else _TRUNK | paired
            if ("left", "shoulder") in free:  # Human3.6M's word; an insect's thorax is no neck
                paired["neck"] = [*paired["neck"], "thorax"]
        for joint, aliases in paired.items():
            if found := next((alias for alias in aliases if (side, alias) in free), None):
                ours[free.pop((side, found))] = f"{side}_{joint}" if side else joint
    for place, name in enumerate(split):
        side = side_among(name)
        if place not in ours and side and len(name) > 1:
            ours[place] = "_".join([side, *(word for word in name if word != side)])
        elif place not in ours and name[:1] == ["face"] and name[-1].isdigit():
            ours[place] = f"face_{name[-1]}"
    return unique([ours.get(i, name.rpartition(":")[2].strip()) for i, name in enumerate(names)])
