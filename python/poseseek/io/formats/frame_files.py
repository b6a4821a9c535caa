"""Folders in which a tracker has left a numbered file for each frame."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poseseek._ordering import natural_order, series_and_number
from poseseek.pose.naming import some_of

_SEPARATORS = "_-. "


def numbered_files(folder: Path, suffix: str) -> dict[str, tuple[str, int]]:
    """By name, each file's series and number."""
    names = (n for n in os.listdir(folder) if n.lower().endswith(suffix) and n[0] != ".")
    return {name: found for name in names if (found := series_and_number(name))}


def of_one_video(
    files: dict[str, tuple[str, int]], key: str | None
) -> tuple[list[str], NDArray[np.int64] | None]:
    """The names of a video's files in order, and their numbers, or None if they are stills.

    The key is the video's name, or else how its files' names begin.
    """
    videos = {name: series.rstrip(_SEPARATORS) for name, (series, _) in files.items()}
    names = [name for name in files if videos[name] == key]
    names = names or [name for name in files if name.startswith(key or "")]
    if not names:
        raise ValueError(f"key must be one of {some_of(sorted({*videos.values()}))}, got {key!r}")
    names.sort(key=files.__getitem__)
    chosen = sorted({videos[name] for name in names})
    numbers = [files[name][1] for name in names]
    if len(chosen) == 1 and len(set(numbers)) == len(numbers):
        return names, np.array(numbers)
    if 2 * len(chosen) <= len(names):
        raise ValueError(
            f"expected one video's frames, got {some_of(chosen)}: choose with key= or --key"
        )
    return sorted(names, key=natural_order), None
