"""Coordinates that come from a picture: a z that is no depth, and x and y as shares of its size."""

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.survey import depth_is_void, is_normalised
from poseseek.io.parsed import Hints, Parsed
from poseseek.pose import Skeleton

Tracks = dict[str, FloatArray]


def _is_flat(tracks: Tracks) -> bool:
    """Whether z never changes, as when 2D points are saved in a format that demands three."""
    fullest = next(iter(tracks.values()))
    if fullest.shape[2] == 2 or not fullest.size:
        return False
    for part in [fullest[len(fullest) // 2]], tracks.values():  # one frame mostly settles it
        lowest = np.fmin.reduce([np.fmin.reduce(each[..., 2], None) for each in part])
        if any((each[..., 2] > lowest).any() for each in part):
            return False
    return not np.isnan(lowest)


def in_true_shape(tracks: Tracks, parsed: Parsed, skeleton: Skeleton, hints: Hints) -> Tracks:
    """Without a z that says nothing, and with x, y and z in one unit.

    MediaPipe gives each of the three a scale of its own.
    """
    may_be_2d = not (parsed.is_exact or hints.dimensions or "z" in str(hints.up).lower())
    if may_be_2d and _is_flat(tracks):
        tracks = {label: joints[..., :2] for label, joints in tracks.items()}
    if parsed.may_be_shares is False:
        return tracks
    fullest = next(iter(tracks.values()))
    is_mediapipe = "left_eye_inner" in skeleton or "left_hand_root" in skeleton
    is_mediapipe |= skeleton.name == "hand21"
    size = hints.image_size or parsed.image_size
    if size and is_normalised(fullest):
        scale = np.array([*size, size[0]][: fullest.shape[2]], fullest.dtype)
        tracks = {label: joints * scale for label, joints in tracks.items()}
    elif parsed.is_exact or not (is_mediapipe or parsed.may_be_shares):
        return tracks
    elif may_be_2d and depth_is_void(fullest):
        return {label: joints[..., :2] for label, joints in tracks.items()}
    elif is_normalised(fullest):
        parsed.notes.append(
            "has x and y as shares of a picture, which is assumed square "
            "(set image_size= or --image-size)"
        )
    else:
        return tracks
    if parsed.up is None:
        parsed.up, parsed.up_is = "-y", "usual"
    return tracks
