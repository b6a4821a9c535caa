"""From clips to the finger grid."""

import numpy as np
from numpy.typing import NDArray

from poseseek.classify.inputs import Clips, Floats
from poseseek.pose import Skeleton
from poseseek.pose.presets import PRESETS

_GRID = PRESETS["hand21"].joints[1:]
_FINGER_LENGTH = 0.25  # weighs the coordinates against the 1 in h1
_FARTHEST = 1e3  # a point farther from the start is a tracker's glitch, and could overflow h1


def finger_grid(skeleton: Skeleton) -> NDArray[np.intp]:
    """The joints of each finger from base to tip, as `(5, 4)` indices."""
    # Leap's thumb has three joints, so the palm stands in for its base.
    with_base = (
        {_GRID[0]: hand.joints["palm"], **hand.joints} if "palm" in hand.joints else hand.joints
        for hand in skeleton.anatomy.hands
    )
    hands = [
        np.reshape([joints[name] for name in _GRID], (5, 4))
        for joints in with_base
        if all(name in joints for name in _GRID)
    ]
    if len(hands) == 1:
        return hands[0]
    raise ValueError(
        "SRUHOSClassifier needs one hand with four joints a finger, such as hand21, fpha21, "
        f"realsense22 or leap20, got {skeleton!r}, which has {len(hands)}; "
        + ("give skeleton= the joints of one, or " if hands else "")
        + "use GestureClassifier, which takes any skeleton"
    )


def fingers_of(clips: Clips, frames: int, threads: int | None) -> Floats:
    """`(clips, 5, frames, 4, 3)`, scaled by the fingers and centred on their first mean base."""
    grid = finger_grid(clips.skeleton)
    points = clips.resampled(frames, threads=threads)[:, :, grid].astype(np.float64)
    points -= points[:, :1, :, :1].mean(axis=2, keepdims=True)
    bones = np.diff(points, axis=3)
    sizes = 3 * np.sqrt(np.einsum("...i,...i", bones, bones)).mean(axis=(1, 2, 3))
    if not sizes.all():
        raise ValueError(
            f"clip {clips.first + sizes.argmin()} shows no finger: "
            "the joints of each are missing or all in one place"
        )
    points *= _FINGER_LENGTH / sizes.reshape(-1, 1, 1, 1, 1)
    return np.ascontiguousarray(points.clip(-_FARTHEST, _FARTHEST).swapaxes(1, 2), np.float32)
