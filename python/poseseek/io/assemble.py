"""From what a reader found, and the hints, to sequences."""

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.body.skeletons import skeleton_for
from poseseek.io.body.upright import up_from_body
from poseseek.io.parsed import Hints, Parsed
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import checked_up

_ASSUMED_FPS = 30.0
# Hand trackers that always report the same way up.
_TRACKER_UP = {"leap20": "+y", "realsense22": "+y"}


def _prominence(joints: FloatArray) -> tuple[int, float]:
    """Frames in which a person is seen, then how much they move: a false body stands still."""
    seen = np.isfinite(joints[..., 0])
    steps = np.abs(np.diff(joints.astype(np.float64), axis=0))
    return int(seen.any(axis=1).sum()), float(np.nansum(steps))


def _chosen(parsed: Parsed, person: str | None) -> dict[str, FloatArray]:
    tracks = parsed.tracks
    if not tracks:
        raise ValueError("expected poses, but nobody is in it")
    if len(tracks) > 1:
        tracks = dict(sorted(tracks.items(), key=lambda item: _prominence(item[1]), reverse=True))
    if person is None:
        return tracks
    if person not in tracks:
        raise ValueError(f"person must be one of {listed(list(tracks))}, got {person!r}")
    return {person: tracks[person]}


def listed(labels: list[str]) -> str:
    more = f" and {len(labels) - 12} more" if len(labels) > 12 else ""
    return ", ".join(map(repr, labels[:12])) + more


def _up(parsed: Parsed, joints: FloatArray, skeleton: Skeleton) -> tuple[str, bool]:
    """The up axis, and whether it is only a guess."""
    dimensions = joints.shape[2]
    stated = parsed.up if parsed.up and (dimensions == 3 or parsed.up[1] != "z") else None
    if stated and parsed.up_is == "certain":
        return stated, False
    usual = _TRACKER_UP.get(str(skeleton.name)) if dimensions == 3 else "-y"
    expected = checked_up(stated or usual, dimensions)
    parts = [joint.removeprefix("left_").removeprefix("right_") for joint in skeleton.joints]
    if shown := up_from_body(joints, parts, expected):
        return shown, False
    return expected, not (usual or (stated and parsed.up_is == "usual"))


def assemble(parsed: Parsed, hints: Hints, name: str | None) -> list[PoseSequence]:
    """The chosen people, most complete first. What had to be assumed is added to the notes."""
    tracks = _chosen(parsed, hints.person)
    fullest = next(iter(tracks.values()))
    limits.check_count(fullest.shape[1], limits.MAX_POINTS, "points")
    if hints.dimensions == 3 and fullest.shape[2] == 2:
        raise ValueError("dimensions=3 was asked for, but the points have only x and y")
    skeleton = skeleton_for(parsed, fullest, hints.skeleton)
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
