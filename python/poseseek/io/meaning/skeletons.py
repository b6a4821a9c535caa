"""The skeleton of a parsed file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from poseseek._checks import FloatArray
from poseseek._ordering import series_and_number
from poseseek.io.meaning.evidence import is_motion, sample_of
from poseseek.io.parsed import Hints, Parsed
from poseseek.pose import PRESETS, Skeleton, layouts
from poseseek.pose.anatomy.markers import is_marker_set, seldom_seen
from poseseek.pose.anatomy.names import face_names, hand_names
from poseseek.pose.anatomy.rigs import Bones, by_hierarchy
from poseseek.pose.anatomy.spellings import names_from_labels
from poseseek.pose.anatomy.words import words
from poseseek.pose.bones import derived_bones
from poseseek.pose.naming import some_of
from poseseek.pose.sampling import evenly_spaced
from poseseek.pose.selection import Selection

# What tables call points that have only a number.
_ANONYMOUS = {"", "point", "pt", "p", "joint", "j", "keypoint", "kp", "kpt", "landmark", "lm"}
_ANONYMOUS |= {"pose", "body", "hand", "landmarks", "keypoints", "world"}

_SHORT = {"lh": "left", "rh": "right", "l": "left", "r": "right"}
_HAND_POINTS = 21
_FRAMES_LOOKED_AT = 1024


class Choice(NamedTuple):
    skeleton: Skeleton
    # For each of the skeleton's joints, the file's point or -1; None if they are the same.
    points: tuple[int, ...] | None = None


def with_hands_and_face(body: Skeleton, face: int, hands: bool) -> Skeleton:
    """A body, then its face points, then its left and right hands."""
    if not face and not hands:
        return body
    added = face_names(face) + (hand_names("left") + hand_names("right") if hands else [])
    whole = PRESETS["wholebody133"].bones
    fingers = [bone for bone in whole if hands and bone[1] in added]
    name = f"{body.name}{'+face' * bool(face)}{'+hands' * hands}"
    return Skeleton([*body.joints, *added], [*body.bones, *fingers], name=name)


def _by_name(skeleton: Skeleton, names: Sequence[str]) -> tuple[int, ...]:
    places = {name: place for place, name in enumerate(names)}
    return tuple(places.get(joint, -1) for joint in skeleton.joints)


def _ordered(skeleton: Skeleton, points: tuple[int, ...], count: int) -> Choice:
    return Choice(skeleton, None if points == tuple(range(count)) else points)


def _numbered_groups(names: Sequence[str]) -> dict[str, list[int]] | None:
    """For names such as left_hand_3: each group's points in the order of their numbers."""
    groups = defaultdict(list)
    for place, name in enumerate(names):
        if not (numbered := series_and_number(name)) or not name[-1].isdigit():
            return None
        group = "_".join(word for word in words(numbered[0]) if word not in _ANONYMOUS)
        groups[_SHORT.get(group, group)].append((numbered[1], place))
    return {group: [place for _, place in sorted(found)] for group, found in groups.items()}


def _holistic_names(groups: dict[str, list[int]], count: int) -> list[str] | None:
    """Names for a numbered body, hands and face, as dumps of MediaPipe Holistic have them."""
    bodies = {33: "mediapipe33", 25: "body25", 17: "coco17"}
    names = [""] * count
    for group, places in groups.items():
        if group in ("left", "right") and len(places) == _HAND_POINTS:
            spelled: Sequence[str] = hand_names(group)
        elif group == "" and len(places) in bodies:
            spelled = PRESETS[bodies[len(places)]].joints
        elif group == "face":
            spelled = face_names(len(places))
        else:
            return None
        for place, name in zip(places, spelled, strict=True):
            names[place] = name
    return names


@lru_cache(maxsize=64)
def _names_of(labels: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    """The points' names, and whether they are markers."""
    names = names_from_labels(labels)
    return tuple(names), is_marker_set(names)


@lru_cache(maxsize=64)
def _from_names(
    labels: tuple[str, ...],
    names: tuple[str, ...],
    bones: Bones = (),
    same_place: tuple[int, ...] = (),
    unused: frozenset[int] = frozenset(),
) -> Choice:
    if len(names) < 2:
        raise ValueError(f"expected at least two points, got {len(names)}")
    same = [s for s in layouts.with_count(len(names)) if set(s.joints) in (set(names), set(labels))]
    if same:
        skeleton = next((s for s in same if s.joints == names), same[0])
        spelled = labels if set(skeleton.joints) == set(labels) else names
        return _ordered(skeleton, _by_name(skeleton, spelled), len(names))
    place = dict(zip(names, same_place or range(len(names)), strict=True))
    derived = derived_bones(names, [(names[a], names[b]) for a, b in bones], unused)
    apart = [(a, b) for a, b in derived if place[a] != place[b]]
    return Choice(Skeleton(names, apart, labels=labels))


def _from_labels(labels: tuple[str, ...], parsed: Parsed, joints: FloatArray) -> Choice:
    names, are_markers = _names_of(labels)
    bones, unused = tuple(parsed.bones), frozenset[int]()
    if parsed.same_place:
        names = tuple(by_hierarchy(labels, names, bones, joints))
    elif are_markers and len(joints):
        is_seen = np.isfinite(evenly_spaced(joints, _FRAMES_LOOKED_AT)[..., 0])
        unused = seldom_seen(names, is_seen.mean(axis=0).tolist())
    return _from_names(labels, names, bones, tuple(parsed.same_place), unused)


def _with_labels(skeleton: Skeleton, labels: Sequence[str]) -> Skeleton:
    return Skeleton(skeleton.joints, skeleton.bones, name=skeleton.name, labels=labels)


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"point_{i}" for i in range(count))


