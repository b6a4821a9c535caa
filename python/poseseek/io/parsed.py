"""What goes into a reader, and what comes out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray, positive_number
from poseseek.pose import Skeleton, as_skeleton
from poseseek.pose.selection import Names, Selection

# In `Format.suffixes`: the recording is a folder.
FOLDER = "/"


class FileKeywords(TypedDict, total=False):
    """The hints about a file, as a caller gives them."""

    skeleton: Skeleton | str | None
    fps: float | None
    up: str | None
    name: str | None
    person: str | int | None
    format: str | None
    dimensions: Literal[2, 3] | None
    min_confidence: float | None
    image_size: tuple[float, float] | None
    key: str | None
    cache: bool | None
    together: bool | None
    pick: Names | None
    drop: Names | None
    rename: Mapping[str, str] | None


class HintKeywords(FileKeywords, total=False):
    """The keywords of `load`."""

    progress: Callable[[float], object] | None


@dataclass
class Hints:
    """The keywords of `load` and `load_all`, checked. None means not given."""

    skeleton: Skeleton | None = None
    fps: float | None = None
    up: str | None = None
    name: str | None = None
    person: str | None = None
    format: str | None = None
    dimensions: int | None = None
    min_confidence: float | None = None
    image_size: tuple[float, float] | None = None
    key: str | None = None
    cache: bool | None = None
    together: bool | None = None
    pick: Names | None = None
    drop: Names | None = None
    rename: Mapping[str, str] | None = None
    progress: Callable[[float], object] | None = None

    # Whether the poses are the beginning of a stream, and not a whole recording.
    is_live: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.skeleton is not None:
            self.skeleton = as_skeleton(self.skeleton)
        self.pick, self.drop, _ = Selection.of(self.pick, self.drop, self.rename)
        if self.fps is not None:
            self.fps = positive_number(self.fps, "fps")
        if self.person is not None:
            self.person = str(self.person)
        if self.dimensions not in (None, 2, 3):
            raise ValueError(f"dimensions must be 2 or 3, got {self.dimensions!r}")
        least: object = self.min_confidence
        if least is not None and not (isinstance(least, Real) and float(least) >= 0):
            raise ValueError(f"min_confidence must be a number of at least 0, got {least!r}")
        if (size := self.image_size) is not None:
            if isinstance(size, str) or not hasattr(size, "__len__") or len(size) != 2:
                raise ValueError(f"image_size must be (width, height), got {size!r}")
            self.image_size = positive_number(size[0], "width"), positive_number(size[1], "height")


@dataclass
class Parsed:
    """The people in a file, and what the file says about them."""

    # By label, each (frames, points, 2 or 3) and starting at the file's first frame.
    tracks: dict[str, FloatArray]
    # The skeleton if the format fixes it, else the file's names for the points if it has any.
    points: Skeleton | Sequence[str] | None = None
    # Between named points, if the file has them.
    bones: Sequence[tuple[int, int]] = ()
    # For each point, a number that it shares with those that a rig keeps at the very same place.
    same_place: Sequence[int] = ()
    # The layouts to take for unnamed points whose proportions do not decide.
    usual: tuple[str, ...] = ()
    fps: float | None = None
    # The time of each frame or NaN, where the file stamps them. They decide the rate and the gaps.
    seconds: NDArray[np.float64] | None = None
    # The file holds only every nth of the frames that it numbers.
    frame_step: int = 1
    up: str | None = None
    # A body can turn a "usual" axis over and replace a "guess", which otherwise gets a warning.
    up_is: Literal["certain", "usual", "guess"] = "guess"
    # Whether the origin is on the floor, as in a motion capture laboratory.
    has_floor: bool = False
    # Whether the coordinates need no second look: NaN marks all that is missing, and z is a depth.
    is_exact: bool = False
    # Of bare rows, the (rows, 0 to 2) columns before the joints: a frame number, a time or both.
    leading: FloatArray | None = None
    # The label of a lone track that is known to be one person of several.
    person: str | None = None
    # Whether its tracker may give x and y as shares of the picture's width and height. None
    # leaves that to the skeleton and the hints. False is for metres, which can look like shares.
    may_be_shares: bool | None = None
    # Width and height, where x and y may be shares of them.
    image_size: tuple[float, float] | None = None
    format: str = ""
    # Parts of the file's one warning.
    notes: list[str] = field(default_factory=list)

    @property
    def leading_count(self) -> int:
        return 0 if self.leading is None else int(self.leading.shape[1])

    def declare_rate(self, fps: float) -> None:
        """Take a rate that the file states, which counts the frames that it skips too."""
        if 0 < fps < 1e9 and (self.frame_step == 1 or self.fps is None):
            self.fps = float(fps) / self.frame_step

    def note_frame_count(self, declared: float, found: int) -> None:
        if found < declared:
            self.notes.append(f"declares {declared:.0f} frames but holds {found} whole ones")


@dataclass(frozen=True)
class Format:
    """A kind of file, and how to read it. `register_format` adds one.

    Attributes:
        name: what `format=` calls it.
        read: gives what a file holds. It raises ValueError if the file is malformed.
        suffixes: the endings of its files, in lower case and with the dot; "/" for a folder.
        recognises: whether a file with such an ending is of this format, from a quick look. If it
            raises ValueError, the file counts as a damaged one, and is reported.
        openings: how its text can begin, in lower case and without white space. That finds a file
            which was saved as .txt or .csv.
        frame_suffixes: for a folder, the endings of the files in it that are its frames.
        needs: the optional module that reads it, and the extra that brings that module.
        gives_way_to: whether, in a folder, a file of that other format with the same name holds
            the same recording, and is searched in its place.
        is_size_limited: False if the file may be of any size, as it is not text or parsed whole.
    """

    name: str
    read: Callable[[Path, Hints], Parsed]
    suffixes: tuple[str, ...] = ()
    recognises: Callable[[Path], bool] = lambda path: True
    openings: tuple[str, ...] = ()
    frame_suffixes: tuple[str, ...] = ()
    needs: tuple[str, str] | None = None
    gives_way_to: Callable[["Format"], bool] = lambda other: False
    is_size_limited: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.suffixes, tuple) or not all(
            suffix == FOLDER or (suffix[:1] == "." and suffix == suffix.lower())
            for suffix in self.suffixes
        ):
            raise ValueError(f"suffixes must be a tuple such as ('.abc',), got {self.suffixes!r}")


def bones_among(
    names: Sequence[str], links: Iterable[Sequence[Any]], first: int = 0
) -> list[tuple[int, int]]:
    """The links whose ends exist, from a file that numbers its points from `first`."""
    bones = [(int(start) - first, int(end) - first) for start, end in links]
    return [bone for bone in bones if 0 <= min(bone) <= max(bone) < len(names)]
