"""From what a reader found, and the hints, to sequences."""

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.io import depth_is_void, is_normalised, prominence
from poseseek.io import limits
from poseseek.io.body.skeletons import choose_skeleton
from poseseek.io.body.upright import up_from_body
from poseseek.io.parsed import Hints, Parsed, listed
from poseseek.io.points import picked
from poseseek.io.timing import at_steady_rate, steady
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import checked_up

_ASSUMED_FPS = 30.0
# Hand trackers that always report the same way up.
_TRACKER_UP = {"leap20": "+y", "realsense22": "+y"}
_LIKELY_UP = {"hand21": "-y", "mediapipe33": "-y"}


def _chosen(parsed: Parsed, person: str | None) -> dict[str, FloatArray]:
    tracks = parsed.tracks
    if not tracks:
        raise ValueError("expected poses, but nobody is in it, or its layout is not a known one")
    if len(tracks) > 1:
        tracks = dict(sorted(tracks.items(), key=lambda item: prominence(item[1]), reverse=True))
    if person is None:
        return tracks
    if person not in tracks:
        raise ValueError(f"person must be one of {listed(list(tracks))}, got {person!r}")
    return {person: tracks[person]}


def _up(parsed: Parsed, joints: FloatArray, skeleton: Skeleton) -> tuple[str, bool]:
    """The up axis, and whether it is only a guess."""
    dimensions = joints.shape[2]
    stated = parsed.up if parsed.up and (dimensions == 3 or parsed.up[1] != "z") else None
    if stated and parsed.up_is == "certain":
        return stated, False
    usual = _TRACKER_UP.get(str(skeleton.name)) if dimensions == 3 else "-y"
    usual = stated if stated and parsed.up_is == "usual" else usual
    expected = checked_up(stated or usual or _LIKELY_UP.get(str(skeleton.name)), dimensions)
    shown = up_from_body(joints, skeleton.joints, expected)
    if shown and (not usual or shown[1] == usual[1]):
        return shown, False
    return expected, not usual


def _in_true_shape(
    tracks: dict[str, FloatArray], parsed: Parsed, skeleton: Skeleton, hints: Hints
) -> dict[str, FloatArray]:
    """Undo what MediaPipe does to x, y and z: each has a scale of its own."""
    fullest = next(iter(tracks.values()))
    is_mediapipe = "left_eye_inner" in skeleton or "left_hand_root" in skeleton
    is_mediapipe |= skeleton.name == "hand21"
    size = hints.image_size or parsed.image_size
    if size and is_normalised(fullest):
        scale = np.array([*size, size[0]][: fullest.shape[2]], fullest.dtype)
        tracks = {label: joints * scale for label, joints in tracks.items()}
    elif not is_mediapipe or parsed.format in ("npy", "npz", "array"):
        return tracks
    elif is_normalised(fullest):
        parsed.notes.append(
            "has x and y as shares of a picture, which is assumed square "
            "(set image_size= or --image-size)"
        )
    elif hints.dimensions is None and depth_is_void(fullest):
        return {label: joints[..., :2] for label, joints in tracks.items()}
    else:
        return tracks
    if parsed.up is None:
        parsed.up, parsed.up_is = "-y", "usual"
    return tracks


def assemble(parsed: Parsed, hints: Hints, name: str | None) -> list[PoseSequence]:
    """The chosen people, most complete first. What had to be assumed is added to the notes."""
    if parsed.seconds is not None:
        shown, parsed.fps = steady(parsed.seconds, reach=0.75)
        parsed.tracks = at_steady_rate(parsed.tracks, shown)
    tracks = _chosen(parsed, hints.person)
    fullest = next(iter(tracks.values()))
    limits.check_count(fullest.shape[1], limits.MAX_POINTS, "points")
    if hints.dimensions == 3 and fullest.shape[2] == 2:
        raise ValueError("dimensions=3 was asked for, but the points have only x and y")
    skeleton, points = choose_skeleton(parsed, fullest, hints.skeleton)
    if points is not None:
        tracks = {label: picked(joints, points) for label, joints in tracks.items()}
    tracks = _in_true_shape(tracks, parsed, skeleton, hints)
    tracks = {label: joints[..., : hints.dimensions] for label, joints in tracks.items()}

    fps = hints.fps or parsed.fps
    if fps is None:
        fps = _ASSUMED_FPS
        parsed.notes.append(f"has no frame rate, so {fps:g} fps is assumed (set fps= or --fps)")
    up = hints.up
    if up is None:
        up, is_guess = _up(parsed, next(iter(tracks.values())), skeleton)
        if is_guess:
            parsed.notes.append(
                f"does not show which way is up, so {up} is assumed (set up= or --up)"
            )
    several = len(parsed.tracks) > 1
    return [
        PoseSequence(
            joints, skeleton, fps=fps, up=up, name=name, person=label if several else parsed.person
        )
        for label, joints in tracks.items()
    ]
