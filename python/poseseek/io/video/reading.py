"""From MediaPipe's output to a track for each person."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io.confidence import confident
from poseseek.io.formats.picture_path import along_path
from poseseek.io.meaning.skeletons import with_hands_and_face
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.people import into_tracks
from poseseek.io.points import take_or_nan
from poseseek.io.timing import at_steady_rate, steady_frames
from poseseek.io.video.extraction import Arrays, landmarks_in
from poseseek.pose import Skeleton

_SUFFIXES = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .mts .3gp .ogv .flv"
_WRISTS = [15, 16]
# A further person, or a body's hand, must be seen for this long without a break. MediaPipe's false
# ones come and go.
_LEAST_SECONDS = 0.5
# Two bodies overlap if their centres are nearer than this share of the larger one's size.
_OVERLAP = 0.4
# A hand that is found in this share of its body's frames counts even with breaks.
_LEAST_HAND_SHARE = 0.25

# Places among the worker's detections, or -1 for none.
Rows = NDArray[np.int64]


def _subject(skeleton: Skeleton) -> str:
    if skeleton.kind == "hand":
        return "hands"
    has_fingers = any(f"{side}_middle_tip" in skeleton.anatomy for side in ("left", "right"))
    return "whole" if has_fingers else "body"


def _skeleton(subject: str) -> Skeleton:
    bare = Skeleton.preset("hand21" if subject == "hands" else "mediapipe33")
    return with_hands_and_face(bare, 0, hands=subject == "whole")


def video_skeleton(like: Skeleton) -> Skeleton:
    """What to look for in a video that is to be compared with poses on this skeleton."""
    return _skeleton(_subject(like))


def _longest_run(is_seen: NDArray[np.bool_]) -> int:
    breaks = np.flatnonzero(~np.r_[False, is_seen, False])
    return int(np.diff(breaks).max()) - 1


def _linked(rows: Rows, arrays: Arrays) -> Parsed:
    """Tracks that hold the row of each frame's detection in place of every coordinate.

    They are as large as the poses will be, so that the limit on their size holds for those.
    """
    pixels, length = arrays["landmarks"][rows, 0, :, :2], len(arrays["seconds"])
    numbers = np.broadcast_to(rows.astype(np.float32)[:, None, None], (*pixels.shape[:2], 3))
    return into_tracks(numbers, arrays["frames"][rows], length=length, located=pixels)


def _rows_of(track: FloatArray) -> Rows:
    return np.nan_to_num(track[:, 0, 0], nan=-1).astype(np.int64)


def _without_doubles(arrays: Arrays, least_frames: float) -> Rows:
    """The rows, but for the less visible of two bodies that overlap for only a moment.

    MediaPipe finds a body anew before it lets go of a bad fit, and that would start a track.
    """
    frames, image = arrays["frames"], arrays["landmarks"][:, 0]
    centres, visibility = image[..., :2].mean(axis=1), image[..., 3].mean(axis=1)
    sizes = np.ptp(image[..., :2], axis=1).max(axis=1)
    is_double = np.zeros(len(frames), bool)
    for step in range(1, np.bincount(frames).max()):
        one = np.flatnonzero(frames[step:] == frames[:-step])
        other = one + step
        apart = np.linalg.norm(centres[one] - centres[other], axis=1)
        overlap = apart < _OVERLAP * np.maximum(sizes[one], sizes[other])
        is_double[np.where(visibility[one] < visibility[other], one, other)[overlap]] = True
    has_double = np.bincount(frames, is_double) > 0
    spells = np.cumsum(~has_double)
    is_brief = np.bincount(spells, has_double)[spells] < least_frames
    return np.flatnonzero(~(is_double & is_brief[frames]))


def _people(arrays: Arrays, least_frames: float) -> Parsed:
    """As `_linked`, without the false bodies. One of those may have split a true track."""
    if arrays["landmarks"].shape[2] == 21 or np.diff(arrays["frames"]).all():
        return _linked(np.arange(len(arrays["frames"])), arrays)
    parsed = _linked(_without_doubles(arrays, least_frames), arrays)
    tracks = list(map(_rows_of, parsed.tracks.values()))
    runs = [_longest_run(rows >= 0) for rows in tracks]
    least = min(least_frames, max(runs))
    kept = np.concatenate([rows for rows, run in zip(tracks, runs, strict=True) if run >= least])
    return _linked(np.sort(kept[kept >= 0]), arrays)


def _has_hands(arrays: Arrays, rows: Rows, least_frames: float) -> bool:
    """Whether one of this person's hands is tracked for a while, or is found often."""
    is_seen = np.isfinite(arrays["hands"][rows, :, 0, 0, 0]).T & (rows >= 0)
    often = _LEAST_HAND_SHARE * np.count_nonzero(rows >= 0)
    return any(_longest_run(side) >= least_frames or side.sum() >= often for side in is_seen)


