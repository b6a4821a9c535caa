"""Cutting matches out of one file, if it still holds their poses at their frames."""

import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from poseseek._checks import FloatArray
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


def _shows(held: FloatArray, found: FloatArray) -> bool:
    """Whether each point that was searched is one of the file's.

    They are told by their coordinates, since hints pick and rename points and join people.
    """
    is_seen = np.isfinite(found[..., 0])
    if len(held) != len(found) or not is_seen.any():
        return False
    held = held[..., : found.shape[2]]
    for point in np.flatnonzero(is_seen.any(axis=0)):
        frames = np.flatnonzero(is_seen[:, point])
        searched = found[frames, point]
        start_alike = np.isclose(searched[0], held[frames[0]], 1e-6, 0).all(axis=1)
        others = (held[frames, other] for other in np.flatnonzero(start_alike))
        if not any(np.allclose(searched, other, 1e-6, 0) for other in others):
            return False
    return True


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
        held = np.concatenate([person.joints[frames] for person in self._people], axis=1)
        if not _shows(held, found.joints):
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
