"""Cutting matches out of one file, if it still holds their poses at their frames."""

import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from poseseek.files import FileKind, whole_file
from poseseek.io.assemble import assemble
from poseseek.io.detection import format_of
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.outputs.excerpts.c3d import C3dExcerpts
from poseseek.outputs.excerpts.text import BvhExcerpts, TrcExcerpts
from poseseek.pose import PoseSequence

# By format, what gives the bytes of a file's frames from `start` to before `stop`.
_EXCERPTS: dict[str, Callable[[Path], Callable[[int, int], bytes]]] = {
    "bvh": BvhExcerpts,
    "c3d": C3dExcerpts,
    "trc": TrcExcerpts,
}


def _read(format: Format, path: Path) -> Parsed:
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        return format.read(path, Hints())


def _poses(parsed: Parsed, frames: slice = slice(None)) -> set[bytes]:
    """Everybody's poses, without the gaps."""
    tracks = (np.nan_to_num(track[frames]) for track in parsed.tracks.values())
    return {pose.tobytes() for track in tracks for pose in track if pose.any()}


def _shows(held: PoseSequence, found: PoseSequence) -> bool:
    """Whether the points that were searched are the file's. Hints may have left some out."""
    places = {joint: place for place, joint in enumerate(held.skeleton.joints)}
    names = found.skeleton.joints
    shared = [place for place, joint in enumerate(names) if joint in places]
    if len(held) != len(found) or 2 * len(shared) < len(names):
        return False
    searched = found.joints[:, shared]
    own = held.joints[:, [places[names[place]] for place in shared], : found.dimensions]
    is_seen = np.isfinite(searched)
    return bool(is_seen.any() and np.allclose(searched[is_seen], own[is_seen], 1e-6, 0))


class Source:
    """A BVH, C3D or TRC file, read once for all its matches."""

    def __init__(self, path: Path, format: Format) -> None:
        self.suffix, self._format = format.suffixes[0], format
        self._parsed = _read(format, path)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            self._people = assemble(self._parsed, Hints(), None)
        self._excerpt = _EXCERPTS[format.name](path)

    @classmethod
    def at(cls, path: Path) -> "Source | None":
        """None if the file is gone, is of another format, or cannot be read any more."""
        try:
            if path.is_file() and (format := format_of(path)).name in _EXCERPTS:
                return cls(path, format)
        except (OSError, ValueError, ImportError, StopIteration, struct.error):
            pass
        return None

    def cut(self, found: PoseSequence, start: int, target: Path) -> bool:
        """Write the frames from `start` on, if they are the poses that were found."""
        frames = slice(start, start + len(found))
        if not any(_shows(person[frames], found) for person in self._people):
            return False
        # Nothing in such a file tells that it was cut here, so a clip replaces none.
        kind = FileKind("a clip", (self.suffix,), lambda path: False)
        try:
            with whole_file(target, kind) as partial:
                partial.write_bytes(self._excerpt(frames.start, frames.stop))
                if not _poses(self._parsed, frames) <= _poses(_read(self._format, partial)):
                    raise ValueError("the excerpt lacks poses of the match")
        except ValueError:
            return False
        return True
