"""`poseseek extract`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from poseseek.cli import inputs
from poseseek.cli.terminal import complain, plain
from poseseek.files import check_file, check_folder
from poseseek.io import is_video, load_all
from poseseek.io.saving import POSES, write


def _targets(videos: list[Path], output: Path | None) -> dict[Path, Path]:
    """By the file to write, its source. Videos in a folder keep their places under `output`."""
    places: dict[Path, Path] = {}
    inputs.check_exist(videos)
    for path in videos:
        under = [video for video in sorted(path.rglob("[!.]*")) if is_video(video)]
        if path.is_dir() and not under:
            raise ValueError(f"found no video in {path}")
        places |= {video: video.relative_to(path) for video in under} or {path: Path(path.name)}
    if output and output.suffix.lower() == ".npz":
        if len(places) > 1:
            raise ValueError(f"--output must be a folder for {len(places)} videos, got {output}")
        return {output: next(iter(places))}
    if output:
        try:
            check_folder(output)
        except ValueError:
            raise ValueError(f"--output must be an .npz file or a folder, got {output}") from None
    targets: dict[Path, Path] = {}
    for source, place in places.items():
        target = (output / place if output else source).with_suffix(".npz")
        if targets.setdefault(target, source) != source:
            raise ValueError(f"{targets[target]} and {source} would both be written to {target}")
    return targets


@inputs.with_reader
def extract(
    videos: Annotated[list[Path], Argument(help="Videos and folders of them, or pose files.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="An .npz file or a folder; else beside each.")
    ] = None,
    hands: Annotated[
        bool | None, Option("--hands/--body", help="What to look for; else whichever is in view.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
    *,
    reader: inputs.Reader,
) -> None:
    """Find the poses in videos, on this machine, and save them as .npz files."""
    targets = _targets(videos, output)
    for target in filter(Path.exists, targets):
        if any(map(target.samefile, targets.values())):
            raise ValueError(f"{target} is an input: choose another --output")
        if not force:
            raise FileExistsError(f"{target} exists: replace it with --force, or set --output")
    kind = replace(POSES, is_earlier_output=lambda path: force)
    for target in targets:
        if target.parent.is_dir():
            check_file(target, kind)
    if hands is not None and "skeleton" not in reader.hints:
        reader = reader.given(skeleton="hand21" if hands else "mediapipe33")
    failed = False
    for target, source in targets.items():
        try:
            people = reader.read(load_all, source)
        except ValueError as error:
            complain("error", error)
            failed = True
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        write(target, people, kind)
        first = people[0]
        print(
            f"{plain(target)}: {len(first)} frames at {first.fps:g} fps, "
            f"{first.skeleton.name or 'derived skeleton'}, {len(people)} track(s)"
        )
    if failed:
        raise Exit(1)
