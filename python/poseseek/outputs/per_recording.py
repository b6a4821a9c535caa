"""Outputs that go to one file, or to a file for each recording."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from poseseek.files import FileKind, check_file, check_folder, starts_with
from poseseek.pose import PoseSequence
from poseseek.pose.naming import path_parts

# In a path, this asks for a file for each recording.
NAME = "{name}"


@dataclass(frozen=True)
class Output:
    """A kind of result, and for each ending how a file of it begins."""

    name: str
    openings: dict[str, bytes]

    def kind(self, path: str | PathLike[str]) -> FileKind:
        if (ending := Path(path).suffix.lower()) not in self.openings:
            *others, last = self.openings
            endings = f"{', '.join(others)} or {last}" if others else last
            raise ValueError(f"{self.name} must end in {endings}, got {str(path)!r}")
        return FileKind(self.name, (ending,), starts_with(self.openings[ending]))

    def check(
        self, path: str | PathLike[str], recordings: Sequence[PoseSequence]
    ) -> dict[Path, list[int]]:
        """Raise what writing would. Gives each file, and the positions of its recordings."""
        kind, files = self.kind(path), files_for(path, recordings)
        for file in files:
            if NAME in str(path) and not file.parent.exists():
                check_folder(file.parent)
            else:
                check_file(file, kind)
        return files

    def prepare(
        self, path: str | PathLike[str], recordings: Sequence[PoseSequence]
    ) -> dict[Path, list[int]]:
        """As `check`, and makes the folders."""
        files = self.check(path, recordings)
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
        return files


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """Each recording's stem, with as many of its folders as tell them all apart."""
    paths = {name: path_parts(name) for name in names}
    for depth in range(1, max((len(steps) for steps, _ in paths.values()), default=1) + 1):
        short = {
            name: re.sub(r'[<>:"|?*\x00-\x1f]|^\.', "_", "_".join(steps[-depth:]))
            for name, (steps, _) in paths.items()
        }
        if len({each.lower() for each in short.values()}) == len(short):
            return short
    return {name: f"{own}_{number}" for number, (name, own) in enumerate(short.items(), 1)}


def files_for(
    path: str | PathLike[str], recordings: Sequence[PoseSequence]
) -> dict[Path, list[int]]:
    """The people of one recording share a file."""
    if NAME not in (pattern := os.fspath(path)):
        return {Path(path): list(range(len(recordings)))}
    short, files = _short_names(str(each.name) for each in recordings), defaultdict(list)
    for place, each in enumerate(recordings):
        files[Path(pattern.replace(NAME, short[str(each.name)]))].append(place)
    return files
