"""A folder for each class."""

import warnings
from collections import Counter
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from poseseek._warn import warn
from poseseek.io.detection import find_recordings, format_of
from poseseek.io.errors import LoadWarning
from poseseek.io.loading import load_all
from poseseek.io.parsed import FileKeywords
from poseseek.pose import PoseSequence
from poseseek.pose.labels import LabelledClips

if TYPE_CHECKING:
    from typing_extensions import Unpack


def subfolders(folder: Path) -> list[Path]:
    """In order of name, without hidden ones."""
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.is_dir() and not path.name.startswith((".", "__"))]


def train_and_test(folder: Path) -> tuple[Path, Path] | None:
    """The two subfolders of those names, in any case, if it has both."""
    parts = {path.name.lower(): path for path in subfolders(folder)}
    return (parts["train"], parts["test"]) if "train" in parts and "test" in parts else None


def _clip(path: Path, class_folder: Path, hints: FileKeywords) -> PoseSequence:
    clip, *others = load_all(path, **hints)
    if others:
        warn(f"{path}: of several people, the most complete is used", LoadWarning)
    if np.isnan(clip.joints).any(axis=2).all():
        raise ValueError(f"{path}: expected a clip, but no joint is ever seen")
    between = path.relative_to(class_folder).parts[:-1]
    return clip.replace(person=between[0] if between else None if others else clip.person)


def _with_one_up_axis(clips: list[PoseSequence], formats: list[str]) -> list[PoseSequence]:
    """Give tables and arrays their commonest axis: alone, one who lies down is taken to stand."""
    shared = [kind in ("table", "npy") for kind in formats]
    for dimensions in (2, 3):
        chosen = [i for i, clip in enumerate(clips) if shared[i] and clip.dimensions == dimensions]
        for up, _ in Counter(clips[i].up for i in chosen).most_common(1):
            for i in chosen:
                clips[i] = clips[i].replace(up=up)
    return clips


def load_class_folders(
    folder: str | PathLike[str],
    *,
    progress: Callable[[float], object] | None = None,
    **hints: "Unpack[FileKeywords]",
) -> LabelledClips:
    """Read `folder/<class>/<clip>`, or `folder/<class>/<person>/<clip>`, in any format of `load`.

    `hints` are `load`'s, and `progress` hears the share that has been read. What `load` would warn
    of file by file is summed up in one LoadWarning.
    """
    found = {path: find_recordings(path) for path in subfolders(Path(folder))}
    files = [(path, class_folder) for class_folder, paths in found.items() for path in paths]
    if not files:
        raise ValueError(f"expected a folder of clips for each class in {folder}, found none")
    if empty := [path.name for path, paths in found.items() if not paths]:
        warn(f"{folder}: there are no clips in {', '.join(empty)}", LoadWarning)
    clips = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LoadWarning)
        for path, class_folder in files:
            clips.append(_clip(path, class_folder, hints))
            if progress:
                progress(len(clips) / len(files))
    # One of each kind: they read "path: note".
    kinds = {str(each.message).rpartition(": ")[2]: str(each.message) for each in caught}
    if kinds:
        examples = "; ".join(list(kinds.values())[:3])
        warn(f"{len(caught)} notes on {len(files)} clips, like {examples}", LoadWarning)
    clips = _with_one_up_axis(
        clips, [hints.get("format") or format_of(path).name for path, _ in files]
    )
    return LabelledClips(clips, np.array([class_folder.name for _, class_folder in files]))
