"""The options and steps by which every command reads poses."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from poseseek.cli.terminal import complain, progress
from poseseek.io import find_recordings, is_video, load, load_all
from poseseek.io.detection import format_of
from poseseek.io.errors import is_fault_of_file
from poseseek.io.video.reading import video_skeleton
from poseseek.pose import PoseSequence, Setup

Threads = Annotated[int | None, Option("--threads", help="By default, one for each CPU.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]


def listed_values(values: list[str] | None) -> list[str]:
    """An option may be repeated, and each value may be a list with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def check_exist(paths: Sequence[Path]) -> None:
    if missing := [path for path in paths if not path.exists()]:
        raise FileNotFoundError(f"{missing[0]}: no such file or folder")


def _old_and_new(text: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in text.rpartition("="))
    if not old or not new:
        raise ValueError(f"--rename must be like M7=left_knee, got {text!r}")
    return old, new


def _hints(
    skeleton: Annotated[
        str | None, Option(help="A preset, such as kinect20, if files don't say.")
    ] = None,
    fps: Annotated[float | None, Option(help="Frames a second, whatever the files say.")] = None,
    up: Annotated[str | None, Option(help="The axis that points up, such as +z.")] = None,
    format: Annotated[str | None, Option(help="The files' format.")] = None,
    dimensions: Annotated[int | None, Option(help="2 keeps x and y only; 3 insists on z.")] = None,
    min_confidence: Annotated[
        float | None, Option(help="Points below this confidence are missing.")
    ] = None,
    image_size: Annotated[
        str | None, Option(help="Such as 1280x720, where x and y are shares of it.")
    ] = None,
    key: Annotated[str | None, Option(help="Which array or video of a file, of several.")] = None,
    cache: Annotated[bool, Option(help="Keep and reuse the poses found in videos.")] = True,
    together: Annotated[
        bool, Option("--together", help="Take the people or animals of a file two by two.")
    ] = False,
    pick: Annotated[
        list[str] | None, Option(help="Joints or parts to keep, with commas between them.")
    ] = None,
    drop: Annotated[list[str] | None, Option(help="Joints or parts to leave out.")] = None,
    rename: Annotated[
        list[str] | None, Option(help="New names for joints, such as M7=left_knee,M8=left_ankle.")
    ] = None,
) -> dict[str, Any]:
    sides = re.fullmatch(r"(\d{1,9})[x×,:](\d{1,9})", (image_size or "").strip().lower())
    if image_size is not None and not sides:
        raise ValueError(f"--image-size must be like 1280x720, got {image_size!r}")
    return {
        "skeleton": skeleton,
        "fps": fps,
        "up": up,
        "format": format,
        "dimensions": dimensions,
        "min_confidence": min_confidence,
        "image_size": sides and (int(sides[1]), int(sides[2])),
        "key": key,
        "together": together or None,
        "pick": listed_values(pick) or None,
        "drop": listed_values(drop) or None,
        "rename": dict(map(_old_and_new, listed_values(rename))) or None,
        "cache": None if cache else False,
    }


def unstated_in(path: Path, hints: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """Those of a usual skeleton, frame rate and up axis that a file's format cannot state.

    An .npy file states none of them, and a table states no up axis.
    """
    kind = hints.get("format") or format_of(path).name
    return usual if kind == "npy" else {"up": usual["up"]} if kind == "table" else {}


@dataclass(frozen=True)
class Reader:
    """Reads files with a command's hints, which hold only those that were given."""

    hints: dict[str, Any] = field(default_factory=dict)
    # For videos that are read after a query: to look for the same kind of thing in them.
    like_query: dict[str, Any] = field(default_factory=dict)
    # For files that state too little: the skeleton, rate and up axis that a model learnt from.
    like_model: dict[str, Any] = field(default_factory=dict)

    def like(self, setup: Setup) -> "Reader":
        """A reader for a model of this setup. One for pairs takes the people of a file together."""
        skeleton, dimensions, up, fps = setup
        count = len(skeleton.anatomy.individuals)
        return replace(
            self.given(together=True if count else None),
            like_query={"skeleton": video_skeleton(skeleton), "dimensions": dimensions},
            like_model={"skeleton": skeleton, "fps": fps, "up": up},
        )

    def given(self, **hints: Any) -> "Reader":
        """A reader in which these hints win, unless they are None. It shares `like_query`."""
        return replace(self, hints=self.hints | {k: v for k, v in hints.items() if v is not None})

    def read(self, loader: Callable[..., Any], path: str | Path) -> Any:
        """Call `load`, `load_all` or `describe`. A video gets a progress bar if it has none."""
        hints = self.hints
        with ExitStack() as stack:
            if is_video(path) or hints.get("format") == "video":
                hints = self.like_query | hints
                if "progress" not in hints:
                    hints["progress"] = stack.enter_context(progress(f"Finding poses in {path}"))
            elif self.like_model:
                hints = unstated_in(Path(path), hints, self.like_model) | hints
            return loader(path, **hints)

    def query(self, path: str | Path) -> PoseSequence:
        query: PoseSequence = self.read(load, path)
        self.like_query.update(skeleton=video_skeleton(query.skeleton), dimensions=query.dimensions)
        return query

    def recordings(self, paths: Sequence[Path]) -> list[PoseSequence]:
        """Every person in the files and folders."""
        files, named = find_recordings(paths), set(paths)
        recordings = []
        with progress("Reading") as advance:
            for number, path in enumerate(files):

                def advance_within(share: float, done: int = number) -> None:
                    advance((done + share) / len(files))

                advance_within(0)
                with skipped_unless(path in named):
                    recordings += self.given(progress=advance_within).read(load_all, path)
        if not recordings:
            raise ValueError(f"found no readable recording in {', '.join(map(str, paths))}")
        return recordings


_Command = Callable[..., None]


def with_options(argument: str, make: Callable[..., Any]) -> Callable[[_Command], _Command]:
    """A decorator that puts the parameters of `make` in the place of a command's argument.

    They become options, and the argument gets what `make` returns for them.
    """
    shared = inspect.signature(make).parameters

    def decorate(command: _Command) -> _Command:
        options = [
            option.replace(kind=option.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for option in (shared.values() if own.name == argument else [own])
        ]

        @functools.wraps(command)
        def wrapped(**values: Any) -> None:
            made = make(**{name: values.pop(name) for name in shared})
            command(**{argument: made}, **values)

        wrapped.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        wrapped.__annotations__ = {option.name: option.annotation for option in options}
        return wrapped

    return decorate


@functools.wraps(_hints)
def _reader(**options: Any) -> Reader:
    return Reader().given(**_hints(**options))


with_reader = with_options("reader", _reader)


@contextmanager
def skipped_unless(was_named: bool) -> Iterator[None]:
    """A file that was named must load. One only found in a folder is reported and skipped."""
    try:
        yield
    except (ValueError, OSError) as error:
        if was_named or not is_fault_of_file(error):
            raise
        complain("skipped", error)
