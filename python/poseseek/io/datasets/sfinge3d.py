"""SFINGE 3D (Caputo, Giachetti, Giannini, Lupinetti, Monti, Pegoraro and Ranieri, 2020)."""

from os import PathLike
from pathlib import Path

import numpy as np

from poseseek.io.datasets._files import number_rows, required, text_lines, whole_numbers
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, LabelledRecordings

_CLASSES = (
    *("one", "two", "three", "four", "ok", "pinch", "grab", "expand", "tap"),
    *("swipe_left", "swipe_right", "swipe_v", "swipe_o"),
)


def _read(path: Path, name: str) -> PoseSequence:
    positions = number_rows(path, 140).reshape(-1, 20, 7)[..., :3]  # the rest is a quaternion
    return PoseSequence(np.ascontiguousarray(positions), "leap20", fps=20.0, name=name)


def load_sfinge3d(folder: str | PathLike[str]) -> LabelledRecordings:
    """Read the long recordings in `Sequences/`, named by their numbers, with their gestures."""
    sequences = required(Path(folder) / "Sequences", "SFINGE 3D")
    labels = required(sequences / "sequencesGT.csv", "SFINGE 3D")
    recordings, gestures = {}, []
    for number, line in text_lines(labels):
        fields = whole_numbers(line)
        if not (
            len(fields) >= 2
            and len(fields) == 2 + 3 * fields[1]
            and all(1 <= label <= len(_CLASSES) for label in fields[2::3])
        ):
            raise ValueError(
                f"{labels}, line {number}: expected a recording, a count and that many triples of "
                f"class (1 to {len(_CLASSES)}), first and last frame, got {line!r}"
            )
        name = str(fields[0])
        recordings[name] = _read(required(sequences / f"{name}.txt", "SFINGE 3D"), name)
        for label, first, last in zip(fields[2::3], fields[3::3], fields[4::3], strict=True):
            gestures.append(Annotation(_CLASSES[label - 1], name, first - 1, last))
    return LabelledRecordings(recordings, gestures)


def load_sfinge3d_dictionary(folder: str | PathLike[str]) -> dict[str, list[PoseSequence]]:
    """Read the single gestures in `Dictionary/`: each class's clips, by file name as text."""
    dictionary = required(Path(folder) / "Dictionary", "SFINGE 3D")
    return {
        label: [
            _read(path, f"{label}/{path.stem}")
            for path in sorted(required(dictionary / str(number), "SFINGE 3D").glob("*.txt"))
        ]
        for number, label in enumerate(_CLASSES, 1)
    }
