"""SLEAP's .slp projects, read as sleap-io reads them.

A row of `frames` spans rows of `instances`. An instance spans rows of `points` if a user placed it,
and of `pred_points` if a model did, one for each node of its skeleton.
"""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.confidence import confident, unless_unscored
from poseseek.io.formats import hdf5
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.people import into_tracks
from poseseek.pose.anatomy.names import unique

_USER, _PREDICTED = 0, 1
# The type of a link that is a bone. The other type pairs a left node with a right one.
_BONE = 1
# Before this version, 0, 0 was the corner of the first pixel and not its centre.
_CENTRED_VERSION = 1.1
_UNKNOWN_VERSION = 3.0

_Columns = dict[str, NDArray[Any]]


def _columns(file: hdf5.Group, name: str) -> _Columns:
    """A table of records. SLEAP's web app writes a matrix instead, and names its columns."""
    found = hdf5.dataset(file, name)
    rows = hdf5.values_of(found)
    if rows.dtype.names:
        return {field: rows[field] for field in rows.dtype.names}
    fields = json.loads(hdf5.attribute(found, "field_names"))
    return dict(zip(fields, rows.reshape(-1, len(fields)).T, strict=True))


def _whole_columns(file: hdf5.Group, name: str) -> _Columns:
    return {field: column.astype(np.int64) for field, column in _columns(file, name).items()}


def _skeleton(metadata: Any, number: int) -> tuple[list[str], list[tuple[str, str]]]:
    """The names of a skeleton's nodes, and its bones between them."""
    graph = metadata["skeletons"][number].get("nx_graph", metadata["skeletons"][number])
    names = {node["id"]: metadata["nodes"][node["id"]]["name"] for node in graph["nodes"]}
    # A link's type is spelt out once, and later referred to by its place among those.
    types: dict[int, int] = {}
    bones = []
    for link in graph["links"]:
        if "py/reduce" in link["type"]:
            kind = types[len(types) + 1] = link["type"]["py/reduce"][1]["py/tuple"][0]
        else:
            kind = types.get(link["type"]["py/id"], link["type"]["py/id"])
        if kind == _BONE:
            bones.append((names[link["source"]], names[link["target"]]))
    return unique(list(names.values())), bones


def _chosen_video(numbers: list[int], key: str | None) -> int:
    if key is None and len(numbers) == 1:
        return numbers[0]
    if key is None or key not in map(str, numbers):
        raise ValueError(f"it holds the videos {numbers}: choose one with key= or --key")
    return int(key)


def _rate(file: hdf5.Group, number: int) -> float:
    """A video that is embedded has its number in its dataset's name; others go by their place."""
    videos = [json.loads(video) for video in hdf5.texts(file, "videos_json")]
    embedded = [v for v in videos if v["backend"].get("dataset") == f"video{number}/video"]
    video = next(iter(embedded or videos[number:]), None)
    while video and not video.get("backend", {}).get("fps"):
        video = video.get("source_video")
    return float(video["backend"]["fps"]) if video else 0


def _instances_of(file: hdf5.Group, key: str | None) -> tuple[_Columns, int]:
    """The instances in one video, with the column `frame` added, and that video's number."""
    frames, instances = _whole_columns(file, "frames"), _whole_columns(file, "instances")
    starts = frames["instance_id_start"]
    counts = frames["instance_id_end"] - starts
    if not counts.any():
        raise ValueError("it has no instances")
    video = _chosen_video(np.unique(frames["video"][counts > 0]).tolist(), key)
    counts[frames["video"] != video] = 0
    if counts.min() < 0 or counts.sum(dtype=float) > len(instances["track"]):
        raise ValueError("its frames refer to instances that it lacks")
    rows = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    instances = {field: column[rows] for field, column in instances.items()}
    return instances | {"frame": np.repeat(frames["frame_idx"], counts)}, video


