"""A synthetic performer, for the demo and for trying things out without data."""

from collections.abc import Callable, Iterable

import numpy as np

from poseseek._checks import FloatArray, one_of, positive_number
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.labels import Annotation, LabelledRecordings

# Each bone's length in metres and its angles at rest, by the joint at which it ends. The first
# angle swings it from hanging down towards the front, the second out to its own side.
_BONES = {
    "spine": (0.22, 180, 0),
    "neck": (0.28, 180, 0),
    "head": (0.22, 180, 0),
    "shoulder": (0.19, 0, 80),
    "elbow": (0.29, 0, 8),
    "wrist": (0.25, 12, 4),
    "hand": (0.08, 12, 4),
    "hip": (0.11, 0, 65),
    "knee": (0.43, 2, 2),
    "ankle": (0.42, -2, 0),
    "foot": (0.14, 70, 5),
}

_Turns = dict[str, tuple[FloatArray | float, FloatArray | float]]


def _cycles(phase: FloatArray, count: float) -> FloatArray:
    return np.asarray(np.sin(2 * np.pi * count * phase))


# The degrees that each gesture adds at its height, as its phase runs from 0 to 1.
_GESTURES: dict[str, Callable[[FloatArray], _Turns]] = {
    "wave": lambda p: {"right_elbow": (0, 95), "right_wrist": (0, 165 + 30 * _cycles(p, 3))},
    "squat": lambda p: {"knee": (80, 8), "ankle": (-35, 0), "neck": (-25, 0), "elbow": (70, 0)},
    "kick": lambda p: {"left_knee": (70, 0), "left_ankle": (20 - 60 * _cycles(p, 1), 0)},
    "clap": lambda p: {"elbow": (45, 0), "wrist": (90, -20 + 25 * _cycles(p, 4))},
    "bow": lambda p: {"spine": (-45, 0), "neck": (-65, 0), "head": (-80, 0)},
}
GESTURES = tuple(_GESTURES)
_GESTURE_SECONDS = 2.0


def perform(
    script: Iterable[tuple[str, float]],
    *,
    fps: float = 30.0,
    seed: int = 0,
    name: str = "synthetic",
) -> LabelledRecordings:
    """One `kinect20` recording of (gesture, speed) pairs from `GESTURES`, with rests between.

    The seed decides the performer's build, heading and style, the rests and the sensor's noise.
    """
    rng = np.random.default_rng(seed)
    fps = positive_number(fps, "fps")
    gestures, frames = [], round(rng.uniform(1, 2) * fps)
    for label, speed in script:
        stop = frames + max(2, round(_GESTURE_SECONDS / positive_number(speed, "speed") * fps))
        gestures.append(Annotation(one_of(label, "a gesture", GESTURES), name, frames, stop))
        frames = stop + round(rng.uniform(1, 3) * fps)
    skeleton = Skeleton.preset("kinect20")
    seconds = np.arange(frames) / fps
    styles = rng.uniform(0.9, 1.1, len(gestures))
    joints = np.zeros((frames, len(skeleton.joints), 3))
    for start, end in skeleton.bones:
        joint = skeleton.joints[end]
        side, _, kind = joint.rpartition("_")
        length, *rest = _BONES[kind]
        sway = np.sin(seconds[:, None] * rng.uniform(0.5, 1.5, 2) + rng.uniform(0, 7, 2))
        angles = rest + 1.5 * sway
        moved = joint.replace("hand", "wrist")
        for gesture, style in zip(gestures, styles, strict=True):
            phase = np.linspace(0, 1, gesture.stop - gesture.start)
            turns = _GESTURES[str(gesture.label)](phase)
            height = (
                style * np.sin(np.pi / 2 * np.minimum(1, 4 * np.minimum(phase, 1 - phase))) ** 2
            )
            for axis, turn in enumerate(turns.get(moved, turns.get(moved.rpartition("_")[2], ()))):
                angles[gesture.start : gesture.stop, axis] += height * turn
        forward, outward = np.radians(angles).T
        sideways = np.sin(outward) * (-1 if side == "right" else 1)
        bone = [sideways, -np.cos(outward) * np.cos(forward), np.cos(outward) * np.sin(forward)]
        joints[:, end] = joints[:, start] + length * np.stack(bone, axis=1)
    joints[..., 1] -= joints[..., 1].min(axis=1, keepdims=True)  # the lower foot stays on the floor
    heading = rng.uniform(0, 2 * np.pi)
    cos, sin = np.cos(heading), np.sin(heading)
    joints = rng.uniform(0.85, 1.15) * joints @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    joints += rng.uniform(-2, 2, 3) * [1, 0, 1] + rng.normal(0, 0.003, joints.shape)
    recording = PoseSequence(joints.astype(np.float32), skeleton, fps=fps, name=name)
    return LabelledRecordings({name: recording}, gestures)