def presets_for(joints: FloatArray, are_moving: bool) -> list[Skeleton]:
    """The presets that unnamed points could be. Without motion, only their number counts."""
    if are_moving:
        return layouts.possible_presets(joints)
    return [s for s in layouts.with_count(joints.shape[1]) if s.name in PRESETS]


def _from_proportions(parsed: Parsed, joints: FloatArray) -> Skeleton:
    if found := layouts.recognised(joints):
        return found
    if names := layouts.holistic_names(joints):
        return _with_labels(_from_names(names, names).skeleton, _numbered(len(names)))
    count, are_moving = joints.shape[1], is_motion(sample_of(joints))
    same_size = layouts.with_count(count)
    usual = next((s for s in same_size if s.name in parsed.usual), None)
    if usual and not (are_moving and layouts.is_refuted(usual, joints)):
        return usual
    presets = presets_for(joints, are_moving)
    if len(presets) > 1:
        raise ValueError(
            f"{count} joints could be {' or '.join(str(s.name) for s in presets)}: "
            "say which with skeleton= or --skeleton"
        )
    if presets:
        return presets[0]
    if same_size:
        parsed.notes.append(
            f"has {count} points without the proportions of "
            f"{' or '.join(str(s.name) for s in same_size)}, so they stay unnamed "
            "(name them with skeleton= or a header)"
        )
    return _from_names(_numbered(count), _numbered(count)).skeleton


def _by_position(hint: Skeleton, joints: FloatArray) -> Skeleton:
    """The hint for unnamed points, unless they are plainly another layout of the same size."""
    skeleton = _from_hint(hint, (), joints.shape[1]).skeleton
    is_wrong = hint in layouts.with_count(joints.shape[1]) and layouts.is_refuted(hint, joints)
    if is_wrong and (found := layouts.recognised(joints)) and is_motion(sample_of(joints)):
        raise ValueError(
            f"its points have the proportions of {found.name}, not of {hint.name}: "
            "correct skeleton= or --skeleton, or leave it out"
        )
    return skeleton


def _from_hint(
    hint: Skeleton, names: Sequence[str], count: int, may_lack: float = 0, own: Choice | None = None
) -> Choice:
    """The hint's joints by name where the file names them, else by position.

    `own` is the skeleton that the file has without a hint.
    """
    readings = [_by_name(hint, spelled) for spelled in (names, _names_of(tuple(names))[0])]
    if own:
        places, in_file = own.skeleton.anatomy.places_of(hint.anatomy), own.points or range(count)
        readings.append(tuple(-1 if place is None else in_file[place] for place in places))
    points = min(readings, key=lambda found: found.count(-1))
    lacking = points.count(-1)
    are_names_enough = lacking <= may_lack * len(points)
    are_in_place = all(point in (-1, place) for place, point in enumerate(points))
    if count == len(hint.joints) and (are_in_place or not are_names_enough):
        return Choice(hint)
    if are_names_enough:
        return _ordered(hint, points, count)
    raise ValueError(
        f"expected {len(hint.joints)} joints for {hint.name or 'the skeleton'}, got {count}"
        + (f", which lack {hint.joints[points.index(-1)]} and {lacking - 1} more" if names else "")
    )


def choose_skeleton(parsed: Parsed, joints: FloatArray, hints: Hints) -> Choice:
    """By the hint, the names or the proportions. `joints` is the most complete track."""
    count, names, hint = joints.shape[1], parsed.points, hints.skeleton
    if isinstance(names, Skeleton):
        return _from_hint(hint, names.joints, count) if hint else Choice(names)
    if names is not None and len(names) != count:
        raise ValueError(f"expected a name for each of {count} points, got {len(names)}")
    groups = _numbered_groups(names) if names and not parsed.bones else None
    if groups and list(groups) == ["left"] and count != _HAND_POINTS:
        # Without a right side, the L of L0, L1, ... is for "landmark".
        ordered = joints[:, groups["left"]]
        if not hint and names and (found := layouts.recognised(ordered)):
            labels = [names[place] for place in groups["left"]]
            return _ordered(_with_labels(found, labels), tuple(groups["left"]), count)
    if groups and list(groups) == [""] and not (hint and set(hint.joints) <= set(names or ())):
        order = tuple(groups[""])
        ordered = joints[:, order]
        skeleton = _by_position(hint, ordered) if hint else _from_proportions(parsed, ordered)
        return _ordered(skeleton, order, count)
    names = (groups and _holistic_names(groups, count)) or names
    if not names:
        return Choice(_by_position(hint, joints) if hint else _from_proportions(parsed, joints))
    own = _from_labels(tuple(names), parsed, joints)
    return _from_hint(hint, names, count, 0.5, own) if hint else own


def after_selection(whole: Choice, parsed: Parsed, hints: Hints) -> Choice:
    """What is left after the hints pick, drop and rename."""
    if hints.pick is None and not hints.drop and not hints.rename:
        return whole
    selection = Selection.of(hints.pick, hints.drop, hints.rename)
    # One command's hints go to all its files, whose joints may differ.
    if unknown := selection.unknown_to(whole.skeleton):
        parsed.notes.append(f"has no {some_of(unknown)} to pick, drop or rename")
    skeleton, kept = selection.of_skeleton(whole.skeleton)
    return Choice(skeleton, tuple(whole.points[at] if whole.points else at for at in kept))
