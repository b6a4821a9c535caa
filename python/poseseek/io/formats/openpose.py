"""OpenPose's folders, with a JSON file for each frame."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.confidence import confident
from poseseek.io.formats.frame_files import numbered_files, of_one_video
from poseseek.io.formats.json_text import collector_paused, parse_json, structure_errors
from poseseek.io.meaning.skeletons import with_hands_and_face
from poseseek.io.parsed import FOLDER, Format, Hints, Parsed
from poseseek.io.people import informative_ids, into_tracks
from poseseek.io.points import number_array
from poseseek.io.text import read_bytes, read_text
from poseseek.io.timing import frame_indices
from poseseek.pose import Skeleton, layouts
from poseseek.pose.anatomy.names import face_names, hand_names

_PARTS = ("pose", "face", "hand_left", "hand_right")
_BODIES = {25: "body25", 18: "body18", 15: "mpi15", 17: "coco17", 26: "halpe26"}


def _people_in(frame: Any) -> list[Any]:
    """AlphaPose can write these files too, also in the first release's words."""
    if "bodies" in frame:
        return [{"pose_keypoints": body["joints"]} for body in frame["bodies"]]
    return list(frame["people"])


def _part(people: list[Any], part: str, dimensions: int) -> NDArray[np.float64]:
    """(people, points, coordinates and a confidence); zeros where a person lacks the part."""
    key, old_key = f"{part}_keypoints_{dimensions}d", f"{part}_keypoints"
    lists = [one.get(key) or (dimensions == 2 and one.get(old_key)) or () for one in people]
    size = max(map(len, lists))
    if size % (dimensions + 1):
        raise ValueError(f"expected {dimensions + 1} values a point in {key}, got {size} in all")
    limits.check_count(size * len(lists), limits.padded_values(sum(map(len, lists))), "values")
    if not size:
        return np.empty((len(people), 0, dimensions + 1))
    absent = [0.0] * size
    values = number_array([one or absent for one in lists], key)
    return values.reshape(len(people), size // (dimensions + 1), dimensions + 1)


def _without_body(
    face: NDArray[np.float64], left: NDArray[np.float64], right: NDArray[np.float64]
) -> tuple[NDArray[np.float64], Skeleton | list[str]]:
    """The values and the names of the parts that are ever seen."""
    parts = [
        (face, face_names(face.shape[1])),
        (left, hand_names("left")),
        (right, hand_names("right")),
    ]
    seen = [(values, names) for values, names in parts if values[..., -1].any()]
    if len(seen) == 1 and seen[0][0] is not face:
        return seen[0][0], Skeleton.preset("hand21")
    return np.concatenate([v for v, _ in seen], axis=1), [n for _, names in seen for n in names]


def from_frames(listed: Sequence[Any], places: NDArray[np.int64], hints: Hints) -> Parsed:
    in_frames = [_people_in(frame) for frame in listed]
    people = [one for frame in in_frames for one in frame]
    if not people:
        return Parsed({})
    keys_3d = [f"{part}_keypoints_3d" for part in _PARTS]
    is_3d = hints.dimensions != 2 and any(one.get(key) for key in keys_3d for one in people)
    body, face, left, right = (_part(people, part, 2 + is_3d) for part in _PARTS)
    hands = [hand if hand.size else np.zeros((len(body), 21, 3 + is_3d)) for hand in (left, right)]
    has_hands = bool(left.size or right.size) and all(hand.shape[1] == 21 for hand in hands)
    name = _BODIES.get(body.shape[1])
    values, names = body, None
    if not body[..., -1].any() and any(part[..., -1].any() for part in (face, left, right)):
        name, (values, names) = None, _without_body(face, left, right)
    elif name:
        values = np.concatenate([body, face, *hands * has_hands], axis=1)
    points = confident(values[..., :-1], values[..., -1], hints, "openpose")

    frames = places.repeat([len(frame) for frame in in_frames])
    labels = informative_ids([one.get("person_id") for one in people], frames)
    parsed = into_tracks(points, frames, labels, length=int(places.max()) + 1)
    parsed.points = names
    if name:
        # Nothing but the body's proportions tells the experimental BODY_25B from BODY_25.
        found = layouts.recognised(points[:, : body.shape[1]])
        skeleton = found if found and found.name == "body25b" else layouts.layouts()[name]
        parsed.points = with_hands_and_face(skeleton, face.shape[1], has_hands)
    parsed.format, parsed.up, parsed.up_is = "openpose", "-y", "guess" if is_3d else "certain"
    return parsed


def holds_poses(folder: Path) -> bool:
    names = numbered_files(folder, ".json")
    if not names or not (folder / min(names)).is_file():
        return False
    start = read_text(folder / min(names), 256).partition("[")[0]
    return start.count("{") == 1 and ('"people"' in start or '"bodies"' in start)


def _in_order(folder: Path, key: str | None) -> tuple[list[str], NDArray[np.int64]]:
    """The files of one video, and their frames."""
    if not (files := numbered_files(folder, ".json")):
        raise ValueError(
            "expected OpenPose's numbered JSON files or Ultralytics' pose labels in this folder; "
            "find_recordings lists the recordings in any other"
        )
    names, counts = of_one_video(files, key)
    return names, np.arange(len(names)) if counts is None else frame_indices(counts)


@collector_paused()
def read(path: Path, hints: Hints) -> Parsed:
    if path.is_dir():
        folder, (names, places) = os.path.join(path, ""), _in_order(path, hints.key)
    else:
        folder, names, places = os.path.join(path.parent, ""), [path.name], np.zeros(1, np.int64)
    listed, notes = [], []
    for name in names:
        try:
            frame = parse_json(read_bytes(folder + name))
            with structure_errors():
                _people_in(frame)
            listed.append(frame)
        except ValueError as error:
            if name != names[-1] or not listed:
                raise ValueError(f"{name}: {error}") from None
            notes.append(f"has {len(names)} files but {len(listed)} whole frames")
    with structure_errors():
        parsed = from_frames(listed, places[: len(listed)], hints)
    parsed.notes += notes
    return parsed


FORMATS = [Format("openpose", read, (FOLDER,), holds_poses, frame_suffixes=(".json",))]
