"""What goes into a reader, and what comes out."""

import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from poseseek._checks import FloatArray, positive_number
from poseseek.pose import Skeleton, as_skeleton


class LoadWarning(UserWarning):
    """A file was loaded, but something had to be assumed or a part of it was lost."""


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
    progress: Callable[[float], object] | None = None

    def __post_init__(self) -> None:
        if self.skeleton is not None:
            self.skeleton = as_skeleton(self.skeleton)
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
    # The file holds only every nth of the frames that it numbers.
    frame_step: int = 1
    up: str | None = None
    # A body can turn a "usual" axis over and replace a "guess", which otherwise gets a warning.
    up_is: Literal["certain", "usual", "guess"] = "guess"
    # The label of a lone track that is known to be one person of several.
    person: str | None = None
    # Width and height, where x and y may be shares of them.
    image_size: tuple[float, float] | None = None
    format: str = ""
    # Parts of the file's one warning.
    notes: list[str] = field(default_factory=list)

    def declare_rate(self, fps: float) -> None:
        """Take a rate that the file states, which counts the frames that it skips too."""
        if 0 < fps < 1e9 and (self.frame_step == 1 or self.fps is None):
            self.fps = float(fps) / self.frame_step

    def note_frame_count(self, declared: float, found: int) -> None:
        if found < declared:
            self.notes.append(f"declares {declared:.0f} frames but holds {found} whole ones")


def bones_among(
    names: Sequence[str], links: Iterable[Sequence[Any]], first: int = 0
) -> list[tuple[int, int]]:
    """The links whose ends exist, from a file that numbers its points from `first`."""
    bones = [(int(start) - first, int(end) - first) for start, end in links]
    return [bone for bone in bones if 0 <= min(bone) <= max(bone) < len(names)]


def extra_module(module: str, purpose: str, extra: str = "formats") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f'{purpose} needs {module}: pip install "poseseek[{extra}]"') from error


@contextmanager
def library_errors(expected: str) -> Iterator[None]:
    """Report what another package raises on a damaged file, which can be anything, as ours."""
    try:
        yield
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"expected {expected}: {error or type(error).__name__}") from error


def listed(labels: list[str]) -> str:
    more = f" and {len(labels) - 12} more" if len(labels) > 12 else ""
    return ", ".join(map(repr, labels[:12])) + more
