"""SHREC'17 (De Smedt, Wannous, Vandeborre, Guerry, Le Saux and Filliat, 2017), and DHG-14/28
(De Smedt, Wannous and Vandeborre, 2016), which has the same gestures and folders."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from poseseek.io.datasets._files import number_rows, required, text_lines, whole_numbers
from poseseek.pose import PoseSequence
from poseseek.pose.labels import LabelledClips, Split

_GESTURES = (
    *("grab", "tap", "expand", "pinch", "rotate_clockwise", "rotate_anticlockwise"),
    *("swipe_right", "swipe_left", "swipe_up", "swipe_down", "swipe_x", "swipe_plus", "swipe_v"),
    "shake",
)
_FINGERS = ("one_finger", "whole_hand")


def _trials(listing: Path, columns: int) -> Iterator[tuple[int, list[int]]]:
    """Each line's number and its fields, which begin with gesture, finger, subject and trial."""
    lines = text_lines(listing)
    if not lines:
        raise ValueError(f"{listing}: expected a list of trials, got an empty file")
    for number, line in lines:
        fields = whole_numbers(line)
        if not (
            len(fields) == columns
            and 1 <= fields[0] <= len(_GESTURES)
            and 1 <= fields[1] <= len(_FINGERS)
        ):
            raise ValueError(
                f"{listing}, line {number}: expected {columns} whole numbers, beginning with a "
                f"gesture (1 to {len(_GESTURES)}) and a finger (1 or 2), got {line!r}"
            )
        yield number, fields


def _clip(folder: Path, fields: list[int], file: str, data_set: str) -> PoseSequence:
    name = "gesture_{}/finger_{}/subject_{}/essai_{}".format(*fields)
    joints = number_rows(required(folder / name / file, data_set), 66).reshape(-1, 22, 3)
    return PoseSequence(joints, "realsense22", name=name, person=f"subject_{fields[2]}")


def _label(fields: list[int], classes: int) -> str:
    if classes not in (14, 28):
        raise ValueError(f"classes must be 14 or 28, got {classes!r}")
    gesture = _GESTURES[fields[0] - 1]
    return gesture if classes == 14 else f"{gesture}_{_FINGERS[fields[1] - 1]}"


def load_shrec17(folder: str | PathLike[str], *, classes: int = 14) -> Split:
    """Read the standard split from the folder that holds `train_gestures.txt`.

    Labels are like "grab" with 14 classes, and "grab_one_finger" or "grab_whole_hand" with 28.
    """

    def part(listing: str) -> LabelledClips:
        trials = [fields for _, fields in _trials(required(Path(folder) / listing, "SHREC'17"), 7)]
        labels = np.array([_label(fields, classes) for fields in trials], np.str_)
        clips = [_clip(Path(folder), each, "skeletons_world.txt", "SHREC'17") for each in trials]
        return LabelledClips(clips, labels)

    return Split(part("train_gestures.txt"), part("test_gestures.txt"))


def load_dhg(folder: str | PathLike[str], *, classes: int = 14) -> LabelledClips:
    """Read DHG-14/28, each clip trimmed to its marked frames and labelled as in `load_shrec17`.

    Its protocol is `leave_one_person_out()`.
    """
    listing = required(Path(folder) / "informations_troncage_sequences.txt", "DHG-14/28")
    clips, labels = [], []
    for number, fields in _trials(listing, 6):
        labels.append(_label(fields, classes))
        whole = _clip(Path(folder), fields, "skeleton_world.txt", "DHG-14/28")
        first, last = fields[4:]
        clips.append(whole[first : last + 1])
        if not len(clips[-1]):
            raise ValueError(
                f"{listing}, line {number}: {whole.name} has {len(whole)} frames, "
                f"none from {first} to {last}"
            )
    return LabelledClips(clips, np.array(labels, np.str_))
