"""First-Person Hand Action (Garcia-Hernando, Yuan, Baek and Kim, 2018)."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from poseseek.io.datasets._files import number_rows, required, text_lines
from poseseek.pose import PoseSequence
from poseseek.pose.labels import LabelledClips, Split

_HEADING = re.compile(r"(training|test)(?:\s+\d+)?", re.IGNORECASE)
_TRIAL = re.compile(r"((Subject_\d+)/(\w+)/\d+)(?:\s+\d+)?")


def load_fpha(folder: str | PathLike[str]) -> Split:
    """Read the standard split from the folder that holds `data_split_action_recognition.txt`.

    The subjects' folders lie beside it or in `Hand_pose_annotation_v1/`. Labels are the actions'
    names. Positions are millimetres in the head camera's axes, where y points down.
    """
    listing = required(Path(folder) / "data_split_action_recognition.txt", "FPHA")
    subjects = Path(folder) / "Hand_pose_annotation_v1"
    subjects = subjects if subjects.is_dir() else Path(folder)
    parts: dict[str, tuple[list[PoseSequence], list[str]]] = {}
    for number, line in text_lines(listing):
        if heading := _HEADING.fullmatch(line):
            clips, labels = parts.setdefault(heading[1].lower(), ([], []))
            continue
        trial = _TRIAL.fullmatch(line)
        if not trial or not parts:
            raise ValueError(
                f"{listing}, line {number}: expected 'Training' or 'Test' and then trials such as "
                f"'Subject_1/open_milk/2 3', got {line!r}"
            )
        rows = number_rows(required(subjects / trial[1] / "skeleton.txt", "FPHA"), 64)
        joints = np.ascontiguousarray(rows[:, 1:]).reshape(-1, 21, 3)
        clips.append(PoseSequence(joints, "fpha21", up="-y", name=trial[1], person=trial[2]))
        labels.append(trial[3])
    if len(parts) < 2:
        raise ValueError(f"{listing}: expected a 'Training' and a 'Test' part, got {list(parts)}")
    return Split(
        *(LabelledClips(parts[part][0], np.array(parts[part][1])) for part in ("training", "test"))
    )
