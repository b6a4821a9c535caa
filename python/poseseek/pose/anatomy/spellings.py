"""The names that a file's labels get, from the labels alone."""

import re
from collections.abc import Sequence

from poseseek.pose.anatomy.markers import is_marker_set, without_false_joints
from poseseek.pose.anatomy.names import is_standard, translated, unique
from poseseek.pose.presets import FINGERS

# Abbreviations of Motive, Genesis and Biped, in words that `translated` knows.
_SPELLED_OUT = {
    re.compile(short, re.IGNORECASE): full
    for short, full in {
        r"(?<![a-z])([lr]|left|right)_?uarm$": r"\1_UpperArm",
        r"(?<![a-z])([lr]|left|right)_?farm$": r"\1_ForeArm",
        r"(shldr|forearm|thigh)bend$": r"\1",
        r"toe0$": "Toe",
    }.items()
}
# Biped numbers the fingers from the thumb, and each finger's joints from its root.
_BIPED_FINGER = re.compile(r"finger([0-4])([12]|nub)?$", re.IGNORECASE)
_BIPED_JOINTS = {"": 1, "1": 2, "2": 3, "nub": 4}


def _spelled_out(labels: Sequence[str]) -> list[str]:
    def finger(found: re.Match[str]) -> str:
        return f"_{FINGERS[int(found[1])]}{_BIPED_JOINTS[(found[2] or '').lower()]}"

    spelled = list(labels)
    for short, full in _SPELLED_OUT.items():
        spelled = [short.sub(full, label) for label in spelled]
    if any(label.lower().endswith("finger0") for label in labels):
        spelled = [_BIPED_FINGER.sub(finger, label) for label in spelled]
    return spelled


def names_from_labels(labels: Sequence[str]) -> list[str]:
    """Our name for each point that is one of our joints. The others keep theirs."""
    names = translated(labels)
    if is_marker_set(names):
        return without_false_joints(labels, names)
    if (spelled := _spelled_out(labels)) == list(labels):
        return names
    pairs = zip(translated(spelled), names, strict=True)
    return unique([new if is_standard(new) or is_standard(old) else old for new, old in pairs])
