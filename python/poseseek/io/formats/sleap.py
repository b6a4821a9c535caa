"""SLEAP's analysis HDF5 files, and its .slp projects."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.body.names import unique
from poseseek.io.confidence import confident
from poseseek.io.errors import extra_module, library_errors
from poseseek.io.formats import hdf5
from poseseek.io.parsed import Format, Hints, Parsed, bones_among
from poseseek.io.people import tracked
from poseseek.io.points import single

_AXES = ("track", "frame", "node", "xy")
_STORED_AXES = ("track", "xy", "node", "frame")


def _texts(values: Any) -> list[str]:
    return [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values]


def _in_order(file: Any, name: str, axes: tuple[str, ...]) -> NDArray[Any]:
    values = hdf5.array(file, name)
    stored = [axis for axis in _STORED_AXES if axis in axes]
    stored = json.loads(file[name].attrs.get("dims", "null")) or stored
    return values.transpose([stored.index(axis) for axis in axes])


def _analysis(file: Any, hints: Hints) -> Parsed:
    stored = _in_order(file, "tracks", _AXES)
    if stored.shape[3] not in (2, 3):
        raise ValueError(f"tracks has the shape {file['tracks'].shape}")
    if hints.min_confidence and "point_scores" in file:
        tracks = list(confident(stored, _in_order(file, "point_scores", _AXES[:3]), hints))
    else:
        tracks = [single(track) for track in stored]
    labels = _texts(hdf5.array(file, "track_names")) if "track_names" in file else []
    labels = unique(labels) if len(labels) == len(tracks) else list(map(str, range(len(tracks))))
    names = _texts(hdf5.array(file, "node_names"))
    edges = hdf5.array(file, "edge_inds").reshape(-1, 2).tolist() if "edge_inds" in file else []
    seen = {k: track for k, track in zip(labels, tracks, strict=True) if not np.isnan(track).all()}
    return Parsed(seen, names, bones_among(names, edges))


def _project(file: Any, hints: Hints) -> Parsed:
    """A frame row spans instance rows, and an instance spans rows of points or predicted points."""
    metadata = json.loads(file["metadata"].attrs["json"])
    graph = metadata["skeletons"][0].get("nx_graph", metadata["skeletons"][0])
    nodes = [node["id"] for node in graph["nodes"]]
    names = [metadata["nodes"][node]["name"] for node in nodes]
    # Links of type 2 pair the left with the right. A type is spelt out once, and then referred to.
    types: list[int] = []
    bones = []
    for link in graph["links"]:
        if "py/reduce" in link["type"]:
            types.append(link["type"]["py/reduce"][1]["py/tuple"][0])
        if types[link["type"].get("py/id", 0) - 1] == 1:
            bones.append((nodes.index(link["source"]), nodes.index(link["target"])))

    frames, instances = hdf5.array(file, "frames"), hdf5.array(file, "instances")
    videos = np.unique(frames["video"]).tolist()
    if hints.key not in [str(video) for video in videos] and (
        hints.key is not None or len(videos) > 1
    ):
        raise LookupError(f"it holds the videos {videos}: choose one with key= or --key")
    frames = frames[np.argsort(frames["frame_id"])]
    owners = frames[np.searchsorted(frames["frame_id"], instances["frame_id"])]
    # A prediction gives way to the correction that a user made of it.
    wanted = ~np.isin(instances["instance_id"], instances["from_predicted"])
    wanted &= owners["video"] == (videos[0] if hints.key is None else int(hints.key))
    instances, indices = instances[wanted], owners["frame_idx"][wanted].astype(np.int64)

    limits.check_count(
        len(instances) * len(names), limits.unpacked_bytes(file.id.get_filesize()) // 8, "points"
    )
    points = np.empty((len(instances), len(names), 2), np.float32)
    for kind, dataset in enumerate(("points", "pred_points")):
        chosen = instances["instance_type"] == kind
        if chosen.any():
            starts = instances["point_id_start"][chosen].astype(np.int64)
            rows = hdf5.array(file, dataset)[starts[:, None] + np.arange(len(names))]
            score = np.maximum(rows["score"], 1e-9) if kind and hints.min_confidence else np.inf
            coordinates = np.stack([rows["x"], rows["y"]], axis=-1)
            points[chosen] = confident(coordinates, np.where(rows["visible"], score, 0), hints)

    numbers = instances["track"]
    labels = None
    if (
        len(numbers)
        and numbers.min() >= 0
        and len(set(zip(numbers, indices, strict=True))) == len(numbers)
    ):
        tracks = unique([json.loads(track)[1] for track in hdf5.array(file, "tracks_json")])
        labels = np.array(tracks)[numbers]
    parsed = tracked(points, indices, labels)
    parsed.points, parsed.bones = names, bones
    return parsed


def read(path: Path, hints: Hints) -> Parsed:
    h5py = extra_module("h5py", "Reading SLEAP")
    with library_errors("a SLEAP file"), h5py.File(path, "r") as file:
        if "df_with_missing" in file or "tracks/table" in file:
            raise ValueError("this is DeepLabCut's, which holds pickles; load its CSV file instead")
        parsed = _project(file, hints) if "instances" in file else _analysis(file, hints)
    parsed.up, parsed.up_is = "-y", "certain"
    return parsed


def holds_poses(path: Path) -> bool:
    """HDF5 holds many things. The names of its datasets stand near the start, in plain text."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".slp" or b"track_names" in file.read(1 << 20)


FORMATS = [Format("sleap", read, (".h5", ".hdf5", ".slp"), holds_poses, needs=("h5py", "formats"))]
