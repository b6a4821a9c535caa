"""SLEAP's HDF5 files: analysis files, sleap-anipose's triangulated points, and .slp projects."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io.confidence import confident, unless_unscored
from poseseek.io.formats import hdf5, sleap_project
from poseseek.io.parsed import Format, Hints, Parsed, bones_among
from poseseek.io.points import as_float32
from poseseek.io.timing import at_frames
from poseseek.pose.anatomy.names import unique

_AXES = ("track", "frame", "node", "xy")
_FOR_MATLAB = ("track", "xy", "node", "frame")
_UNTRANSPOSED = ("frame", "node", "xy", "track")
_ANIPOSE = ("frame", "track", "node", "xy")


def _stored_axes(file: hdf5.Group, tracks: hdf5.Dataset, nodes: int) -> tuple[str, ...]:
    """The order that the file states, or else one that fits its number of nodes."""
    if "dims" in tracks.attrs:
        return tuple(json.loads(hdf5.attribute(tracks, "dims")))
    usual = _FOR_MATLAB if hdf5.attribute(file, "transpose", True) else _UNTRANSPOSED
    orders = (usual, _ANIPOSE, _UNTRANSPOSED) if nodes else (_ANIPOSE,)
    sizes = {axes: dict(zip(axes, tracks.shape, strict=True)) for axes in orders}
    fitting = [a for a in orders if sizes[a]["xy"] in (2, 3) and nodes in (0, sizes[a]["node"])]
    if not fitting:
        raise ValueError(f"tracks has the shape {tracks.shape}, for {nodes} named nodes")
    if "track_occupancy" in file:  # SLEAP itself wrote it
        return fitting[0]
    return max(fitting, key=lambda axes: sizes[axes]["frame"])


def _in_order(values: NDArray[Any], stored: tuple[str, ...]) -> NDArray[Any]:
    """Coordinates, or scores, which lack the last axis, in the order of `_AXES`."""
    wanted = _AXES[: values.ndim]
    present = [axis for axis in stored if axis in wanted]
    return values.transpose([present.index(axis) for axis in wanted])


def _analysis(file: hdf5.Group, hints: Hints) -> Parsed:
    names, found = hdf5.texts(file, "node_names"), hdf5.dataset(file, "tracks")
    axes = _stored_axes(file, found, len(names))
    stored = _in_order(hdf5.values_of(found), axes)
    if stored.shape[3] not in (2, 3):
        raise ValueError(f"tracks has the shape {found.shape}")
    if "point_scores" in file:
        scores = unless_unscored(_in_order(hdf5.array(file, "point_scores"), axes))
        tracks = [confident(*one, hints, "sleap") for one in zip(stored, scores, strict=True)]
    else:
        tracks = [as_float32(track) for track in stored]
    if axes == _ANIPOSE and "frames" in file:  # the range of the video that was triangulated
        frames = max(0, int(hdf5.array(file, "frames")[0])) + np.arange(stored.shape[1])
        tracks = [at_frames(track, frames) for track in tracks]

    labels = hdf5.texts(file, "track_names")
    labels = unique(labels) if len(labels) == len(tracks) else list(map(str, range(len(tracks))))
    seen = {k: track for k, track in zip(labels, tracks, strict=True) if not np.isnan(track).all()}
    if "edge_inds" in file:
        edges = hdf5.array(file, "edge_inds").reshape(-1, 2).tolist()
    else:
        places = {name: place for place, name in enumerate(names)}
        ends = [places.get(name, -1) for name in hdf5.texts(file, "edge_names")]
        edges = list(zip(ends[::2], ends[1::2], strict=True))
    parsed = Parsed(seen, names or None, bones_among(names, edges))
    video = json.loads(hdf5.attribute(file, "video_backend_metadata", "{}")) or {}
    parsed.declare_rate(video.get("fps") or 0)
    return parsed


def _is_project(file: hdf5.Group) -> bool:
    return "instances" in file and "metadata" in file


def _has_tracks(file: hdf5.Group) -> bool:
    shape: tuple[int, ...] = getattr(hdf5.member(file, "tracks"), "shape", None) or ()
    return len(shape) == 4 and ("node_names" in file or shape[3] in (2, 3))


def read(path: Path, hints: Hints) -> Parsed:
    with hdf5.opened(path, "a SLEAP file") as file:
        if _is_project(file):
            parsed = sleap_project.read(file, hints)
        elif "tracks" in file:
            parsed = _analysis(file, hints)
        else:
            raise ValueError(hdf5.contents(file))
    # Triangulated points have the axes of a calibration board or of a camera.
    if all(track.shape[2] == 2 for track in parsed.tracks.values()):
        parsed.up, parsed.up_is = "-y", "certain"
    return parsed


def holds_poses(path: Path) -> bool:
    if path.suffix.lower() == ".slp":
        return True
    # A damaged HDF5 file is left to the last format, whose error names every kind.
    with suppress(ValueError), hdf5.opened(path, "an HDF5 file") as file:
        return _has_tracks(file) or _is_project(file)
    return False


FORMATS = [Format("sleap", read, (*hdf5.SUFFIXES, ".slp"), holds_poses, needs=hdf5.NEEDS)]
