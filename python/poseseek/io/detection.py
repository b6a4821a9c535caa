"""Which format a path holds, and which things in a folder are recordings."""

import os
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from poseseek.io.text import read_text

# A format's name -> its module under formats/.
FORMATS = {"npy": "arrays", "npz": "npz", "table": "table"}
_SUFFIXES = {".npy": "npy", ".npz": "npz"}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key under which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]


def format_of(path: Path) -> str:
    return _SUFFIXES.get(path.suffix.lower(), "table")


def _is_recording(path: Path) -> bool:
    if path.suffix.lower() in _TABLE_SUFFIXES:
        lines = read_text(path, 1 << 16).splitlines()
        return any(len(re.findall(r"\d\.\d", line)) >= 20 for line in lines)
    return path.suffix.lower() in _SUFFIXES


def _recordings_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if path.is_dir() and not path.name.startswith("."):
            yield from _recordings_in(path)
        elif path.is_file() and not path.name.startswith(".") and _is_recording(path):
            yield path


def find_recordings(paths: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[Path]:
    """Expand folders into the recordings under them, in natural order and each once.

    A file that is named is kept whatever it is, so that loading it can say what is wrong.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, (str, PathLike)) else paths):
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such file or folder")
        for recording in _recordings_in(path) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(recording), recording)
    return list(found.values())
