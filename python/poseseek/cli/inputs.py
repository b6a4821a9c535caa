"""The options and steps by which every command reads poses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from poseseek.cli.terminal import complain, progress
from poseseek.io import find_recordings, load_all
from poseseek.pose import PoseSequence

SkeletonHint = Annotated[
    str | None, typer.Option("--skeleton", help="A preset, such as kinect20, if files don't say.")
]
FpsHint = Annotated[
    float | None, typer.Option("--fps", help="Frames a second, if files don't say.")
]
UpHint = Annotated[str | None, typer.Option("--up", help="The axis that points up, such as +z.")]
FormatHint = Annotated[str | None, typer.Option("--format", help="The files' format.")]
Threads = Annotated[int | None, typer.Option("--threads", help="By default, one for each CPU.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def read_recordings(paths: Sequence[Path], **hints: Any) -> list[PoseSequence]:
    """Every person in the files and folders.

    A file that was named must load. One that was only found in a folder is reported and skipped.
    """
    files, named = find_recordings(paths), set(paths)
    recordings = []
    with progress("Reading") as advance:
        for number, path in enumerate(files):
            advance(number / len(files))
            try:
                recordings += load_all(path, **hints)
            except (ValueError, OSError) as error:
                if path in named:
                    raise
                complain("skipped", error)
    if not recordings:
        raise ValueError(f"found no readable recording in {', '.join(map(str, paths))}")
    return recordings
