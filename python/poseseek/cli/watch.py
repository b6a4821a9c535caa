"""`poseseek watch`."""

import dataclasses
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from poseseek.cli import inputs, matching
from poseseek.cli.clips import read_clip
from poseseek.cli.terminal import plain
from poseseek.io.datasets.folders import train_and_test
from poseseek.io.stream import read_frames
from poseseek.pose import PoseSequence
from poseseek.retrieval import Event, Spotter


@inputs.with_reader
def watch(
    templates: Annotated[
        list[str], Argument(help="Examples as [LABEL=]FILE[@RANGE], or folders named by label.")
    ],
    max_distance: Annotated[float | None, Option(help="By default, one for each example.")] = None,
    patience: Annotated[float, Option(help="Seconds to wait for a better match.")] = 0.3,
    stream_fps: Annotated[float | None, Option(help="By default the first template's.")] = None,
    stream_skeleton: Annotated[str | None, Option(help="By default the first template's.")] = None,
    stream_up: Annotated[str | None, Option(help="By default the first template's.")] = None,
    person: Annotated[str | None, Option(help="Who performs the examples, of several.")] = None,
    parts: matching.Parts = None,
    weights: matching.Weights = None,
    mirror: matching.Mirror = False,
    speed: matching.Speed = None,
    *,
    reader: inputs.Reader,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object for each event.")] = False,
) -> None:
    """Spot gestures in frames from standard input: a line of coordinates for each."""
    reader = reader.given(person=person)
    labelled: dict[str, list[PoseSequence]] = {}
    for text in templates:
        label, _, clip = ("", "", text) if Path(text).exists() else text.partition("=")
        label, clip = (label, clip) if clip else ("", text)
        if (path := Path(clip)).is_dir():
            for own, example in _in_folder(path, reader, by_class=not label):
                labelled.setdefault(label or own, []).append(example)
        else:
            name = path.stem if path.exists() else path.name
            labelled.setdefault(label or name, []).append(read_clip(clip, reader))
    spotter = Spotter(
        labelled,
        skeleton=stream_skeleton,
        fps=stream_fps,
        up=stream_up,
        max_distance=max_distance,
        patience=patience,
        **matching.matching_options(parts, weights, mirror, speed),
    )
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(newline=None, errors="replace")
    try:
        for frame in read_frames(sys.stdin, spotter.skeleton.joints, spotter.dimensions):
            _print(spotter.push(frame), as_json)
    finally:
        _print(spotter.flush(), as_json)


def _in_folder(
    folder: Path, reader: inputs.Reader, by_class: bool
) -> Iterator[tuple[str, PoseSequence]]:
    """Each example with the name of its subfolder, as in training, or else of the folder."""
    if by_class and (parts := train_and_test(folder)):
        folder, _ = parts
    for example in reader.recordings([folder]):
        between = Path(str(example.name)).relative_to(folder).parts[:-1]
        yield between[0] if between else Path(os.path.abspath(folder)).name, example


def _print(events: Iterable[Event], as_json: bool) -> None:
    for event in events:
        line = (
            f"{event.start_time:.2f}:{event.stop_time:.2f} s  {plain(event.label)}  "
            f"distance {event.distance:.3f}  speed {event.speed:.2f}{'  mirrored' * event.mirrored}"
        )
        print(json.dumps(dataclasses.asdict(event)) if as_json else line, flush=True)
