"""OpenPose's folders, with a JSON file for each frame."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.body import layouts
from poseseek.io.body.skeletons import with_hands_and_face
from poseseek.io.confidence import confident
from poseseek.io.formats.json_text import collector_paused, parse_json, structure_errors
from poseseek.io.ordering import natural_order, series_and_number
from poseseek.io.parsed import FOLDER, Format, Hints, Parsed
from poseseek.io.people import informative, tracked
from poseseek.io.points import numbers
from poseseek.io.text import read_bytes, read_text
from poseseek.io.timing import frame_indices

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
    values = numbers([one or absent for one in lists], key)
    return values.reshape(len(people), size // (dimensions + 1), dimensions + 1)


def from_frames(listed: Sequence[Any], places: NDArray[np.int64], hints: Hints) -> Parsed:
    in_frames = [_people_in(frame) for frame in listed]
    people = [one for frame in in_frames for one in frame]
    if not people:
        return Parsed({})
    is_3d = hints.dimensions != 2 and any(one.get("pose_keypoints_3d") for one in people)
    body, face, left, right = (_part(people, part, 2 + is_3d) for part in _PARTS)
    hands = [hand if hand.size else np.zeros((len(body), 21, 3 + is_3d)) for hand in (left, right)]
    has_hands = bool(left.size or right.size) and all(hand.shape[1] == 21 for hand in hands)
    name = _BODIES.get(body.shape[1])
    values = np.concatenate([body, face, *hands * has_hands], axis=1) if name else body
    points = confident(values[..., :-1], values[..., -1], hints)

    frames = places.repeat([len(frame) for frame in in_frames])
    labels = informative([one.get("person_id") for one in people], frames)
    parsed = tracked(points, frames, labels, length=int(places.max()) + 1)
    if name:
        # Nothing but the body's proportions tells the experimental BODY_25B from BODY_25.
        found = layouts.recognised(points[:, : body.shape[1]])
        skeleton = found if found and found.name == "body25b" else layouts.layouts()[name]
        parsed.points = with_hands_and_face(skeleton, face.shape[1], has_hands)
    parsed.format, parsed.up, parsed.up_is = "openpose", "-y", "guess" if is_3d else "certain"
    return parsed


def _frame_files(folder: Path) -> dict[str, tuple[str, int]]:
    """The numbered JSON files in a folder: by name, its series and number."""
    names = (n for n in os.listdir(folder) if n.lower().endswith(".json") and n[0] != ".")
    return {name: found for name in names if (found := series_and_number(name))}


def holds_poses(folder: Path) -> bool:
    names = _frame_files(folder)
    if not names or not (folder / min(names)).is_file():
        return False
    start = read_text(folder / min(names), 256).partition("[")[0]
    return start.count("{") == 1 and ('"people"' in start or '"bodies"' in start)


def _in_order(folder: Path, key: str) -> tuple[list[str], NDArray[np.int64]]:
    """The files of one video, and their frames."""
    names = {name: found for name, found in _frame_files(folder).items() if name.startswith(key)}
    numbered = sorted((found, name) for name, found in names.items())
    series = list(dict.fromkeys(found[0] for found, _ in numbered))
    if not series:
        raise ValueError(
            "expected OpenPose's numbered JSON files in this folder; find_recordings lists the "
            "recordings in any other"
        )
    if len(series) == 1 and len({found for found, _ in numbered}) == len(names):
        counts = np.array([found[1] for found, _ in numbered])
        return [name for _, name in numbered], frame_indices(counts)
    if 2 * len(series) <= len(names):
        raise ValueError(
            f"expected one video's frames, got {', '.join(map(repr, series[:8]))}: "
            "choose with key= or --key"
        )
    return sorted(names, key=natural_order), np.arange(len(names))  # stills


@collector_paused()
def read(path: Path, hints: Hints) -> Parsed:
    if path.is_dir():
        folder, (names, places) = os.path.join(path, ""), _in_order(path, hints.key or "")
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
