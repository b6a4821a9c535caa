"""From MediaPipe's output to tracks at a steady frame rate."""

import math
from pathlib import Path

import numpy as np

from poseseek.io.confidence import confident
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.people import tracked
from poseseek.io.points import picked
from poseseek.io.timing import steady
from poseseek.io.video.extraction import extracted
from poseseek.pose import Skeleton

_SUFFIXES = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .mts .3gp .ogv .flv"


def read(path: Path, hints: Hints) -> Parsed:
    subject = "auto"
    if hints.skeleton:
        subject = "hands" if hints.skeleton.kind == "hand" else "body"
    arrays = extracted(path, subject, hints)
    landmarks, seconds = arrays["landmarks"], arrays["seconds"]
    is_hands = landmarks.shape[2] == 21
    if not len(landmarks):
        sought = {"auto": "a body or a hand", "hands": "a hand", "body": "a body"}[subject]
        raise ValueError(f"expected {sought} in the video, but none was found")

    pixels = landmarks[:, 0, :, :2] * arrays["size"].astype(np.float32)
    points = pixels if hints.dimensions == 2 else landmarks[:, 1, :, :3]
    if not is_hands:
        points = confident(points, landmarks[:, 0, :, 3], hints, "mediapipe")
    parsed = tracked(points, arrays["frames"], length=len(seconds), located=pixels)
    if (np.diff(seconds) >= 0).all() and seconds[-1] > seconds[0]:
        # A picture stays on the screen until the next, so each frame takes the nearest.
        distinct, first = np.unique(seconds, return_index=True)
        shown, parsed.fps = steady(distinct, reach=math.inf)
        parsed.tracks = {
            k: picked(track, first[shown], axis=0) for k, track in parsed.tracks.items()
        }
    elif 0 < (declared := float(arrays["declared_fps"])) < 1000:
        parsed.fps = declared
    parsed.points = Skeleton.preset("hand21" if is_hands else "mediapipe33")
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
