"""From bodies found in single frames to a track for each person."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import link_tracks
from poseseek.io import limits
from poseseek.io.lanes import in_lanes
from poseseek.io.parsed import Parsed
from poseseek.io.points import picked
from poseseek.pose.anatomy import anatomy_of

# Frames for which a person may be hidden and still keep their track.
_PATIENCE = 60
# A body that is seen in fewer frames than this, beside a track ten times as long, is a false one.
_FLICKER = 5
_NO_ID = ("None", "-1", "nan")
_PREFIXED = re.compile(r"((?:[^\W_]|\\)+(?:[_ .-]?\d+)?)[_ .-](.+)")
_NUMBERED = re.compile(r"(.*[^\W\d_])[_ .-]?(\d{1,2})")
_BOTH_ENDS = [
    re.compile(words, re.IGNORECASE) for words in ("nose|snout|beak", "tail|hip|cent(er|re)")
]
_WHOLE_BODY = re.compile(r"nose|head|snout|neck|tail|spine|thorax|cent(er|re)|body", re.IGNORECASE)
_SIDES = ("l", "r", "left", "right", "top", "side", "bottom", "front", "back")


def earlier_equals(values: NDArray[Any]) -> NDArray[np.int64]:
    """For each value, how many times it has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(order), np.int64)
    counts[order] = np.arange(len(order)) - np.searchsorted(values[order], values[order])
    return counts


def _label(given: object) -> str:
    """AlphaPose lists the ids of all the detections that it merged into one."""
    if isinstance(given, list):
        return _label(given[0]) if given else ""
    return "" if (text := str(given).removesuffix(".0")) in _NO_ID else text


def id_labels(ids: Sequence[object], frames: NDArray[np.int64]) -> list[str]:
    """A tracker's ids as labels: "" where one is absent or -1, or is shared within its frame."""
    keys = list(zip(map(_label, ids), frames.tolist(), strict=True))
    counts = Counter(keys)
    return [key[0] if counts[key] == 1 else "" for key in keys]


def informative(ids: Sequence[object], frames: NDArray[np.int64]) -> list[str] | None:
    """As `id_labels`, but None if the ids are only places in each frame's list."""
    given, places = list(map(_label, ids)), earlier_equals(frames)
    # One id for everybody is a placeholder, also in the frames where only one body has it.
    if places.any() and len(set(given)) == 1:
        return None
    if any(given == [str(place) for place in (places + first).tolist()] for first in (0, 1)):
        return None
    return id_labels(given, frames) if any(given) else None


def _linked(
    points: FloatArray, frames: NDArray[np.int64], labelled: dict[str, NDArray[np.intp]]
) -> dict[str, NDArray[np.intp]]:
    """The labelled tracks with the other bodies that join them, and new tracks for the rest."""
    order = np.argsort(frames, kind="stable")
    crowd = int(np.unique(frames, return_counts=True)[1].max())
    limits.check_count(crowd, limits.MAX_PEOPLE_IN_FRAME, "people in a frame")
    if crowd == 1 and not labelled:
        return {"0": order}
    ids = np.full(len(points), -1)
    for number, rows in enumerate(labelled.values()):
        ids[rows] = number
    numbers = link_tracks(points[order], frames[order], _PATIENCE, ids[order])
    counts = np.bincount(numbers)
    tracks = np.split(order[np.argsort(numbers, kind="stable")], np.cumsum(counts)[:-1])
    least = min(_FLICKER, counts.max() / 10)
    others = (rows for rows in tracks[len(labelled) :] if len(rows) >= least)
    unused = (label for label in map(str, itertools.count()) if label not in labelled)
    return dict(zip(labelled, tracks, strict=False)) | dict(zip(unused, others, strict=False))


def _labelled(labels: NDArray[Any], frames: NDArray[np.int64]) -> dict[str, NDArray[np.intp]]:
    """The bodies of each label other than "", in order of their frames."""
    order = np.lexsort((frames, labels))
    if not len(order := order[labels[order] != ""]):
        return {}
    same = labels[order][1:] == labels[order][:-1]
    if (repeats := np.flatnonzero(same & (np.diff(frames[order]) == 0))).size:
        row = order[repeats[0]]
        raise ValueError(f"person {str(labels[row])!r} is in frame {frames[row]} more than once")
    tracks = sorted(np.split(order, np.flatnonzero(~same) + 1), key=lambda rows: rows.min())
    return {str(labels[rows[0]]): rows for rows in tracks}


def _packed(
    tracks: dict[str, NDArray[np.intp]], frames: NDArray[np.int64]
) -> dict[str, NDArray[np.intp]]:
    """Fewer tracks, in each of which people follow one another with a gap between them."""

    def span_of(label: str) -> tuple[int, int]:
        return frames[tracks[label][0]], frames[tracks[label][-1]] + _PATIENCE + 1

    return {
        lane[0] + "+" * (len(lane) > 1): np.concatenate([tracks[label] for label in lane])
        for lane in in_lanes(tracks, span_of)
    }


def tracked(
    points: FloatArray,
    frames: NDArray[np.int64],
    labels: Sequence[str] | NDArray[Any] | None = None,
    *,
    length: int = 0,
    located: FloatArray | None = None,
) -> Parsed:
    """Tracks of at least `length` frames, from (bodies, joints, 2 or 3) and each body's frame.

    A body without a label, or with "", joins a track that is near and free in its frame, or else
    starts one. Where it is, is read from `located` if `points` do not say.
    """
    if not len(points):
        return Parsed({})
    length = max(length, int(frames.max()) + 1)
    seen = np.flatnonzero(np.isfinite(points[..., 0]).any(axis=1))
    if not len(seen):
        return Parsed({})
    if len(seen) < len(points):
        points, frames = points[seen], frames[seen]
        located = None if located is None else located[seen]
    tracks = {} if labels is None else _labelled(np.asarray(labels)[seen], frames)
    if sum(map(len, tracks.values())) < len(points):
        tracks = _linked(points if located is None else located, frames, tracks)
    parsed = Parsed({})
    most = limits.padded_values(points.size) // points[0].size
    if len(tracks) * length > most:
        count, tracks = len(tracks), _packed(tracks, frames)
        parsed.notes.append(
            f"{count} people come and go, so those who never meet share a track, marked with +"
        )
    if len(tracks) * length > most:
        raise ValueError(
            f"expected poses in more of its frames: {len(points):,} are spread over {length:,}"
        )
    for label, rows in tracks.items():
        parsed.tracks[label] = np.full((length, *points.shape[1:]), np.nan, np.float32)
        parsed.tracks[label][frames[rows]] = points[rows]
    return parsed


def _numbered_owners(names: Sequence[str]) -> list[tuple[str, str]] | None:
    """Clusters of markers and the points of a face are numbered too, so each number must have the
    same points, with a nose and a trunk among them."""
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


def owners(names: Sequence[str]) -> list[tuple[str, str]] | None:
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
    tracks = {o: picked(points, [own.get(n, -1) for n in names]) for o, own in columns.items()}
    seen = {o: track for o, track in tracks.items() if len(tracks) == 1 or np.isfinite(track).any()}
    return Parsed(seen, names)


def named(points: FloatArray, names: Sequence[str]) -> Parsed:
    """One track, or several if the names of the points show several people."""
    limits.check_count(len(names), limits.MAX_POINTS, "points")
    owned = owners(names)
    return by_owner(points, owned) if owned else Parsed({"0": points}, names)
