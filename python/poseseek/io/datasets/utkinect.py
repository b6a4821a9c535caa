"""UTKinect-Action3D (Xia, Chen and Aggarwal, 2012)."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from poseseek.io.datasets._files import number_rows, required, text_lines
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, LabelledRecordings

# The rows carry no times, and come at about this rate.
_FPS = 15.0
# Two published labels run over other actions. (recording, action, first, last) -> (first, last)
_CORRECTIONS = {
    ("s03_e01", "push", 2556, 3622): (3556, 3622),
    ("s09_e01", "push", 3266, 3390): (3266, 3316),
}
_RECORDING = re.compile(r"s\d+_e\d+")
_ACTION = re.compile(r"(\w+):\s*(\d+|nan)\s+(\d+|nan)", re.IGNORECASE)


def load_utkinect(folder: str | PathLike[str]) -> LabelledRecordings:
    """Read the folder that holds `actionLabel.txt` and `joints/`.

    Recordings are named like "s01_e02" and keep every row. The labels count frame numbers, which
    skip and repeat; they are turned into rows. The one label without frames is left out.
    """
    labels = required(Path(folder) / "actionLabel.txt", "UTKinect")
    recordings: dict[str, PoseSequence] = {}
    gestures = []
    for number, line in text_lines(labels):
        if _RECORDING.fullmatch(line):
            name = line
            path = required(Path(folder) / "joints" / f"joints_{name}.txt", "UTKinect")
            rows = number_rows(path, 61)
            joints = np.ascontiguousarray(rows[:, 1:]).reshape(-1, 20, 3)
            recordings[name] = PoseSequence(
                joints, "kinect20", fps=_FPS, up="+y", name=name, person=name.partition("_")[0]
            )
            continue
        action = _ACTION.fullmatch(line)
        if not action or not recordings:
            raise ValueError(
                f"{labels}, line {number}: expected a recording such as 's01_e01' and then "
                f"actions such as 'walk: 252 390', got {line!r}"
            )
        if action[2].isdigit() and action[3].isdigit():
            span = int(action[2]), int(action[3])
            first, last = _CORRECTIONS.get((name, action[1], *span), span)
            inside = np.flatnonzero((rows[:, 0] >= first) & (rows[:, 0] <= last))
            if not inside.size:
                raise ValueError(f"{labels}, line {number}: {name} has no frames {first} to {last}")
            gestures.append(Annotation(action[1], name, int(inside[0]), int(inside[-1]) + 1))
    return LabelledRecordings(recordings, gestures)
