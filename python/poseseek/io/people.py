"""From bodies found in single frames to a track for each person."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.io import link_tracks
from poseseek.io import limits
from poseseek.io.lanes import in_lanes
from poseseek.io.parsed import Parsed

# Frames for which a person may be hidden and still keep their track.
_PATIENCE = 60
# A body that is seen in fewer frames than this, beside a track ten times as long, is a false one.
_FLICKER = 5
_NO_ID = ("None", "-1", "nan")


def times_seen_before(values: NDArray[Any]) -> NDArray[np.int64]:
    """For each value, how many times it has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(order), np.int64)
    counts[order] = np.arange(len(order)) - np.searchsorted(values[order], values[order])
    return counts


def id_label(given: object) -> str:
    """A tracker's id as text, or "" for none."""
    if isinstance(given, list):  # AlphaPose lists the ids of all the detections that it merged
        return id_label(given[0]) if given else ""
    return "" if (text := str(given).removesuffix(".0")) in _NO_ID else text


def id_labels(ids: Sequence[object], frames: NDArray[np.int64]) -> list[str]:
    """A tracker's ids as labels: "" where one is absent or -1, or is shared within its frame."""
    keys = list(zip(map(id_label, ids), frames.tolist(), strict=True))
    counts = Counter(keys)
    return [key[0] if counts[key] == 1 else "" for key in keys]


def informative_ids(ids: Sequence[object], frames: NDArray[np.int64]) -> list[str] | None:
    """As `id_labels`, but None if the ids are only places in each frame's list."""
    given, places = list(map(id_label, ids)), times_seen_before(frames)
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


def _rows_by_label(labels: NDArray[Any], frames: NDArray[np.int64]) -> dict[str, NDArray[np.intp]]:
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


def _sharing_tracks(
    tracks: dict[str, NDArray[np.intp]], frames: NDArray[np.int64]
) -> dict[str, NDArray[np.intp]]:
    """Fewer tracks, in each of which people follow one another with a gap between them."""

    def span_of(label: str) -> tuple[int, int]:
        return frames[tracks[label][0]], frames[tracks[label][-1]] + _PATIENCE + 1

    return {
        lane[0] + "+" * (len(lane) > 1): np.concatenate([tracks[label] for label in lane])
        for lane in in_lanes(tracks, span_of)
    }


def into_tracks(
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
    tracks = {} if labels is None else _rows_by_label(np.asarray(labels)[seen], frames)
    if sum(map(len, tracks.values())) < len(points):
        tracks = _linked(points if located is None else located, frames, tracks)
    parsed = Parsed({})
    most = limits.padded_values(points.size) // points[0].size
    if len(tracks) * length > most:
        count, tracks = len(tracks), _sharing_tracks(tracks, frames)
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
