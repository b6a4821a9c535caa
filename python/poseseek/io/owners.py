"""Several people in one row, told apart by the names of their points, such as "Ann:LASI"."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.parsed import Parsed
from poseseek.io.points import take_or_nan
from poseseek.pose.anatomy import anatomy_of

# A name may hold a backslash, where `read_text` has spelt out a byte.
_PREFIXED = re.compile(r"((?:[^\W_]|\\)+(?:[_ .-]?\d+)?)[_ .-](.+)")
_NUMBERED = re.compile(r"(.*[^\W\d_])[_ .-]?(\d{1,2})")
# A whole animal has a point at its front, and one further back.
_BOTH_ENDS = [
    re.compile(words, re.IGNORECASE) for words in ("nose|snout|beak", "tail|hip|cent(er|re)")
]
_WHOLE_BODY = re.compile(r"nose|head|snout|neck|tail|spine|thorax|cent(er|re)|body", re.IGNORECASE)
_SIDES = ("l", "r", "left", "right", "top", "side", "bottom", "front", "back")


def _numbered_owners(names: Sequence[str]) -> list[tuple[str, str]] | None:
    """As `owners_of`, for names that end in an animal's number.

    Clusters of markers and the points of a face are numbered too, so each number must have the same
    points, with a nose and a trunk among them.
    """
    if not _BOTH_ENDS[0].search(" ".join(names)):
        return None
    found = [_NUMBERED.fullmatch(name) for name in names]
    by_number = [(m[2], m[1]) if m else ("", name) for m, name in zip(found, names, strict=True)]
    # SimBA also puts the animals' names in front, as in "Simon_Nose_1" and "JJ_Nose_2".
    by_name = [
        (m[1], m[2]) if number and (m := _PREFIXED.fullmatch(point)) else ("", point)
        for number, point in by_number
    ]
    for split in (by_number, by_name):
        points = defaultdict(list)
        for owner, point in split:
            points[owner].append(point)
        points.pop("", None)
        first = sorted(next(iter(points.values()), ()))
        is_whole = all(any(map(end.search, first)) for end in _BOTH_ENDS)
        are_alike = all(sorted(set(own)) == sorted(own) == first for own in points.values())
        if len(points) > 1 and is_whole and are_alike:
            return split
    return None


def _is_body(points: set[str]) -> bool:
    """Whether these are a whole body's points. Those of one side are not, or of one cluster."""
    if len(points) <= 2 or any(map(_WHOLE_BODY.search, points)):
        return len(points) > 2
    anatomy = anatomy_of(tuple(sorted(points)))
    return anatomy.kind == "body" and any(
        f"left_{joint}" in anatomy and f"right_{joint}" in anatomy for joint in ("elbow", "knee")
    )


def owners_of(names: Sequence[str]) -> list[tuple[str, str]] | None:
    """(person, point) for names such as "Ann:LASI", "mouse1_nose" or SimBA's "Nose_1".

    It is None unless they show several people. Points that belong to nobody get the person "".
    """
    if numbered := _numbered_owners(names):
        return numbered
    for split in (
        [name.rpartition(":")[::2] for name in names],
        [(m[1], m[2]) if (m := _PREFIXED.fullmatch(name)) else ("", name) for name in names],
    ):
        points = defaultdict(set)
        for owner, point in split:
            points[owner].add(point)
        points.pop("", None)
        fullest = max(points.values(), key=len, default=set())
        people = {o for o, own in points.items() if 2 * len(own & fullest) > len(fullest) > 1}
        is_explicit = any(":" in name for name in names)
        if len(people) > 1 and (
            is_explicit or (_is_body(fullest) and min(people).lower() not in _SIDES)
        ):
            return [(owner if owner in people else "", point) for owner, point in split]
    return None


def by_owner(points: FloatArray, owned: Sequence[tuple[str, str]]) -> Parsed:
    """A track for each person in (frames, points, 2 or 3), over the points that anyone has."""
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    for column, (owner, point) in enumerate(owned):
        if owner:
            columns[owner][point] = column
    names = list(dict.fromkeys(point for own in columns.values() for point in own))
    size = len(columns) * len(points) * len(names) * points.shape[2]
    limits.check_count(size, limits.padded_values(points.size), "values for its people")
    tracks = {o: take_or_nan(points, [own.get(n, -1) for n in names]) for o, own in columns.items()}
    seen = {o: track for o, track in tracks.items() if len(tracks) == 1 or np.isfinite(track).any()}
    return Parsed(seen, names)


def people_by_names(points: FloatArray, names: Sequence[str]) -> Parsed:
    """One track, or several if the names of the points show several people."""
    limits.check_count(len(names), limits.MAX_POINTS, "points")
    owned = owners_of(names)
    return by_owner(points, owned) if owned else Parsed({"0": points}, names)
