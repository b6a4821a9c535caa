"""Our own file format: an .npz archive of plain arrays. docs/formats.md lists them."""

import re
import zipfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from poseseek.files import FileKind, whole_file
from poseseek.pose import PoseSequence

VERSION = 1
_MEMBER = (
    r"(poseseek_version|joints(_\d+)?|people|skeleton|kind|joint_(names|labels)|bones|fps|up)\.npy"
)


def save(path: str | PathLike[str], sequence: PoseSequence | Sequence[PoseSequence]) -> None:
    """Write a sequence, or the people of one recording, to an .npz file that `load` reads back.

    The file appears whole or not at all. An earlier one of its kind is replaced, and any other
    file of that name raises FileExistsError.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 2)
        >>> ps.save("wave.npz", take.clip(take.gestures[0]))
        >>> ps.load("wave.npz")
        <PoseSequence 'wave.npz': 60 frames at 30 fps, kinect20, 3D, up +y>
    """
    write(Path(path), sequence, POSES)


def _is_own(path: Path) -> bool:
    """An archive to which other arrays were added holds somebody's work."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    return "poseseek_version.npy" in names and all(re.fullmatch(_MEMBER, name) for name in names)


POSES = FileKind("a file of poses", (".npz",), _is_own)


def write(path: Path, sequence: PoseSequence | Sequence[PoseSequence], kind: FileKind) -> None:
    """As `save`, with `kind` to say which files may be replaced."""
    people = list(sequence) if isinstance(sequence, Sequence) else [sequence]
    if not people or not all(isinstance(person, PoseSequence) for person in people):
        raise TypeError(f"expected a PoseSequence or a list of them, got {sequence!r:.80}")
    first = people[0]
    if len({one.setup for one in people}) > 1:
        raise ValueError("the people in one file must share a skeleton, frame rate and up axis")
    labels = [one.person or (str(i) if len(people) > 1 else "") for i, one in enumerate(people)]
    if len(set(labels)) < len(labels):
        raise ValueError(f"the people in one file need different labels, got {labels}")
    arrays: dict[str, Any] = {track_key(i): one.joints for i, one in enumerate(people)} | {
        "poseseek_version": VERSION,
        "people": labels,
        "skeleton": first.skeleton.name or "",
        "joint_names": first.skeleton.joints,
        "bones": first.skeleton.bones,
        "fps": first.fps,
        "up": first.up,
    }
    if "kind" in first.skeleton.arguments():
        arrays["kind"] = first.skeleton.kind
    if first.skeleton.labels != first.skeleton.joints:
        arrays["joint_labels"] = first.skeleton.labels
    with whole_file(path, kind) as partial, partial.open("xb") as file:
        np.savez(file, **arrays)


def track_key(index: int) -> str:
    return f"joints_{index}" if index else "joints"
