"""The options and steps by which every command reads poses."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from poseseek.cli.terminal import complain, progress
from poseseek.io import find_recordings, is_video, load, load_all
from poseseek.pose import PoseSequence

SkeletonHint = Annotated[
    str | None, typer.Option("--skeleton", help="A preset, such as kinect20, if files don't say.")
]
FpsHint = Annotated[
    float | None, typer.Option("--fps", help="Frames a second, whatever the files say.")
]
UpHint = Annotated[str | None, typer.Option("--up", help="The axis that points up, such as +z.")]
FormatHint = Annotated[str | None, typer.Option("--format", help="The files' format.")]
Threads = Annotated[int | None, typer.Option("--threads", help="By default, one for each CPU.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def _file_hints(
    dimensions: Annotated[
        int | None, typer.Option(help="2 keeps x and y only; 3 insists on z.")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="Points below this confidence are missing.")
    ] = None,
    image_size: Annotated[
        str | None, typer.Option(help="Such as 1280x720, where x and y are shares of it.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(help="Which array or video of a file, of several.")
    ] = None,
    cache: Annotated[bool, typer.Option(help="Keep and reuse the poses found in videos.")] = True,
) -> dict[str, Any]:
    sides = re.fullmatch(r"(\d{1,9})[x×,:](\d{1,9})", (image_size or "").strip().lower())
    if image_size is not None and not sides:
        raise ValueError(f"--image-size must be like 1280x720, got {image_size!r}")
    return {
        "dimensions": dimensions,
        "min_confidence": min_confidence,
        "image_size": sides and (int(sides[1]), int(sides[2])),
        "key": key,
        "cache": None if cache else False,
    }


@dataclass
class _Run:
    """What the reads of one command share."""

    hints: dict[str, Any] = field(default_factory=dict)
    # For videos that are read after a query: to look for the same kind of thing in them.
    like_query: dict[str, Any] = field(default_factory=dict)


_run: ContextVar[_Run] = ContextVar("run")


def _with_file_hints(command: Callable[..., Any]) -> Callable[..., Any]:
    own = inspect.signature(command).parameters
    added = [p for p in inspect.signature(_file_hints).parameters.values() if p.name not in own]

    @functools.wraps(command)
    def wrapped(**options: Any) -> Any:
        token = _run.set(_Run(_file_hints(**{p.name: options.pop(p.name) for p in added})))
        try:
            return command(**options)
        finally:
            _run.reset(token)

    wrapped.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
    wrapped.__annotations__ = command.__annotations__ | {p.name: p.annotation for p in added}
    return wrapped


def add_file_hints(app: typer.Typer) -> None:
    """Give the rarer hints to the commands with --skeleton."""
    for command in app.registered_commands:
        function = command.callback
        if function and "skeleton" in inspect.signature(function).parameters:
            command.callback = _with_file_hints(function)
    for group in app.registered_groups:
        if group.typer_instance:
            add_file_hints(group.typer_instance)


def all_hints(**hints: Any) -> dict[str, Any]:
    """The hints that a command names itself, with the rarer ones that it was given."""
    return _run.get(_Run()).hints | {
        hint: value for hint, value in hints.items() if value is not None
    }


def read(reader: Callable[..., Any], path: str | Path, **hints: Any) -> Any:
    """Call `load`, `load_all` or `describe` with all of the command's hints.

    A video gets a progress bar unless the caller shows one.
    """
    run, given = _run.get(_Run()), all_hints(**hints)
    with ExitStack() as stack:
        if is_video(path) or given.get("format") == "video":
            given |= {hint: value for hint, value in run.like_query.items() if not given.get(hint)}
            if "progress" not in given:
                given["progress"] = stack.enter_context(progress(f"Finding poses in {path}"))
        return reader(path, **given)


def read_query(path: str | Path, **hints: Any) -> PoseSequence:
    query: PoseSequence = read(load, path, **hints)
    _run.get(_Run()).like_query = {
        "skeleton": "hand21" if "index_tip" in query.skeleton else "mediapipe33",
        "dimensions": query.dimensions,
    }
    return query


def read_recordings(paths: Sequence[Path], **hints: Any) -> list[PoseSequence]:
    """Every person in the files and folders.

    A file that was named must load. One that was only found in a folder is reported and skipped.
    """
    files, named = find_recordings(paths), set(paths)
    recordings = []
    with progress("Reading") as advance:
        for number, path in enumerate(files):

            def advance_within(share: float, done: int = number) -> None:
                advance((done + share) / len(files))

            advance_within(0)
            try:
                recordings += read(load_all, path, progress=advance_within, **hints)
            except (ValueError, OSError) as error:
                if path in named:
                    raise
                complain("skipped", error)
    if not recordings:
        raise ValueError(f"found no readable recording in {', '.join(map(str, paths))}")
    return recordings
