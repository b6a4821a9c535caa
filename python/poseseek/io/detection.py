"""Which format a path holds, and which things in a folder are recordings."""

import importlib
import importlib.util
import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from poseseek.io.ordering import natural_order
from poseseek.io.parsed import LoadWarning
from poseseek.io.text import read_text

# By name: the module that reads a format, and the endings of its files.
FORMATS = {
    "npy": ("formats.arrays", ".npy"),
    "npz": ("formats.npz", ".npz"),
    "table": ("formats.table", ".csv .tsv .txt .tab .dat"),
    "deeplabcut": ("formats.table", ""),
    "bvh": ("formats.bvh", ".bvh"),
    "c3d": ("formats.c3d", ".c3d"),
    "trc": ("formats.trc", ".trc"),
    "ntu": ("formats.ntu", ".skeleton"),
    "sleap": ("formats.sleap", ".h5 .hdf5 .slp"),
    "pose": ("formats.pose_format", ".pose"),
    "openpose": ("formats.openpose", ""),
    "json": ("formats.json_poses", ".json .jsonl"),
    "alphapose": ("formats.json_poses", ""),
    "coco": ("formats.json_poses", ""),
    "mmpose": ("formats.json_poses", ""),
    "ultralytics": ("formats.json_poses", ""),
    "mediapipe": ("formats.json_poses", ""),
    "video": ("video", ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .mts .3gp .ogv .flv"),
}
_BY_SUFFIX = {suffix: name for name, (_, endings) in FORMATS.items() for suffix in endings.split()}
# Text formats are often saved as .txt or .csv.
_OPENINGS = {"hierarchy": "bvh", "pathfiletype": "trc", "{": "json", "[[": "json", "[{": "json"}


@cache
def reader(format: str) -> Any:
    return importlib.import_module(f"poseseek.io.{FORMATS[format][0]}")


def is_video(path: str | PathLike[str]) -> bool:
    """Whether a path ends like a video's."""
    return _BY_SUFFIX.get(Path(path).suffix.lower()) == "video"


def format_of(path: Path) -> str:
    if os.path.isdir(path):
        return "openpose"
    format = _BY_SUFFIX.get(path.suffix.lower(), "table")
    if format != "table" or not path.is_file():  # a pipe can be read only once
        return format
    start = "".join(read_text(path, 256).lower().split()).lstrip('"')
    if "\0" in start:
        raise ValueError(
            f"expected text or one of {' '.join(_BY_SUFFIX)}, got another kind of file: "
            "if only its name misleads, set format= or --format"
        )
    return next((name for opening, name in _OPENINGS.items() if start.startswith(opening)), format)


def _is_recording(path: Path) -> bool:
    """A reader whose kind of file can also hold other things has `holds_poses`."""
    if not path.is_dir() and not (path.suffix.lower() in _BY_SUFFIX and path.is_file()):
        return False
    try:
        format = format_of(path)
    except ValueError:
        return False
    return bool(getattr(reader(format), "holds_poses", bool)(path))


def _recordings_in(folder: Path, visited: set[str]) -> Iterator[Path]:
    if os.path.realpath(folder) in visited:
        return
    visited.add(os.path.realpath(folder))
    if is_openpose := _is_recording(folder):
        yield folder
    names = (n for n in os.listdir(folder) if not (is_openpose and n.lower().endswith(".json")))
    for name in sorted(names, key=natural_order):
        if name.startswith((".", "__")):
            continue
        if (path := folder / name).is_dir():
            yield from _recordings_in(path, visited)
        elif _is_recording(path) and not (
            is_video(path) and _is_recording(path.with_suffix(".npz"))
        ):
            yield path


def _without_unreadable_videos(folder: Path, found: list[Path]) -> list[Path]:
    """Tracker output often lies beside its videos, which should not stop it from being searched."""
    poses = [path for path in found if not is_video(path)]
    if len(poses) in (0, len(found)) or getattr(
        importlib.util.find_spec("mediapipe"), "origin", None
    ):
        return found
    warnings.warn(
        f"{folder}: {len(found) - len(poses)} video(s) were passed over; to read them, "
        'pip install "poseseek[video]"',
        LoadWarning,
        stacklevel=3,
    )
    return poses


def find_recordings(paths: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[Path]:
    """Expand folders into the recordings under them, in natural order and each once.

    An OpenPose folder is one recording; notes and other files without poses are passed over, and so
    is a video whose poses lie beside it as an .npz file of the same name. A file that is named is
    kept whatever it is, so that loading it can say what is wrong.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, (str, PathLike)) else paths):
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such file or folder")
        under = list(_recordings_in(path, set())) if path.is_dir() else [path]
        for recording in _without_unreadable_videos(path, under):
            found.setdefault(os.path.realpath(recording), recording)
    return list(found.values())
