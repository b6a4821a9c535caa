""".pose files. The pose-format package reads the header; the frames are decoded all at once."""

import struct
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._core.survey import depth_is_void
from poseseek.io.confidence import confident
from poseseek.io.errors import extra_module, library_errors
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.people import into_tracks
from poseseek.io.points import blank_zeros
from poseseek.io.text import read_bytes
from poseseek.io.timing import stored_rate
from poseseek.pose.anatomy.names import hand_names
from poseseek.pose.anatomy.words import side_among, words

# By version: the frame rate, the frames and the people, which stand before the coordinates.
_BODY_HEADERS = {0.1: struct.Struct("<HHH"), 0.2: struct.Struct("<fIH")}
# By the name of a file's first component.
_TRACKERS = {"POSE_LANDMARKS": "mediapipe", "pose_keypoints_2d": "openpose"}


def _names(component: str, points: tuple[str, ...], is_alone: bool) -> list[str]:
    """Point names repeat between components, so the hands' and the face's get a prefix."""
    title = words(component)
    side = side_among(title)
    if "face" in title:
        return [f"face_{p if p.isdigit() else place}" for place, p in enumerate(points)]
    if "hand" in title and len(points) == 21 and (side or is_alone):
        return [str(place) for place in range(21)] if is_alone else hand_names(side)
    if "hand" in title and side:
        return [f"{side}_{'hand_root' if p.lower() == 'wrist' else p}" for p in points]
    return list(points)


@lru_cache(maxsize=16)
def _kept_points(
    components: tuple[tuple[str, tuple[str, ...]], ...],
) -> tuple[tuple[str, ...], slice | NDArray[np.intp]]:
    """Their names and places. The files of a corpus share a header, so this is remembered."""
    # MediaPipe's world landmarks repeat the body, in a space that the hands are not in.
    wanted = [c for c in components if "world" not in words(c[0])] or components
    names = tuple(name for c in wanted for name in _names(*c, len(wanted) == 1))
    places = np.flatnonzero([c in wanted for c in components for _ in c[1]])
    return names, slice(len(names)) if np.array_equal(places, range(len(names))) else places


def _frames(
    data: memoryview, version: float, count: int, dimensions: int
) -> tuple[float, int, NDArray[Any], NDArray[Any]]:
    """The rate, the frames declared, the coordinates, and the confidences that follow them all."""
    layout = _BODY_HEADERS[version]
    fps, declared, people = layout.unpack_from(data)
    values = np.frombuffer(data, "<f4", (len(data) - layout.size) // 4, layout.size)
    in_frame = people * count
    if not in_frame:
        raise ValueError("nobody is in it")
    held = len(values) // (in_frame * (dimensions + 1))
    if version == 0.1 and held > declared and held % 65536 == declared:  # its count wraps round
        declared = held
    frames = min(declared, len(values) // (in_frame * dimensions))
    coordinates = values[: frames * in_frame * dimensions].reshape(frames, people, count, -1)
    confidence: Any = values[declared * in_frame * dimensions :][: frames * in_frame]
    if len(confidence) < frames * in_frame:
        frames = len(confidence) // in_frame or frames
        confidence = confidence[: frames * in_frame]
        if len(confidence) < frames * in_frame:
            confidence = coordinates.any(axis=3)
    return fps, declared, coordinates[:frames], confidence.reshape(frames, people, count)


def read(path: Path, hints: Hints) -> Parsed:
    library = extra_module("pose_format", "Reading .pose")
    data = read_bytes(path)
    with library_errors("a .pose file"):
        reader = library.utils.reader.BufferReader(data)
        header = library.pose_header.PoseHeader.read(reader)
        version, components = round(header.version, 3), header.components
        if version in _BODY_HEADERS:
            fps, declared, coordinates, confidence = _frames(
                memoryview(data)[reader.read_offset :],
                version,
                header.total_points(),
                header.num_dims(),
            )
        else:
            body = library.Pose.read(data).body
            fps, declared, coordinates, confidence = body.fps, 0, body.data.data, body.confidence
    if coordinates.shape[3] < 2:
        raise ValueError(
            f"expected x and y for each point, got the format {components[0].format!r}"
        )

    names, kept = _kept_points(tuple((c.name, tuple(c.points)) for c in components))
    flat = hints.dimensions is None and depth_is_void(coordinates[:, 0, kept, :3])
    tracker = _TRACKERS.get(components[0].name, "")
    points = confident(coordinates[:, :, kept, : 3 - flat], confidence[:, :, kept], hints, tracker)

    frames, people = points.shape[:2]
    parsed = Parsed({"0": points[:, 0]})
    if people > 1:
        bodies = blank_zeros(points.reshape(-1, *points.shape[2:]))
        parsed = into_tracks(bodies, np.arange(frames).repeat(people), length=frames)
    parsed.points, parsed.up, parsed.up_is = names, "-y", "usual"
    parsed.fps = stored_rate(fps)
    parsed.note_frame_count(declared, frames)
    return parsed


FORMATS = [Format("pose", read, (".pose",), needs=("pose_format", "formats"))]