def _hands(arrays: Arrays, dimensions: int) -> FloatArray:
    """(bodies, 42, dimensions). In 3D each hand has its root at the body's wrist."""
    if dimensions == 2:
        hands = arrays["hands"][:, :, 0, :, :2]
    else:
        hands = arrays["hands"][:, :, 1, :, :3]
        hands = hands - hands[:, :, :1] + arrays["landmarks"][:, 1][:, _WRISTS, None, :3]
    return np.asarray(hands.reshape(len(hands), 42, dimensions))


def read(path: Path, hints: Hints) -> Parsed:
    subject = _subject(hints.skeleton) if hints.skeleton else "auto"
    arrays = landmarks_in(path, subject, hints)
    landmarks, seconds = arrays["landmarks"], arrays["seconds"]
    if not len(landmarks):
        sought = {"auto": "a body or a hand", "hands": "a hand"}.get(subject, "a body")
        raise ValueError(f"expected {sought} in the video, but none was found")
    declared = float(arrays["declared_fps"])
    duration = float(np.ptp(seconds))
    least_frames = _LEAST_SECONDS * ((len(seconds) - 1) / duration if duration else 30)
    parsed = _people(arrays, least_frames)
    people = {label: _rows_of(track) for label, track in parsed.tracks.items()}

    if landmarks.shape[2] == 21:
        subject = "hands"
    elif subject == "auto":
        has_hands = any(_has_hands(arrays, rows, least_frames) for rows in people.values())
        subject = "whole" if has_hands else "body"
    dimensions = hints.dimensions or 3
    pixels = landmarks[:, 0, :, :2]
    points = pixels if dimensions == 2 else landmarks[:, 1, :, :3]
    if subject != "hands":
        points = confident(points, landmarks[:, 0, :, 3], hints, "mediapipe")
    if subject == "whole":
        points = np.concatenate([points, _hands(arrays, dimensions)], axis=1)
    width, height = arrays["size"].tolist()
    for label, rows in people.items():
        track = take_or_nan(points, rows, axis=0)
        if dimensions == 3:
            track = along_path(track, take_or_nan(pixels, rows, axis=0), (width, height))
        parsed.tracks[label] = track
    if dimensions == 3:
        parsed.may_be_shares = False

    # A picture stays on the screen until the next. So each frame takes the nearest one, where
    # `parsed.seconds` would leave a gap.
    shown, parsed.fps = steady_frames(seconds, reach=math.inf)
    parsed.tracks = at_steady_rate(parsed.tracks, shown)
    # A declared rate is often wrong, so it counts only where the times say nothing.
    if parsed.fps is None and 0 < declared < 1000:
        parsed.fps = declared
    parsed.points = _skeleton(subject)
    parsed.up, parsed.up_is = "-y", "certain"
    return parsed


FORMATS = [
    Format(
        "video",
        read,
        tuple(_SUFFIXES.split()),
        needs=("mediapipe", "video"),
        gives_way_to=lambda other: other.name != "video",
        is_size_limited=False,
    )
]
