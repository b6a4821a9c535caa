"""Neurodata Without Borders files with the ndx-pose extension.

A PoseEstimation group is one individual. It holds a PoseEstimationSeries for each point, and each
of those has times of its own. The nodes and edges are in the group before ndx-pose 0.2, and since
then in a Skeleton that it links to.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.confidence import confident, unless_unscored
from poseseek.io.formats import hdf5
from poseseek.io.owners import people_by_names
from poseseek.io.parsed import Format, Hints, Parsed, bones_among
from poseseek.io.text import squeezed
from poseseek.io.timing import Times, nearest_times, stored_rate
from poseseek.pose.anatomy.names import unique
from poseseek.pose.naming import some_of

_DATA_GROUPS = ("processing", "acquisition", "analysis", "scratch")
# The fewest samples whose times tell a camera's rate.
_SHOWS_A_RATE = 20
# DeepLabCut's converters put the animal's name before each point's, and say so in this way.
_DESCRIPTION = re.compile(r"Keypoint .+ from individual (.+)\.")


class _Series(NamedTuple):
    points: FloatArray  # (samples, 2 or 3)
    seconds: Times
    rate: float | None


class _Individual(NamedTuple):
    series: dict[str, _Series]
    bones: list[tuple[str, str]]


def _type(found: hdf5.Node) -> str:
    return "" if found is None else hdf5.text(hdf5.attribute(found, "neurodata_type", ""))


def _estimations(file: hdf5.Group) -> dict[str, list[str]]:
    """By the path of each group that holds series of points, their names."""
    groups = defaultdict(list)

    def visit(_: str, found: hdf5.Node) -> None:
        if _type(found) == "PoseEstimationSeries":
            group, _, name = found.name.rpartition("/")
            groups[group.lstrip("/")].append(name)

    for name in _DATA_GROUPS:
        if (top := hdf5.member(file, name)) is not None:
            top.visititems(visit)
    return groups


def _choose(paths: list[str], key: str | None) -> list[str]:
    """The groups of one recording. A key is the name of a group, or of a module of groups."""
    if key is not None:
        chosen = [path for path in paths if f"/{key.strip('/')}/" in f"/{path}/"]
        if not chosen:
            raise ValueError(f"key must be a part of one of {some_of(paths)}, got {key!r}")
        paths = chosen
    # A group of triangulated points holds the views of its cameras.
    paths = [path for path in paths if path.rpartition("/")[0] not in paths]
    videos = sorted({name for path in paths for name in re.findall(r"SLEAP_VIDEO_[^/]*", path)})
    if len(videos) > 1:
        raise ValueError(f"it holds the videos {some_of(videos)}: choose one with key= or --key")
    return paths


def _times(series: hdf5.Group, count: int) -> tuple[Times, float | None]:
    if "timestamps" not in series:
        start = hdf5.dataset(series, "starting_time")
        stated = float(hdf5.attribute(start, "rate"))
        if (rate := stored_rate(stated)) is None:
            raise ValueError(f"{series.name} has the rate {stated}")
        return float(start[()]) + np.arange(count) / rate, rate
    seconds = hdf5.array(series, "timestamps").astype(np.float64)
    if seconds.shape != (count,):
        raise ValueError(f"{series.name} has {seconds.size} timestamps for {count} samples")
    # OpenCV, which converters ask for a video's times, gives 0 for the last few frames.
    known = len(np.trim_zeros(seconds, "b")) if count and seconds[-1] == 0 else count
    if 1 < known < count and seconds[known - 1] > 0:
        step = _step(seconds[:known])
        seconds[known:] = seconds[known - 1] + step * np.arange(1, count - known + 1)
    for sample in np.flatnonzero(~(np.diff(seconds, prepend=seconds[:1]) >= 0))[:1]:
        raise ValueError(f"the timestamps of {series.name} do not rise at sample {sample}")
    return seconds, None


def _series(series: hdf5.Group, tracker: str, hints: Hints) -> _Series:
    data = hdf5.dataset(series, "data")
    if data.ndim != 2 or data.shape[1] not in (2, 3):
        raise ValueError(f"{data.name} has the shape {data.shape}")
    values = hdf5.values_of(data)
    scale, offset = (
        float(hdf5.attribute(data, "conversion", 1)),
        float(hdf5.attribute(data, "offset", 0)),
    )
    if (scale, offset) != (1, 0):
        values = values * scale + offset
    scores = hdf5.array(series, "confidence") if "confidence" in series else np.zeros(0)
    scores = unless_unscored(scores if scores.size else np.zeros(len(values), np.float32))
    points = confident(values[None], scores.reshape(1, -1), hints, tracker)[0]
    return _Series(points, *_times(series, len(values)))


def _plain(name: str) -> str:
    return squeezed(name.removeprefix("PoseEstimationSeries"))


def _individual(group: hdf5.Group, names: list[str], hints: Hints) -> _Individual:
    software = "".join(hdf5.texts(group, "source_software")).lower()
    tracker = next((name for name in ("deeplabcut", "sleap") if name in software), "")
    members = {name: hdf5.member(group, name) for name in names}
    described = (hdf5.text(hdf5.attribute(one, "description", "")) for one in members.values())
    owners = {found[1] if (found := _DESCRIPTION.fullmatch(text)) else "" for text in described}
    prefix = f"{owners.pop()}_" if len(owners) == 1 and "" not in owners else ""

    # A link to a video may lead to another file, so only links that may be a skeleton are followed.
    others = (name for name in group if name not in members and "video" not in name)
    linked = (hdf5.member(group, name) for name in others)
    skeleton = next((found for found in linked if _type(found) == "Skeleton"), group)
    nodes = [node.removeprefix(prefix) for node in hdf5.texts(skeleton, "nodes")]
    edges = hdf5.array(skeleton, "edges").reshape(-1, 2).tolist() if "edges" in skeleton else []

    # A series need not be spelt as its node is: NeuroConv has PoseEstimationSeriesLeftEar.
    spellings = {_plain(node): node for node in nodes} | {node: node for node in nodes}
    bare = (name.removeprefix(prefix) for name in names)
    points = unique([spellings.get(name) or spellings.get(_plain(name), name) for name in bare])
    series = {
        point: _series(one, tracker, hints)
        for point, one in zip(points, members.values(), strict=True)
    }
    in_order = {node: series[node] for node in nodes if node in series} | series
    return _Individual(in_order, [(nodes[a], nodes[b]) for a, b in bones_among(nodes, edges)])


def _step(seconds: Times) -> float:
    return float(np.median(np.diff(seconds))) if len(seconds) > 1 else np.inf


def _timeline(clocks: list[Times], most: int) -> Times:
    """The times of the longest series, and those of the others that it lacks."""
    longest, *others = sorted(clocks, key=len, reverse=True)
    timeline, reach = np.unique(longest), _step(longest) / 2 if len(longest) > 1 else 0
    for seconds in others:
        if not np.array_equal(seconds, longest):
            is_new = np.abs(timeline[nearest_times(timeline, seconds)] - seconds) > reach * 1.01
            timeline = np.union1d(timeline, seconds[is_new])
            limits.check_count(len(timeline), most, "different times")
    return timeline


def _check_one_camera(individuals: dict[str, _Individual]) -> None:
    """Groups may also be views from different cameras, which cannot share their frames."""
    longest = [
        max(one.series.values(), key=lambda s: len(s.seconds)) for one in individuals.values()
    ]
    steps = [_step(series.seconds) for series in longest if len(series.seconds) >= _SHOWS_A_RATE]
    widths = {
        series.points.shape[1] for one in individuals.values() for series in one.series.values()
    }
    if len(widths) > 1 or (steps and max(steps) > 1.1 * min(steps)):
        raise ValueError(
            f"its groups {some_of(individuals)} differ in their rates or dimensions: "
            "choose one with key= or --key"
        )


def _on_one_timeline(individuals: dict[str, _Individual]) -> Parsed:
    """Tracks over the same frames and the same points."""
    every = [series for one in individuals.values() for series in one.series.values()]
    names = list(dict.fromkeys(name for one in individuals.values() for name in one.series))
    limits.check_count(len(names), limits.MAX_POINTS, "points")
    places, width = {name: place for place, name in enumerate(names)}, every[0].points.shape[1]
    most = limits.padded_values(sum(series.points.size for series in every))
    most //= len(individuals) * len(names) * width
    timeline = _timeline([series.seconds for series in every], most)
    if not len(timeline):
        return Parsed({})
    # Converters that cannot find the video write frame numbers in place of seconds.
    are_frames = timeline[0] >= 0 and not (timeline % 1).any() and (np.diff(timeline) == 1).any()
    limits.check_count(int(timeline[-1]) if are_frames else len(timeline), most, "frames")
    if are_frames:
        timeline = np.arange(timeline[-1] + 1)

    tracks = {}
    for label, individual in individuals.items():
        track = np.full((len(timeline), len(names), width), np.nan, np.float32)
        for name, (points, seconds, _) in individual.series.items():
            is_whole = np.array_equal(seconds, timeline)
            track[slice(None) if is_whole else nearest_times(timeline, seconds), places[name]] = (
                points
            )
        if not np.isnan(track).all():
            tracks[label] = track
    links = dict.fromkeys(bone for one in individuals.values() for bone in one.bones)
    bones = bones_among(names, [(places.get(a, -1), places.get(b, -1)) for a, b in links])
    parsed = Parsed(tracks, names, bones)
    if len(tracks) == 1 and not bones:  # the names of one group's points may show several animals
        parsed = people_by_names(next(iter(tracks.values())), names)
    if not are_frames:
        is_steady = all(s.rate == every[0].rate and len(s.seconds) == len(timeline) for s in every)
        parsed.fps = every[0].rate if is_steady else None
        parsed.seconds = None if parsed.fps else timeline
    return parsed


def read(path: Path, hints: Hints) -> Parsed:
    with hdf5.opened(path, "an NWB file with poses") as file:
        if not (groups := _estimations(file)):
            raise ValueError(f"it has no PoseEstimationSeries of ndx-pose; {hdf5.contents(file)}")
        paths = _choose(list(groups), hints.key)
        members = [hdf5.member(file, path) for path in paths]
        # Each dataset is checked as it is read, but many that are empty could declare too much.
        data = [
            hdf5.dataset(file, f"{path}/{name}/data") for path in paths for name in groups[path]
        ]
        hdf5.check_bytes(file, sum(found.nbytes for found in data), "its series")
        labels = unique([path.rpartition("/")[2].removeprefix("track=") for path in paths])
        individuals = {
            label: _individual(group, groups[path], hints)
            for label, path, group in zip(labels, paths, members, strict=True)
        }
    _check_one_camera(individuals)
    return _on_one_timeline(individuals)


def holds_poses(path: Path) -> bool:
    with hdf5.opened(path, "an HDF5 file") as file:
        return bool(_estimations(file))


# The poses are often a small part of a file that is full of neural recordings.
FORMATS = [Format("nwb", read, (".nwb",), holds_poses, needs=hdf5.NEEDS, is_size_limited=False)]