def _is_current(instances: _Columns) -> NDArray[np.bool_]:
    """Which instances count: a prediction gives way to a user's correction of it."""
    frames, tracks = instances["frame"], instances["track"]
    is_user = instances["instance_type"] == _USER
    counts = ~np.isin(instances["instance_id"], instances["from_predicted"])
    # A track has one instance in a frame: a user's if there is one, and of equals the last.
    order = np.lexsort((is_user, counts, tracks, frames))
    is_followed = (np.diff(frames[order]) == 0) & (np.diff(tracks[order]) == 0)
    counts[order[:-1][is_followed & (tracks[order][:-1] >= 0)]] = False
    # Where there is only ever one animal, a correction needs no track to say whose it is.
    if all(len(np.unique(frames[kind])) == kind.sum() for kind in (is_user, ~is_user)):
        is_corrected = np.isin(frames, frames[is_user & (tracks < 0)])
        is_corrected |= np.isin(frames, frames[is_user]) & (tracks < 0)
        counts &= is_user | ~is_corrected
    return counts


def _points(
    file: hdf5.Group, instances: _Columns, places: dict[int, list[int]], width: int, hints: Hints
) -> FloatArray:
    """`places` says, for each skeleton, where its nodes are among the `width` points."""
    kinds, starts = instances["instance_type"], instances["point_id_start"]
    hdf5.check_bytes(file, 8 * len(kinds) * width, "its points")
    points = np.full((len(kinds), width, 2), np.nan, np.float32)
    for kind, name in ((_USER, "points"), (_PREDICTED, "pred_points")):
        if not (kinds == kind).any():
            continue
        stored = _columns(file, name)
        scores = unless_unscored(stored["score"]) if kind == _PREDICTED else np.nan
        scores = np.where(stored["visible"], np.maximum(scores, 1e-9), 0)
        coordinates = np.stack([stored["x"], stored["y"]], axis=-1)
        seen = confident(coordinates[None], scores[None], hints, "sleap")[0]
        for skeleton, own in places.items():
            rows = np.flatnonzero((kinds == kind) & (instances["skeleton"] == skeleton))
            if (instances["point_id_end"][rows] - starts[rows] != len(own)).any():
                raise ValueError(f"an instance does not have the {len(own)} nodes of its skeleton")
            points[rows[:, None], own] = seen[starts[rows, None] + np.arange(len(own))]
    return points


def read(file: hdf5.Group, hints: Hints) -> Parsed:
    """Animals with different skeletons share the nodes of all, each lacking the others'."""
    header = hdf5.member(file, "metadata")
    version = float(hdf5.attribute(header, "format_id", _CENTRED_VERSION))
    if version >= _UNKNOWN_VERSION:
        raise ValueError(f"its version {version:g} is too new: export an analysis file instead")
    metadata = json.loads(hdf5.attribute(header, "json"))
    instances, video = _instances_of(file, hints.key)
    current = _is_current(instances)
    instances = {field: column[current] for field, column in instances.items()}

    nodes: dict[str, int] = {}
    places, bones = {}, []
    for number in np.unique(instances["skeleton"]).tolist():
        names, links = _skeleton(metadata, number)
        places[number] = [nodes.setdefault(name, len(nodes)) for name in names]
        bones += [(nodes[start], nodes[end]) for start, end in links]
    limits.check_count(len(nodes), limits.MAX_POINTS, "points")
    points = _points(file, instances, places, len(nodes), hints)
    if version < _CENTRED_VERSION:
        points -= 0.5

    labels = None
    if (instances["track"] >= 0).any():
        tracks = unique([str(json.loads(row)[1])[:100] for row in hdf5.texts(file, "tracks_json")])
        labels = np.array([*tracks, ""])[np.maximum(instances["track"], -1)]
    parsed = into_tracks(points, instances["frame"], labels)
    parsed.points, parsed.bones = list(nodes), list(dict.fromkeys(bones))
    parsed.declare_rate(_rate(file, video))
    return parsed
